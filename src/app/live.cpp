#include "app/live.hpp"

#include <algorithm>

#include "app/check.hpp"
#include "app/job_evidence.hpp"
#include "read/log_reader.hpp"
#include "util/text.hpp"
#include "watch/live/ladder.hpp"
#include "watch/live/rungs.hpp"

namespace cuwhy::app {
namespace {

using watch::Rung;
using RungState = Rung::State;

constexpr const char* kLiveSource = "live check";

// Those that the loader would give the environment, or the given files, in the order of `names`.
std::vector<std::string> libraries_of(const Snapshot& snapshot,
                                      std::initializer_list<std::string_view> names) {
    std::vector<std::string> candidates;
    for (const auto& file : snapshot.files) {
        for (const auto& needed : file.needed) candidates.push_back(needed.path);
    }
    for (const Fact* fact : snapshot.facts.all("library.path")) candidates.push_back(fact->value);
    std::vector<std::string> paths;
    bool has_last = false;
    for (const auto name : names) {
        const auto found = std::find_if(candidates.begin(), candidates.end(),
                                        [&](const auto& path) { return base_name(path).starts_with(name); });
        has_last = found != candidates.end();
        if (has_last) paths.push_back(*found);
    }
    return has_last ? paths : std::vector<std::string>{};
}

watch::LadderPlan ladder_for(const Snapshot& snapshot, watch::Duration limit) {
    watch::LadderPlan plan{.rung_command = {host::own_executable(), kRungCommand},
                           .cublas = libraries_of(snapshot, {"libcublasLt.so", "libcublas.so"}),
                           .cudnn = libraries_of(snapshot, {"libcublasLt.so", "libcublas.so", "libcudnn.so"}),
                           .python = std::string(snapshot.facts.value("python.executable")),
                           .limit = limit};
    for (const auto name : std::initializer_list<ProgramId>{"torch", "tensorflow", "jax"}) {
        // A build for the CPU is a fault that the files show, or a choice.
        const bool for_gpu = snapshot.facts.has(FactName::of_framework(name, ".version")) &&
                             snapshot.facts.value(FactName::of_framework(name, ".cuda")) != "none";
        if (for_gpu && !plan.python.empty()) plan.frameworks.push_back(name.str());
    }
    return plan;
}

bool uses_only_the_driver(const Rung& rung) {
    return !rung.tries_a_library() && rung.name != "torch" && rung.name != "tensorflow" && rung.name != "jax";
}

// For what no library's message explains.
Symptom own_symptom(const Rung& rung) {
    const std::string start = std::string(kLiveSource) + ": ";
    const bool hung = rung.state == RungState::hung;
    if (rung.cured_by_fresh_cache)
        return {"live-jit-cache", {kLiveSource}, rung.detail + ", but passes with an empty JIT cache"};
    if (rung.name == "peer" && (hung || rung.state == RungState::wrong))
        return {"live-peer-copy", {kLiveSource}, start + "a copy between GPUs: " + rung.detail};
    if (rung.state == RungState::wrong) return {"live-wrong-result", {kLiveSource}, rung.detail};
    if (rung.state == RungState::blind) return {"live-framework-blind", {kLiveSource}, rung.detail};
    if (uses_only_the_driver(rung)) {
        return hung ? Symptom{"live-hang", {kLiveSource}, start + "a hang: " + rung.detail}
                    : Symptom{"live-driver-broke", {kLiveSource}, start + "the driver broke: " + rung.detail};
    }
    return hung ? Symptom{"live-library-hang", {kLiveSource}, start + "a slow library: " + rung.detail}
                : Symptom{"live-library-broke", {kLiveSource}, start + "a library broke: " + rung.detail};
}

Report diagnose_rung(const Rung& rung, const Facts& facts) {
    watch::Testimony testimony;
    if (!rung.cured_by_fresh_cache && (rung.state == RungState::failed || rung.state == RungState::crashed)) {
        read::LogReader reader(kLiveSource);
        reader.write(rung.output + rung.detail + "\n");
        testimony.evidence = reader.finish();
    }
    for (const Fact& fact : facts) {
        // The cache's files may look sound although it is not.
        const bool refuted = rung.cured_by_fresh_cache && fact.name == "jit_cache.state";
        if (!refuted) testimony.evidence.facts.add(fact);
    }
    Report report = diagnose_testimony(testimony);
    if (report.verdict == Verdict::diagnosed) return report;
    Symptom symptom = own_symptom(rung);
    if (!testimony.evidence.symptoms.empty()) symptom.text += ": " + testimony.evidence.symptoms.back().text;
    testimony.evidence.symptoms = {std::move(symptom)};
    return diagnose_testimony(testimony);
}

// A framework that works overrules our own way of loading its libraries.
const Rung* first_broken(const std::vector<Rung>& rungs, Report& report) {
    const bool framework_works = !uses_only_the_driver(rungs.back()) && !rungs.back().tries_a_library() &&
                                 rungs.back().state == RungState::passed;
    for (const auto& rung : rungs) {
        if (!rung.broke()) continue;
        if (!framework_works || rung.state == RungState::wrong) return &rung;
        report.warnings.push_back("the " + rung.name +
                                  " rung broke, although the framework works: " + rung.detail);
    }
    return nullptr;
}

void record(const std::vector<Rung>& rungs, Report& report) {
    std::vector<std::string> passed;
    std::vector<std::string> skipped;
    for (const auto& rung : rungs) {
        for (const auto& [name, value] : rung.facts) {
            if (!report.facts.holds(FactName::read(name), value))
                report.facts.add({FactName::read(name), value, Origin::measured, {}, {kLiveSource}});
        }
        if (rung.broke()) continue;
        const bool ran = rung.state == RungState::passed;
        report.facts.add({ran ? FactName("live.passed") : "live.skipped",
                          rung.name,
                          Origin::measured,
                          {},
                          {kLiveSource},
                          rung.name + ": " + rung.detail});
        (ran ? passed : skipped).push_back(ran ? rung.name : rung.name + " (" + rung.detail + ")");
    }
    if (!passed.empty()) report.notes.push_back("the live check passed: " + join(passed, ", "));
    if (!skipped.empty()) report.notes.push_back("it skipped: " + join(skipped, ", "));
}

// The faults of `check` are independent, so the rung's lesser candidates become a remark.
void add_fault(Report live, Report& report) {
    report.failure = live.failure;
    report.next_check = live.next_check;
    if (live.diagnoses.empty()) {
        if (report.diagnoses.empty()) report.verdict = Verdict::unknown;
        return;
    }
    Diagnosis leader = live.diagnoses.front();
    std::vector<std::string> rivals;
    for (std::size_t i = 1; i < live.diagnoses.size(); ++i) rivals.push_back(live.diagnoses[i].cause.str());
    const auto foreseen = std::find_if(report.diagnoses.begin(), report.diagnoses.end(),
                                       [&](const Diagnosis& fault) { return fault.cause == leader.cause; });
    if (foreseen != report.diagnoses.end()) {
        leader.confidence = std::max(leader.confidence, foreseen->confidence);
        report.diagnoses.erase(foreseen);
    }
    if (!rivals.empty() && leader.confidence < Confidence::certain)
        leader.reasoning.push_back("Other candidates: " + join(rivals, ", ") + ".");
    report.diagnoses.insert(report.diagnoses.begin(), std::move(leader));
    report.verdict = Verdict::diagnosed;
}

// The files can suggest that there is no usable GPU where the driver shows one, as on unusual platforms.
void drop_refuted_faults(Report& report) {
    if (!report.facts.holds("live.passed=kernel")) return;
    std::erase_if(report.diagnoses, [&](const Diagnosis& fault) {
        const bool refuted = fault.cause == "no-gpu" || fault.cause == "driver-missing" ||
                             fault.cause == "gpu-not-exposed" || fault.cause == "device-permission";
        if (refuted) report.ruled_out.push_back({fault.cause, "a kernel ran on the GPU"});
        return refuted;
    });
    if (report.diagnoses.empty()) report.verdict = Verdict::none;
}

}  // namespace

Result<Report> check_live(MachineOptions options, const std::vector<std::string>& paths,
                          const std::string& limit) {
    if (!options.snapshot.empty() || !options.root.empty() || !options.gpus.empty() ||
        !options.driver.empty())
        return Error{
            "--live tries this machine's own GPUs, so it does not go with --gpu, --driver, --snapshot or "
            "--root"};
    const auto time = watch::parse_duration(limit);
    if (!time) return Error{"--live-limit: '" + limit + "' is not a time such as 90s or 5m"};
    options.here = true;
    const auto snapshot = describe_machine(options, paths);
    if (!snapshot) return snapshot.error();

    Report report = check_snapshot(*snapshot);
    const auto rungs = watch::climb(ladder_for(*snapshot, *time), host::real());
    record(rungs, report);
    drop_refuted_faults(report);
    if (const Rung* broken = first_broken(rungs, report)) {
        report.facts.add({"live.broke",
                          broken->name,
                          Origin::measured,
                          {},
                          {kLiveSource},
                          "the " + broken->name + " rung broke"});
        report.notes.push_back("the live check broke at its " + broken->name + " rung: " + broken->detail);
        add_fault(diagnose_rung(*broken, report.facts), report);
    }
    return report;
}

void perform_rung(const std::string& name, const std::vector<std::string>& libraries) {
    watch::perform_rung(name, libraries);
}

}  // namespace cuwhy::app
