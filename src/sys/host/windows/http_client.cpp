#include "host/net/client.hpp"
#include "host/windows/win32.hpp"
#include "util/text.hpp"

// After windows.h.
#include <winhttp.h>

#include <chrono>

namespace cuwhy::host {
namespace {

std::shared_ptr<void> owned(HINTERNET handle) {
    if (handle == nullptr) return nullptr;
    return {handle, WinHttpCloseHandle};
}

void set_option(HINTERNET handle, DWORD option, DWORD value) {
    WinHttpSetOption(handle, option, &value, sizeof value);
}

// WinHTTP keeps its messages in its own DLL.
Error transfer_error() {
    const DWORD code = GetLastError();
    const auto text = message_of(code, GetModuleHandleW(L"winhttp.dll"));
    return {std::string(trim(text + " (WinHTTP's error " + std::to_string(code) + ")"))};
}

HttpResponse head_of(HINTERNET request, std::string_view origin) {
    std::wstring raw(std::size_t{1} << 16, L'\0');
    auto size = static_cast<DWORD>(raw.size() * sizeof(wchar_t));
    const bool is_read = WinHttpQueryHeaders(request, WINHTTP_QUERY_RAW_HEADERS_CRLF, nullptr, raw.data(),
                                             &size, nullptr) != 0;
    const auto head = narrow(raw.substr(0, is_read ? size / sizeof(wchar_t) : 0));
    HttpResponse response{.status = 0};
    for (const auto line : words(head, "\r\n")) {
        if (line.starts_with("HTTP/")) {
            response.status = small_number(line.substr(line.find(' ') + 1, 3));
        } else if (const auto colon = line.find(':'); colon != std::string_view::npos) {
            response.headers[lower(line.substr(0, colon))] = trim(line.substr(colon + 1));
        }
    }
    if (const auto place = header_value(response.headers, "location");
        place.starts_with('/') && !place.starts_with("//"))
        response.headers["location"].insert(0, origin);
    return response;
}

Result<std::string> body_of(HINTERNET request) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(kTransferSeconds);
    std::string body;
    std::string piece(std::size_t{1} << 16, '\0');
    for (DWORD count = 1; count > 0; body.append(piece, 0, count)) {
        if (WinHttpReadData(request, piece.data(), static_cast<DWORD>(piece.size()), &count) == 0)
            return transfer_error();
        if (body.size() + count > kLargestReply) return Error{kReplyTooLarge};
        if (std::chrono::steady_clock::now() > deadline) return Error{"its reply took too long"};
    }
    return body;
}

}  // namespace

// Windows has its own store of certificates.
Result<HttpClient> HttpClient::open(std::string) {
    HttpClient client;
    client.handle_ = owned(WinHttpOpen(nullptr, WINHTTP_ACCESS_TYPE_AUTOMATIC_PROXY, nullptr, nullptr, 0));
    if (!client.handle_) return transfer_error();
    WinHttpSetTimeouts(client.handle_.get(), 1000 * kConnectSeconds, 1000 * kConnectSeconds,
                       1000 * kTransferSeconds, 1000 * kTransferSeconds);
    set_option(client.handle_.get(), WINHTTP_OPTION_REDIRECT_POLICY, WINHTTP_OPTION_REDIRECT_POLICY_NEVER);
    set_option(client.handle_.get(), WINHTTP_OPTION_DECOMPRESSION, WINHTTP_DECOMPRESSION_FLAG_ALL);
    return client;
}

Result<HttpResponse> HttpClient::get(const std::string& url, const HttpHeaders& headers) {
    const auto address = widen(url);
    URL_COMPONENTSW parts{
        .dwStructSize = sizeof parts, .dwHostNameLength = MAXDWORD, .dwUrlPathLength = MAXDWORD};
    if (WinHttpCrackUrl(address.c_str(), 0, 0, &parts) == 0) return transfer_error();
    const std::wstring server(parts.lpszHostName, parts.dwHostNameLength);
    const auto connection = owned(WinHttpConnect(handle_.get(), server.c_str(), parts.nPort, 0));
    if (!connection) return transfer_error();
    const auto request =
        owned(WinHttpOpenRequest(connection.get(), L"GET", parts.lpszUrlPath, nullptr, nullptr, nullptr,
                                 parts.nScheme == INTERNET_SCHEME_HTTPS ? WINHTTP_FLAG_SECURE : 0));
    std::string lines;
    for (const auto& [name, value] : headers) lines += name + ": " + value + "\r\n";
    const auto sent = widen(lines);
    if (!request ||
        WinHttpSendRequest(request.get(), sent.c_str(), static_cast<DWORD>(sent.size()), nullptr, 0, 0, 0) ==
            0 ||
        WinHttpReceiveResponse(request.get(), nullptr) == 0)
        return transfer_error();
    auto response = head_of(request.get(), url.substr(0, url.find('/', url.find("//") + 2)));
    auto body = body_of(request.get());
    if (!body) return body.error();
    response.body = std::move(*body);
    return response;
}

}  // namespace cuwhy::host
