#include "host/net/server.hpp"

#include <event2/util.h>
#include <fmt/core.h>
#ifndef _WIN32
#include <netinet/in.h>
#include <netinet/tcp.h>
#endif

#include <algorithm>
#include <array>
#include <system_error>
#include <thread>
#include <vector>

#include "host/net/server_loop.hpp"

namespace cuwhy::host {
namespace {

Error socket_error(const std::string& what) {
    return {what + ": " + std::system_category().message(EVUTIL_SOCKET_ERROR())};
}

Result<Socket> listen_on(const std::string& address, int port) {
    const addrinfo hints{.ai_flags = AI_PASSIVE, .ai_socktype = SOCK_STREAM};
    const auto where = fmt::format("cannot listen on {} port {}", address, port);
    addrinfo* found = nullptr;
    if (const int code = getaddrinfo(address.c_str(), std::to_string(port).c_str(), &hints, &found))
        return Error{where + ": " + evutil_gai_strerror(code)};
    const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owned(found, freeaddrinfo);

    Socket listener(static_cast<SocketNumber>(::socket(found->ai_family, SOCK_STREAM, 0)));
    const int on = 1;
    // Connections inherit TCP_NODELAY, without which the end of a long reply waits for an acknowledgement.
    if (!listener || evutil_make_socket_nonblocking(listener.get()) != 0 ||
        evutil_make_socket_closeonexec(listener.get()) != 0 ||
        evutil_make_listen_socket_reuseable(listener.get()) != 0 ||
        setsockopt(listener.get(), IPPROTO_TCP, TCP_NODELAY, reinterpret_cast<const char*>(&on), sizeof on) !=
            0 ||
        ::bind(listener.get(), found->ai_addr, found->ai_addrlen) != 0 ||
        ::listen(listener.get(), SOMAXCONN) != 0) {
        return socket_error(where);
    }
    return listener;
}

int port_of(const Socket& listener) {
    sockaddr_in6 address{};  // an IPv4 address has its port at the same place
    socklen_t size = sizeof address;
    getsockname(listener.get(), reinterpret_cast<sockaddr*>(&address), &size);
    return ntohs(address.sin6_port);
}

}  // namespace

Result<Done> serve_http(const ServerOptions& options, const HttpHandler& handler) {
    prepare_to_serve();
    const auto listener = listen_on(options.address, options.port);
    if (!listener) return listener.error();
    std::array<SocketNumber, 2> ends{};
    if (evutil_socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) != 0) return socket_error("socketpair");
    const Socket stop_heard(ends[0]);
    Socket stop_said(ends[1]);

    // Several loops, so that one long diagnosis does not hold up everyone.
    std::vector<std::unique_ptr<ServerLoop>> loops(std::clamp(std::thread::hardware_concurrency(), 2U, 4U));
    for (auto& loop : loops) {
        loop = std::make_unique<ServerLoop>(options, handler);
        if (!loop->attach(listener->get(), stop_heard.get())) return Error{"cannot start the event loop"};
    }
    std::vector<std::jthread> threads;
    threads.reserve(loops.size());
    for (const auto& loop : loops) threads.emplace_back([&loop] { loop->run(); });
    options.on_listening(port_of(*listener));
    await_stop();
    stop_said.close();
    return Done{};
}

}  // namespace cuwhy::host
