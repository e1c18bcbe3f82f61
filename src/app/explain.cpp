#include "app/explain.hpp"

#include "app/job_evidence.hpp"
#include "app/site.hpp"
#include "conclude/conclude.hpp"
#include "inspect/python/windows_layout.hpp"
#include "read/log_reader.hpp"
#include "reason/examine.hpp"
#include "util/path.hpp"

namespace cuwhy::app {
namespace {

Report first_report(Consultation consultation, const ExplainOptions& options) {
    Report report = consultation.report();
    if (options.kept != nullptr) *options.kept = std::move(consultation);
    return report;
}

// On Windows an application's Python is seldom the active one, but its tracebacks show where it is.
std::optional<MachineOptions> machine_that_ran(const Evidence& log, const ExplainOptions& options,
                                               const host::Host& host) {
    auto machine = options.machine;
    if (!kOnWindows || !(machine.here || options.here_if_it_ran_here) || !machine.env.empty())
        return std::nullopt;
    machine.here = true;
    for (const auto& symptom : log.symptoms) {
        for (const auto& frame : symptom.frames) {
            machine.env = inspect::windows_python_holding(host, frame.file);
            if (!machine.env.empty()) return machine;
        }
    }
    return std::nullopt;
}

}  // namespace

Report diagnose(const Evidence& evidence, const std::vector<CauseId>& tried) {
    return conclude::conclude(reason::examine(evidence, tried));
}

// A wrong option is reported before a long input is read.
Result<Report> explain_evidence(const ExplainOptions& options, const host::Host& host,
                                const std::function<Result<Evidence>()>& read) {
    auto consultation = Consultation::open(options.tried, options.answers, options.has_cuwhy);
    if (!consultation) return consultation.error();
    // Where the input may name the Python to read, the machine waits for it, so that NVML is asked only once.
    auto early = options.machine;
    const bool waits = kOnWindows && early.here && early.env.empty() && early.snapshot.empty();
    if (waits) early.here = false;
    auto machine = describe_machine(early, {}, host);
    if (!machine) return machine.error();
    Result<Evidence> evidence = read();
    if (!evidence) return evidence.error();
    if (const auto own = machine_that_ran(*evidence, options, host); own || waits)
        machine = describe_machine(own.value_or(options.machine), {}, host);
    if (!machine) return machine.error();
    evidence->merge({.facts = without_overruled_loans(machine->facts, evidence->facts),
                     .warnings = std::move(machine->warnings)});
    consultation->take(std::move(*evidence));
    return first_report(std::move(*consultation), options);
}

Result<Report> explain(const std::vector<std::string>& paths, const ExplainOptions& options,
                       const inputs::OnProgress& on_progress, const host::Host& host) {
    return explain_evidence(options, host,
                            [&] { return inputs::read_inputs(paths, on_progress, host, options.typed); });
}

Result<Report> explain_process(const std::string& pid, const std::vector<std::string>& paths,
                               const ExplainOptions& options) {
    auto consultation = Consultation::open(options.tried, options.answers, options.has_cuwhy);
    if (!consultation) return consultation.error();
    if (const auto given = check_options(options.machine); !given) return given.error();
    auto logs = paths.empty() ? Evidence{} : inputs::read_inputs(paths);
    if (!logs) return logs.error();
    const auto testimony = examine_process(pid, std::move(*logs), options.machine);
    if (!testimony) return testimony.error();
    consultation->take(testimony->evidence);
    return first_report(std::move(*consultation), options);
}

Result<Report> explain_stream(ByteSource& input, const std::string& source, const ExplainOptions& options) {
    return explain_evidence(options, host::real(), [&] { return read::read_log(input, source); });
}

}  // namespace cuwhy::app
