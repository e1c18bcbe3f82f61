#include "app/in_python.hpp"

#include <fmt/core.h>

#include "app/check.hpp"
#include "app/job_evidence.hpp"
#include "conclude/conclude.hpp"
#include "inspect/inspect.hpp"
#include "read/log_reader.hpp"
#include "watch/witness/gpu_memory.hpp"
#include "watch/witness/libraries.hpp"
#include "watch/witness/lookout.hpp"
#include "watch/witness/witness.hpp"

namespace cuwhy::app {
namespace {

constexpr std::chrono::seconds kXidsBeforeException{30};

Facts without_memory_in_use(const Facts& facts) {
    return facts.where([](const Fact& fact) {
        return fact.name != "gpu.memory.used" && fact.name != "gpu.memory.free" &&
               !fact.name.starts_with("gpu.process");
    });
}

Facts imported_facts(const PythonProcess& process) {
    Facts facts;
    for (const auto& pair : process.facts) {
        const auto equals = pair.find('=');
        if (equals == std::string::npos) continue;
        facts.add({FactName::read(pair.substr(0, equals)),
                   pair.substr(equals + 1),
                   Origin::measured,
                   {},
                   {"this process"}});
    }
    return facts;
}

// The exception tells of the failure itself, and with more figures.
Evidence memory_at_exception(const std::string& snapshot) {
    auto read = inputs::read_inputs({snapshot});
    if (!read) return {.warnings = {read.error().message}};
    read->symptoms.clear();
    read->notes.push_back("the memory snapshot is in " + snapshot);
    return std::move(*read);
}

// As after `pip install` in a running notebook. The files then say nothing about the process.
std::string replaced_framework(const Facts& imported, const Facts& installed) {
    for (const auto framework : std::initializer_list<ProgramId>{"torch", "tensorflow", "jax"}) {
        const auto name = FactName::of_framework(framework, ".version");
        const auto cuda = FactName::of_framework(framework, ".cuda");
        const auto differs = [&](const FactName& fact) {
            return imported.has(fact) && installed.has(fact) &&
                   imported.version(fact) != installed.version(fact);
        };
        if (!differs(name) && !differs(cuda)) continue;
        return fmt::format(
            "this process imported {} {}, but {} is installed now: restart Python or the kernel to use it",
            framework, imported.value(name), installed.value(name));
    }
    return {};
}

}  // namespace

Result<Report> explain_in_python(ByteSource& traceback, const std::string& source,
                                 const PythonProcess& process, const ExplainOptions& options) {
    auto consultation = Consultation::open(options.tried, options.answers, options.has_cuwhy);
    if (!consultation) return consultation.error();
    if (const auto given = check_options(options.machine); !given) return given.error();
    auto logs = read::read_log(traceback, source);
    if (!logs) return logs.error();
    if (!process.memory_snapshot.empty()) logs->merge(memory_at_exception(process.memory_snapshot));
    const auto& host = host::real();
    auto seen = watch::observe(host, process.pid);
    seen.program = process.executable;
    seen.variables = host.variables();  // they include what the program has set since it started
    watch::Testimony testimony{std::move(*logs)};
    auto machine =
        machine_of_job({{process.executable}, seen.variables}, seen, testimony.evidence, options.machine);
    testimony.evidence.merge({.warnings = std::move(machine.warnings)});

    const Facts imported = imported_facts(process);
    if (auto note = replaced_framework(imported, machine.facts); !note.empty()) {
        testimony.evidence.notes.push_back(std::move(note));
        machine.facts = machine.facts.where(inspect::is_about_hardware);
    }
    // In a container the driver uses other ids, so this process's memory would pass for a stranger's.
    if (!seen.ids_are_the_kernels) machine.facts = without_memory_in_use(machine.facts);
    seen.gpus = machine.facts;
    watch::tell_of_gpus(seen, kXidsBeforeException, testimony);
    watch::tell_of_gpu_memory(seen, machine.facts, testimony);
    testimony.evidence.facts.add_all(imported);
    testimony.evidence.facts.add_all(
        machine.facts.where([&](const Fact& fact) { return !imported.has(fact.name); }));
    consultation->take(std::move(testimony.evidence));
    return consultation->report();
}

Result<Report> check_in_python(const PythonProcess& process, MachineOptions options,
                               const std::vector<std::string>& paths) {
    options.here = true;
    if (options.env.empty() && paths.empty()) options.env = process.prefix;
    auto snapshot = describe_machine(options, paths);
    if (!snapshot) return snapshot.error();
    // A GPU that the caller itself has filled is no fault.
    if (!watch::library_named(watch::gpu_libraries_of(host::real(), process.pid), "libcuda.").empty())
        snapshot->facts = without_memory_in_use(snapshot->facts);
    auto inquiry = inquire_into(*snapshot);
    if (auto note = replaced_framework(imported_facts(process), snapshot->facts);
        !note.empty() && options.env == process.prefix) {
        inquiry.record.notes.push_back(std::move(note));
    }
    return conclude::conclude(std::move(inquiry));
}

}  // namespace cuwhy::app
