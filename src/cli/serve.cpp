#include <fmt/core.h>

#include <memory>

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "util/text.hpp"
#include "web/server/http.hpp"

namespace cuwhy::cli {
namespace {

struct ServeArguments {
    std::string port = "8470";
    std::string timeout = "30";
    web::Audience audience{.address = "127.0.0.1"};
};

void announce_server(const std::string& address, int port) {
    const auto name = contains(address, ":") ? "[" + address + "]" : address;
    print(fmt::format("cuwhy is serving http://{}:{}/ (Ctrl-C stops it)\n", name, port));
    if (!web::is_loopback(address))
        print("cuwhy: anyone who can reach this address may use it, unencrypted\n", kExitDone, Stream::err);
}

int run_serve(const ServeArguments& arguments) {
    const auto port = parse_integer(arguments.port).value_or(-1);
    const auto timeout = parse_integer(arguments.timeout).value_or(0);
    if (port < 0 || port > 65'535) return print_error({"--port takes a number from 0 to 65535"});
    if (timeout < 1 || timeout > 3600) return print_error({"--timeout takes seconds, from 1 to 3600"});
    const auto& audience = arguments.audience;
    const auto served =
        host::serve_http({.address = audience.address,
                          .port = static_cast<int>(port),
                          .body_limit = web::kBodyLimit,
                          .patience = std::chrono::seconds(timeout),
                          .on_listening = [&](int chosen) { announce_server(audience.address, chosen); },
                          .refusal = web::refuse},
                         [&](const host::HttpRequest& request) { return web::respond(request, audience); });
    return served ? kExitDone : print_error(served.error());
}

}  // namespace

Command serve_command() {
    const auto arguments = std::make_shared<ServeArguments>();
    return {
        .name = "serve",
        .summary = "Serve a page to paste or drop logs into, and POST /api/explain",
        .examples = {"cuwhy serve", "cuwhy serve --host 0.0.0.0 --port 8080 --allow-host login1.example.org"},
        .options =
            {{"--port", "N", "8470 by default; 0 takes any that is free", &arguments->port},
             {"--host", "ADDRESS", "Where to listen; 127.0.0.1 by default", &arguments->audience.address},
             {"--allow-host", "NAME", "A host name by which the page is reached", &arguments->audience.names},
             {"--timeout", "SECONDS", "How long a request may take to arrive and be answered; 30 by default",
              &arguments->timeout}},
        .run = [arguments] { return run_serve(*arguments); }};
}

}  // namespace cuwhy::cli
