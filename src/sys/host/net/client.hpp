#pragma once

#include <memory>

#include "host/net/http.hpp"
#include "util/result.hpp"

namespace cuwhy::host {

inline constexpr std::size_t kLargestReply = std::size_t{8} << 20;
inline constexpr const char* kReplyTooLarge = "its reply is larger than the limit of 8 MiB";
inline constexpr long kConnectSeconds = 8;
inline constexpr long kTransferSeconds = 15;

// GETs through WinHTTP, or the system's libcurl, which is loaded on first use. It verifies TLS, honours the
// system's proxy, undoes compression, and follows no redirect. Use one in each thread.
class HttpClient {
public:
    // Fails if there is no libcurl. An empty `certificates` means the system's.
    static Result<HttpClient> open(std::string certificates);

    // A redirect's `location` comes back absolute.
    Result<HttpResponse> get(const std::string& url, const HttpHeaders& headers);

private:
    std::shared_ptr<void> handle_;
    std::string certificates_;
};

}  // namespace cuwhy::host
