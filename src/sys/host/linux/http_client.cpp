#include <dlfcn.h>

#include <array>

#include "host/net/client.hpp"
#include "util/text.hpp"

namespace cuwhy::host {
namespace {

// Part of libcurl's stable binary interface, so that building needs no header of it.
enum CurlOption : int {
    kCurlWriteData = 10001,
    kCurlUrl = 10002,
    kCurlErrorBuffer = 10010,
    kCurlWriteFunction = 20011,
    kCurlTimeout = 13,
    kCurlHttpHeader = 10023,
    kCurlHeaderData = 10029,
    kCurlCaInfo = 10065,
    kCurlConnectTimeout = 78,
    kCurlHeaderFunction = 20079,
    kCurlNoSignal = 99,
    kCurlAcceptEncoding = 10102,
    kCurlProtocols = 181,
};
constexpr int kCurlResponseCode = 0x200002;
constexpr int kCurlRedirectUrl = 0x10001f;
constexpr long kCurlHttpAndHttps = 3;
constexpr long kCurlGlobalAll = 3;
constexpr int kCurlWriteError = 23;

struct Curl {
    int (*global_init)(long);
    void* (*easy_init)();
    void (*easy_cleanup)(void*);
    int (*setopt)(void*, int, ...);
    int (*getinfo)(void*, int, ...);
    int (*perform)(void*);
    const char* (*strerror)(int);
    void* (*list_append)(void*, const char*);
    void (*list_free)(void*);
};

Result<Curl> load_curl() {
    void* library = dlopen("libcurl.so.4", RTLD_NOW | RTLD_LOCAL);
    const std::string problem = library ? "it lacks a function" : dlerror();
    if (!library) library = dlopen("libcurl-gnutls.so.4", RTLD_NOW | RTLD_LOCAL);
    const auto find = [&]<typename Function>(Function*& function, const char* name) {
        function = reinterpret_cast<Function*>(dlsym(library, name));
        return function != nullptr;
    };
    Curl curl{};
    if (library && find(curl.global_init, "curl_global_init") && find(curl.easy_init, "curl_easy_init") &&
        find(curl.easy_cleanup, "curl_easy_cleanup") && find(curl.setopt, "curl_easy_setopt") &&
        find(curl.getinfo, "curl_easy_getinfo") && find(curl.perform, "curl_easy_perform") &&
        find(curl.strerror, "curl_easy_strerror") && find(curl.list_append, "curl_slist_append") &&
        find(curl.list_free, "curl_slist_free_all") && curl.global_init(kCurlGlobalAll) == 0) {
        return curl;
    }
    return Error{"searching online needs the system's libcurl, which did not load: " + problem};
}

const Result<Curl>& loaded_curl() {
    static const auto curl = load_curl();
    return curl;
}

std::size_t take_reply_body(const char* bytes, std::size_t, std::size_t count, void* target) {
    auto& body = static_cast<HttpResponse*>(target)->body;
    if (body.size() + count > kLargestReply) return 0;
    body.append(bytes, count);
    return count;
}

std::size_t take_reply_header(const char* bytes, std::size_t, std::size_t count, void* target) {
    constexpr std::size_t kMostHeaders = 200;
    auto& headers = static_cast<HttpResponse*>(target)->headers;
    const std::string_view line(bytes, count);
    const auto colon = line.find(':');
    if (line.starts_with("HTTP/")) {
        headers.clear();  // those so far were a proxy's
    } else if (colon != std::string_view::npos && headers.size() < kMostHeaders) {
        headers[lower(line.substr(0, colon))] = trim(line.substr(colon + 1));
    }
    return count;
}

}  // namespace

Result<HttpClient> HttpClient::open(std::string certificates) {
    const auto& curl = loaded_curl();
    if (!curl) return curl.error();
    HttpClient client;
    client.handle_.reset(curl->easy_init(), curl->easy_cleanup);
    client.certificates_ = std::move(certificates);
    if (!client.handle_) return Error{"libcurl could not start a transfer"};
    return client;
}

Result<HttpResponse> HttpClient::get(const std::string& url, const HttpHeaders& headers) {
    const Curl& curl = *loaded_curl();
    void* const handle = handle_.get();
    void* lines = nullptr;
    for (const auto& [name, value] : headers) lines = curl.list_append(lines, (name + ": " + value).c_str());
    const std::unique_ptr<void, void (*)(void*)> owned_lines(lines, curl.list_free);

    HttpResponse response;
    std::array<char, 256> problem{};  // CURL_ERROR_SIZE
    curl.setopt(handle, kCurlUrl, url.c_str());
    curl.setopt(handle, kCurlHttpHeader, lines);
    curl.setopt(handle, kCurlProtocols, kCurlHttpAndHttps);
    curl.setopt(handle, kCurlAcceptEncoding, "");  // all that it can undo
    curl.setopt(handle, kCurlNoSignal, 1L);
    curl.setopt(handle, kCurlConnectTimeout, kConnectSeconds);
    curl.setopt(handle, kCurlTimeout, kTransferSeconds);
    curl.setopt(handle, kCurlErrorBuffer, problem.data());
    curl.setopt(handle, kCurlWriteFunction, take_reply_body);
    curl.setopt(handle, kCurlWriteData, &response);
    curl.setopt(handle, kCurlHeaderFunction, take_reply_header);
    curl.setopt(handle, kCurlHeaderData, &response);
    if (!certificates_.empty()) curl.setopt(handle, kCurlCaInfo, certificates_.c_str());
    const int code = curl.perform(handle);
    curl.setopt(handle, kCurlErrorBuffer, static_cast<char*>(nullptr));
    if (code == kCurlWriteError) return Error{kReplyTooLarge};
    if (code != 0) return Error{problem[0] != 0 ? problem.data() : curl.strerror(code)};

    long status = 0;
    const char* location = nullptr;
    curl.getinfo(handle, kCurlResponseCode, &status);
    curl.getinfo(handle, kCurlRedirectUrl, &location);
    response.status = static_cast<int>(status);
    if (location) response.headers["location"] = location;
    return response;
}

}  // namespace cuwhy::host
