#include "app/explain.hpp"

#include <algorithm>

#include "advise/advise.hpp"
#include "answers/attach.hpp"
#include "app/job_evidence.hpp"
#include "knowledge/causes.hpp"
#include "read/log_reader.hpp"
#include "reason/job/explain_job.hpp"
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

namespace {

// A wrong option is reported before a long input is read.
template <typename Read>
Result<Report> explain_with(const MachineOptions& options, const std::vector<std::string>& tried,
                            const host::Host& host, const Read& read) {
    const auto causes = causes_named(tried);
    if (!causes) return causes.error();
    auto machine = describe_machine(options, {}, host);
    if (!machine) return machine.error();
    Result<Evidence> evidence = read();
    if (!evidence) return evidence.error();
    evidence->merge({.facts = std::move(machine->facts), .warnings = std::move(machine->warnings)});
    return diagnose(*evidence, *causes);
}

}  // namespace

Report diagnose(const Evidence& evidence, const std::vector<CauseId>& tried) {
    Report report = reason::explain_job(evidence, {.tried = tried});
    advise::add_advice(report);
    answers::attach_threads(report);
    return report;
}

Result<Report> explain(const std::vector<std::string>& paths, const ExplainOptions& options,
                       const inputs::OnProgress& on_progress, const host::Host& host) {
    return explain_with(options.machine, options.tried, host,
                        [&] { return inputs::read_inputs(paths, on_progress, host, options.typed); });
}

Result<Report> explain_evidence(const ExplainOptions& options, const host::Host& host,
                                const std::function<Result<Evidence>()>& read) {
    return explain_with(options.machine, options.tried, host, read);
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
    return diagnose_testimony(*testimony, *tried);
}

Result<Report> explain_stream(ByteSource& input, const std::string& source, const ExplainOptions& options) {
    return explain_with(options.machine, options.tried, host::real(),
                        [&] { return read::read_log(input, source); });
}

Result<Report> explain_text(std::string_view bytes, const ExplainOptions& options,
                            const std::string& source) {
    MemorySource input(bytes);
    const MachineOptions given{.gpus = options.machine.gpus, .driver = options.machine.driver};
    return explain_stream(input, source, {given, options.tried});
}

}  // namespace cuwhy::app
