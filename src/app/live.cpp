#include "app/live.hpp"

#include <algorithm>

#include "app/check.hpp"
#include "conclude/conclude.hpp"
#include "inspect/dlls/names.hpp"
#include "names/signatures.hpp"
#include "read/log_reader.hpp"
#include "reason/examine.hpp"
#include "reason/trials.hpp"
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
        const auto found = std::find_if(candidates.begin(), candidates.end(), [&](const auto& path) {
            return inspect::name_on_linux(path).starts_with(name);
        });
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

reason::Inquiry examine_rung(const Rung& rung, const Facts& facts) {
    Evidence evidence;
    if (!rung.cured_by_fresh_cache && (rung.state == RungState::failed || rung.state == RungState::crashed)) {
        read::LogReader reader(kLiveSource);
        reader.write(rung.output + rung.detail + "\n");
        evidence = reader.finish();
    }
    for (const Fact& fact : facts) {
        // The cache's files may look sound although it is not.
        const bool refuted = rung.cured_by_fresh_cache && fact.name == "jit_cache.state";
        if (!refuted) evidence.facts.add(fact);
    }
    if (auto inquiry = reason::examine(evidence); !inquiry.suspects.empty()) return inquiry;
    Symptom symptom = own_symptom(rung);
    if (!evidence.symptoms.empty()) symptom.text += ": " + evidence.symptoms.back().text;
    evidence.symptoms = {std::move(symptom)};
    return reason::examine(evidence);
}

// A framework that works overrules our own way of loading its libraries.
const Rung* first_broken(const std::vector<Rung>& rungs, Record& record) {
    const bool framework_works = !uses_only_the_driver(rungs.back()) && !rungs.back().tries_a_library() &&
                                 rungs.back().state == RungState::passed;
    for (const auto& rung : rungs) {
        if (!rung.broke()) continue;
        if (!framework_works || rung.state == RungState::wrong) return &rung;
        record.warnings.push_back("the " + rung.name +
                                  " rung broke, although the framework works: " + rung.detail);
    }
    return nullptr;
}

void add_rungs_that_held(const std::vector<Rung>& rungs, Facts& facts) {
    for (const auto& rung : rungs) {
        if (rung.broke()) continue;
        facts.add({rung.state == RungState::passed ? FactName("live.passed") : "live.skipped",
                   rung.name,
                   Origin::measured,
                   {},
                   {kLiveSource},
                   rung.name + ": " + rung.detail});
    }
}

void record_rungs(const std::vector<Rung>& rungs, Record& record) {
    std::vector<std::string> passed;
    std::vector<std::string> skipped;
    for (const auto& rung : rungs) {
        for (const auto& [name, value] : rung.facts) {
            if (!record.facts.holds(FactName::read(name), value))
                record.facts.add({FactName::read(name), value, Origin::measured, {}, {kLiveSource}});
        }
        if (rung.broke()) continue;
        const bool ran = rung.state == RungState::passed;
        (ran ? passed : skipped).push_back(ran ? rung.name : rung.name + " (" + rung.detail + ")");
    }
    if (!passed.empty()) record.notes.push_back("the live check passed: " + join(passed, ", "));
    if (!skipped.empty()) record.notes.push_back("it skipped: " + join(skipped, ", "));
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
    options.site = SiteUse::without_gpus;
    auto snapshot = describe_machine(options, paths);
    if (!snapshot) return snapshot.error();
    if (snapshot->facts.has("image.path"))
        return Error{"--live runs nothing in an image; use it in a container"};

    const auto rungs = watch::climb(ladder_for(*snapshot, *time), host::real());
    add_rungs_that_held(rungs, snapshot->facts);
    auto inquiry = inquire_into(*snapshot);
    Record& record = inquiry.record;
    record_rungs(rungs, record);
    if (const Rung* broken = first_broken(rungs, record)) {
        record.facts.add({"live.broke",
                          broken->name,
                          Origin::measured,
                          {},
                          {kLiveSource},
                          "the " + broken->name + " rung broke"});
        record.notes.push_back("the live check broke at its " + broken->name + " rung: " + broken->detail);
        reason::admit_broken_rung(examine_rung(*broken, record.facts), inquiry);
    }
    return conclude::conclude(std::move(inquiry));
}

void perform_rung(const std::string& name, const std::vector<std::string>& libraries) {
    watch::perform_rung(name, libraries);
}

}  // namespace cuwhy::app
