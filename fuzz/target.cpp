#include "target.hpp"

#include <algorithm>

#include "app/check.hpp"
#include "host/memory_host.hpp"
#include "inspect/inspect.hpp"
#include "render/report.hpp"
#include "util/utf8.hpp"

namespace cuwhy::fuzz {

void require_clean_output(const Report& report) {
    for (const auto& output : {render::text(report), render::json(report), render::markdown(report)}) {
        const auto is_control = [](unsigned char c) { return c < ' ' && c != '\n'; };
        require(std::none_of(output.begin(), output.end(), is_control), "no control code is printed");
        std::string decoded;
        for (std::string_view rest = output; !rest.empty();) append_utf8(decoded, take_utf8(rest));
        require(decoded == output, "the output is UTF-8");
    }
}

void check_binary(const std::string& path, std::string_view bytes) {
    host::MemoryHost machine;
    machine.add_file(path, std::string(bytes));
#ifdef CUWHY_LIBFUZZER
    // Judging and rendering cost far more than the readers, and would leave those few runs.
    if (std::hash<std::string_view>{}(bytes) % 32 != 0) {
        (void)inspect::take_snapshot(machine, {.hardware = false, .software = false, .paths = {path}});
        return;
    }
#endif
    if (const auto report = app::check({.gpus = {"sm_90"}}, {path}, machine)) require_clean_output(*report);
}

}  // namespace cuwhy::fuzz
