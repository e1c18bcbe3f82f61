#include "app/explain.hpp"

#include <algorithm>

#include "app/job_evidence.hpp"
#include "conclude/conclude.hpp"
#include "host/memory_host.hpp"
#include "knowledge/causes.hpp"
#include "read/log_reader.hpp"
#include "reason/examine.hpp"
#include "util/text.hpp"

namespace cuwhy::app {

Result<std::vector<CauseId>> causes_named(const std::vector<std::string>& names) {
    std::vector<CauseId> found;
    const auto causes = knowledge::causes();
    for (const auto& name : names) {
        if (!found.emplace_back(CauseId::find(name)).empty()) continue;
        const auto shown = name.substr(0, 64);
        const auto& nearest =
            *std::min_element(causes.begin(), causes.end(), [&](const auto& a, const auto& b) {
                return edit_distance(shown, a.name) < edit_distance(shown, b.name);
            });
        return Error{"--tried: there is no cause '" + shown + "'. The nearest is " +
                     std::string(nearest.name) + "; `cuwhy about` lists them all"};
    }
    return found;
}

Report diagnose(const Evidence& evidence, const std::vector<CauseId>& tried, bool has_cuwhy) {
    return conclude::conclude(reason::examine(evidence, tried), {.has_cuwhy = has_cuwhy});
}

// A wrong option is reported before a long input is read.
Result<Report> explain_evidence(const ExplainOptions& options, const host::Host& host,
                                const std::function<Result<Evidence>()>& read) {
    const auto tried = causes_named(options.tried);
    if (!tried) return tried.error();
    auto machine = describe_machine(options.machine, {}, host);
    if (!machine) return machine.error();
    Result<Evidence> evidence = read();
    if (!evidence) return evidence.error();
    evidence->merge({.facts = std::move(machine->facts), .warnings = std::move(machine->warnings)});
    return diagnose(*evidence, *tried, options.has_cuwhy);
}

Result<Report> explain(const std::vector<std::string>& paths, const ExplainOptions& options,
                       const inputs::OnProgress& on_progress, const host::Host& host) {
    return explain_evidence(options, host,
                            [&] { return inputs::read_inputs(paths, on_progress, host, options.typed); });
}

Result<Report> explain_process(const std::string& pid, const std::vector<std::string>& paths,
                               const ExplainOptions& options) {
    const auto tried = causes_named(options.tried);
    if (!tried) return tried.error();
    if (const auto given = describe_machine(options.machine); !given) return given.error();
    auto logs = paths.empty() ? Evidence{} : inputs::read_inputs(paths);
    if (!logs) return logs.error();
    const auto testimony = examine_process(pid, std::move(*logs), options.machine);
    if (!testimony) return testimony.error();
    return diagnose(testimony->evidence, *tried);
}

Result<Report> explain_stream(ByteSource& input, const std::string& source, const ExplainOptions& options) {
    return explain_evidence(options, host::real(), [&] { return read::read_log(input, source); });
}

Result<Report> explain_text(std::string_view bytes, const ExplainOptions& options,
                            const std::string& source) {
    MemorySource input(bytes);
    const MachineOptions given{.gpus = options.machine.gpus, .driver = options.machine.driver};
    return explain_evidence({given, options.tried}, host::MemoryHost(),
                            [&] { return read::read_log(input, source); });
}

}  // namespace cuwhy::app
