// What the processes that cuwhy asks say back, and the headers of a request to its server.
#include "host/memory_host.hpp"
#include "kubectl/client.hpp"
#include "target.hpp"
#include "util/text.hpp"
#include "watch/live/ladder.hpp"
#include "watch/stacks/hook_reply.hpp"
#include "watch/stacks/py_spy.hpp"
#include "web/server/guard.hpp"

void cuwhy::fuzz::test_one(std::string_view bytes) {
    const std::string text(bytes);
    if (const auto reply = watch::HookReply::parse(bytes, 7))
        require(reply->stack.pid == 7, "a stack keeps its process");
    (void)kubectl::complaint_of({.status = 1, .err = text});

    host::MemoryHost host;
    host.programs = [&](const host::Child&) -> Result<host::Outcome> { return host::Outcome{.out = text}; };
    require(!watch::climb({.rung_command = {"/cuwhy"}, .python = "/python", .frameworks = {"torch"}}, host)
                 .empty(),
            "a climb has a rung");
    (void)watch::ask_py_spy(host, "/py-spy", 7);

    const auto lines = split(bytes, '\n');
    const host::HttpHeaders headers{{"host", std::string(lines.front())},
                                    {"origin", std::string(lines.back())}};
    (void)web::admit(headers, {.address = "127.0.0.1"});
}
