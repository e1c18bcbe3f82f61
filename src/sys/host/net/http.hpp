#pragma once

#include <map>
#include <string>
#include <string_view>

namespace cuwhy::host {

// Names are in lower case.
using HttpHeaders = std::map<std::string, std::string, std::less<>>;

// Empty if there is no such header.
inline std::string_view header_value(const HttpHeaders& headers, std::string_view name) {
    const auto found = headers.find(name);
    return found == headers.end() ? std::string_view{} : found->second;
}

struct HttpResponse {
    int status = 200;
    HttpHeaders headers;
    std::string body;
};

}  // namespace cuwhy::host
