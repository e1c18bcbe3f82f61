#include "host/net/sockets.hpp"

#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>

namespace cuwhy::host {
namespace {

sigset_t stopping_signals() {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    return signals;
}

}  // namespace

void Socket::close() {
    if (number_ >= 0) ::close(std::exchange(number_, -1));
}

void prepare_to_serve() {
    std::signal(SIGPIPE, SIG_IGN);
    const auto stopping = stopping_signals();
    pthread_sigmask(SIG_BLOCK, &stopping, nullptr);
}

void await_stop() {
    const auto stopping = stopping_signals();
    int received = 0;
    sigwait(&stopping, &received);
    pthread_sigmask(SIG_UNBLOCK, &stopping, nullptr);
}

Socket duplicate(SocketNumber socket) {
    return Socket(::dup(socket));
}

void send_at_once(SocketNumber socket, std::string_view bytes) {
    ::send(socket, bytes.data(), bytes.size(), MSG_DONTWAIT);
}

bool drop_input(SocketNumber socket) {
    constexpr std::size_t kDroppedAtOnce = std::size_t{1} << 20;
    const auto dropped = ::recv(socket, nullptr, kDroppedAtOnce, MSG_TRUNC | MSG_DONTWAIT);
    return dropped > 0 || (dropped < 0 && errno == EAGAIN);
}

std::string address_text(const void* address, bool is_ipv6) {
    std::array<char, INET6_ADDRSTRLEN> text{};
    inet_ntop(is_ipv6 ? AF_INET6 : AF_INET, address, text.data(), text.size());
    return text.data();
}

}  // namespace cuwhy::host
