#include "web/server/http.hpp"

#include "web/routes.hpp"
#include "web/server/assets.hpp"

namespace cuwhy::web {
namespace {

constexpr const char* kPolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

host::HttpResponse over_http(Reply reply) {
    return {reply.status,
            {{"content-type", std::string(reply.type) + "; charset=utf-8"},
             {"content-security-policy", kPolicy},
             {"x-content-type-options", "nosniff"},
             {"referrer-policy", "same-origin"},
             {"cross-origin-resource-policy", "same-origin"},
             {"cache-control", "no-store"}},
            std::move(reply.body)};
}

host::HttpResponse wrong_method(const std::string& allowed) {
    auto response = refuse(405, {"this address takes only " + allowed});
    response.headers["allow"] = allowed;
    return response;
}

}  // namespace

host::HttpResponse refuse(int status, const Error& error) {
    return over_http(refusal(status, error));
}

host::HttpResponse respond(const host::HttpRequest& request, const Audience& audience) {
    if (const auto admitted = admit(request.headers, audience); !admitted)
        return refuse(403, admitted.error());
    const auto asset = find_asset(request.path);
    const Route* route = find_route(request.path);
    if (route != nullptr && route->takes_a_body) {
        if (request.method != "POST") return wrong_method("POST");
    } else if ((asset || route != nullptr) && request.method != "GET" && request.method != "HEAD") {
        return wrong_method("GET, HEAD");
    }
    if (asset) return over_http({asset->type, std::string(asset->bytes)});
    return over_http(
        answer({request.path, request.query, std::make_shared<MemoryAccess>(std::string(request.body))}));
}

}  // namespace cuwhy::web
