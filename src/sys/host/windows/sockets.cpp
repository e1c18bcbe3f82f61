#include "host/net/sockets.hpp"

#include <ws2tcpip.h>

#include <array>
#include <vector>

namespace cuwhy::host {
namespace {

HANDLE stop_asked() {
    static const HANDLE event = CreateEventW(nullptr, TRUE, FALSE, nullptr);
    return event;
}

BOOL WINAPI ask_to_stop(DWORD) {
    return SetEvent(stop_asked());
}

}  // namespace

void Socket::close() {
    if (number_ >= 0) closesocket(std::exchange(number_, -1));
}

void prepare_to_serve() {
    WSADATA offered{};
    WSAStartup(MAKEWORD(2, 2), &offered);
    SetConsoleCtrlHandler(ask_to_stop, TRUE);
}

void await_stop() {
    WaitForSingleObject(stop_asked(), INFINITE);
    SetConsoleCtrlHandler(ask_to_stop, FALSE);
}

Socket duplicate(SocketNumber socket) {
    WSAPROTOCOL_INFOW info{};
    if (WSADuplicateSocketW(socket, GetCurrentProcessId(), &info) != 0) return Socket();
    Socket copy(static_cast<SocketNumber>(WSASocketW(FROM_PROTOCOL_INFO, FROM_PROTOCOL_INFO,
                                                     FROM_PROTOCOL_INFO, &info, 0, WSA_FLAG_OVERLAPPED)));
    u_long never_waits = 1;
    return ioctlsocket(copy.get(), FIONBIO, &never_waits) == 0 ? std::move(copy) : Socket();
}

void send_at_once(SocketNumber socket, std::string_view bytes) {
    ::send(static_cast<SOCKET>(socket), bytes.data(), static_cast<int>(bytes.size()), 0);
}

bool drop_input(SocketNumber socket) {
    std::vector<char> dropped(std::size_t{1} << 18);
    const int count = recv(socket, dropped.data(), static_cast<int>(dropped.size()), 0);
    return count > 0 || (count < 0 && WSAGetLastError() == WSAEWOULDBLOCK);
}

std::string address_text(const void* address, bool is_ipv6) {
    std::array<char, INET6_ADDRSTRLEN> text{};
    inet_ntop(is_ipv6 ? AF_INET6 : AF_INET, address, text.data(), text.size());
    return text.data();
}

}  // namespace cuwhy::host
