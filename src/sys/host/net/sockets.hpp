#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

// The system's sockets, as far as libevent does not cover them.
namespace cuwhy::host {

#ifdef _WIN32
using SocketNumber = std::intptr_t;
#else
using SocketNumber = int;
#endif

// Owns a socket; negative means none.
class Socket {
public:
    explicit Socket(SocketNumber number = -1) : number_(number) {}
    Socket(Socket&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
    Socket& operator=(Socket&& other) noexcept {
        std::swap(number_, other.number_);
        return *this;
    }
    ~Socket() { close(); }

    explicit operator bool() const { return number_ >= 0; }
    SocketNumber get() const { return number_; }
    void close();

private:
    SocketNumber number_;
};

// Before any socket or thread is made. From then on, a request to stop is kept for await_stop().
void prepare_to_serve();
// For Ctrl-C or SIGTERM. A second one ends the process at once.
void await_stop();

Socket duplicate(SocketNumber socket);
// As much as fits without waiting.
void send_at_once(SocketNumber socket, std::string_view bytes);
// Throws away some of what has come, without waiting. Returns whether more may come.
bool drop_input(SocketNumber socket);

// From its bytes, in the order of the network.
std::string address_text(const void* address, bool is_ipv6);

}  // namespace cuwhy::host
