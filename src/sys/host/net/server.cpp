#include "host/net/server.hpp"

#include <fmt/core.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <thread>
#include <vector>

#include "host/descriptor.hpp"
#include "host/host.hpp"
#include "host/net/server_loop.hpp"

namespace cuwhy::host {
namespace {

Result<Descriptor> listen_on(const std::string& address, int port) {
    const addrinfo hints{.ai_flags = AI_PASSIVE | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    const auto where = fmt::format("cannot listen on {} port {}", address, port);
    addrinfo* found = nullptr;
    if (const int code = getaddrinfo(address.c_str(), std::to_string(port).c_str(), &hints, &found))
        return Error{where + ": " + gai_strerror(code)};
    const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owned(found, freeaddrinfo);

    Descriptor listener(::socket(found->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    const int on = 1;
    // Connections inherit TCP_NODELAY, without which the end of a long reply waits for an acknowledgement.
    if (!listener || setsockopt(listener.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
        setsockopt(listener.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) != 0 ||
        ::bind(listener.get(), found->ai_addr, found->ai_addrlen) != 0 ||
        ::listen(listener.get(), SOMAXCONN) != 0) {
        return system_error(where, errno);
    }
    return listener;
}

int port_of(const Descriptor& listener) {
    sockaddr_in6 address{};  // an IPv4 address has its port at the same place
    socklen_t size = sizeof address;
    getsockname(listener.get(), reinterpret_cast<sockaddr*>(&address), &size);
    return ntohs(address.sin6_port);
}

}  // namespace

Result<Done> serve_http(const ServerOptions& options, const HttpHandler& handler) {
    const auto listener = listen_on(options.address, options.port);
    if (!listener) return listener.error();
    std::array<int, 2> ends{};
    if (::pipe(ends.data()) != 0) return system_error("pipe", errno);
    const Descriptor stop_heard(ends[0]);
    Descriptor stop_said(ends[1]);

    // Several loops, so that one long diagnosis does not hold up everyone.
    std::vector<std::unique_ptr<ServerLoop>> loops(std::clamp(std::thread::hardware_concurrency(), 2U, 4U));
    for (auto& loop : loops) {
        loop = std::make_unique<ServerLoop>(options, handler);
        if (!loop->attach(listener->get(), stop_heard.get())) return Error{"cannot start the event loop"};
    }

    std::signal(SIGPIPE, SIG_IGN);
    sigset_t stopping;
    sigemptyset(&stopping);
    sigaddset(&stopping, SIGINT);
    sigaddset(&stopping, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &stopping, nullptr);
    std::vector<std::jthread> threads;
    threads.reserve(loops.size());
    for (const auto& loop : loops) threads.emplace_back([&loop] { loop->run(); });
    options.on_listening(port_of(*listener));

    int received = 0;
    sigwait(&stopping, &received);
    pthread_sigmask(SIG_UNBLOCK, &stopping, nullptr);  // a second signal does not wait for a request
    stop_said.close();
    return Done{};
}

}  // namespace cuwhy::host
