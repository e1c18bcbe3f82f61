#pragma once

#include <chrono>
#include <functional>

#include "host/net/http.hpp"
#include "util/result.hpp"

namespace cuwhy::host {

struct HttpRequest {
    std::string_view method;
    std::string_view path;
    std::string_view query;  // still percent-encoded
    HttpHeaders headers;     // a repeated one has its values joined by commas
    std::string_view body;
};

struct ServerOptions {
    std::string address;
    int port = 0;  // 0 takes any that is free
    std::size_t body_limit = 0;
    std::chrono::seconds patience{};  // for a request to arrive and be answered, and for an idle connection
    std::function<void(int port)> on_listening;
    std::function<HttpResponse(int status, const Error&)> refusal;  // for what the handler cannot answer
};

// Called from several threads at once.
using HttpHandler = std::function<HttpResponse(const HttpRequest&)>;

// Returns when the process gets Ctrl-C or SIGTERM.
Result<Done> serve_http(const ServerOptions& options, const HttpHandler& handler);

}  // namespace cuwhy::host
