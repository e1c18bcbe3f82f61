#include "app/check.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "app/site.hpp"
#include "conclude/conclude.hpp"
#include "knowledge/tables.hpp"
#include "model/capability.hpp"
#include "reason/check.hpp"
#include "util/text.hpp"

namespace cuwhy::app {
namespace {

// With the line that pins it, if it is not installed.
std::string release_in_words(const Fact& release, const Facts& facts) {
    const bool is_pinned = std::ranges::any_of(facts, [&](const Fact& fact) {
        return fact.name.starts_with("pin.") && fact.place.source == release.place.source;
    });
    return release.value +
           (is_pinned ? fmt::format(" ({}:{})", release.place.source, release.place.line) : "");
}

}  // namespace

void warn_of_unknown_gpus(const Facts& facts, std::vector<std::string>& warnings) {
    std::optional<ComputeCapability> newest;
    for (const auto& row : knowledge::gpus_table())
        newest = std::max(newest, ComputeCapability::parse(row.compute_capability.text()));
    const auto all = facts.all("gpu.capability");
    const auto unknown = std::ranges::find_if(
        all, [&](const Fact* gpu) { return ComputeCapability::parse(gpu->value) > newest; });
    if (unknown != all.end())
        warnings.push_back("compute capability " + (*unknown)->value +
                           " is newer than cuwhy's tables, so what runs on it is not known");
}

reason::Inquiry inquire_into(const Snapshot& snapshot) {
    auto inquiry = reason::check(snapshot.facts);
    inquiry.record.warnings = snapshot.warnings;
    warn_of_unknown_gpus(inquiry.record.facts, inquiry.record.warnings);
    apply_sites_rules(inquiry);
    return inquiry;
}

Report check_snapshot(const Snapshot& snapshot) {
    return conclude::conclude(inquire_into(snapshot));
}

Result<Report> check_beside_manifests(
    const std::vector<std::string>& paths, const ClusterUse& cluster, const host::Host& host,
    const std::function<Result<Snapshot>(const std::vector<std::string>&)>& describe) {
    std::vector<std::string> manifests;
    std::vector<std::string> others;
    for (const auto& path : paths) {
        if (path.ends_with(".json") && is_snapshot(host, path))
            return Error{path + " is a snapshot: give it after --snapshot"};
        (holds_kubernetes_objects(path, host) ? manifests : others).push_back(path);
    }
    // A manifest is for other machines than this one.
    auto snapshot = manifests.empty() || !others.empty() ? describe(others) : Snapshot{};
    if (!snapshot) return snapshot.error();
    if (manifests.empty()) return check_snapshot(*snapshot);
    const auto judged = judge_manifests(manifests, cluster, host);
    if (!judged) return judged.error();
    snapshot->facts.add_all(judged->snapshot.facts);
    snapshot->warnings.insert(snapshot->warnings.end(), judged->snapshot.warnings.begin(),
                              judged->snapshot.warnings.end());
    Report report = check_snapshot(*snapshot);
    report.notes.insert(report.notes.end(), judged->notes.begin(), judged->notes.end());
    report.withholds_text = true;
    return report;
}

Result<Report> check(MachineOptions options, const std::vector<std::string>& paths, const host::Host& host,
                     const ClusterUse& cluster) {
    options.here = true;
    return check_beside_manifests(
        paths, cluster, host, [&](const auto& others) { return describe_machine(options, others, host); });
}

std::string all_well(const Report& report) {
    const auto& facts = report.facts;
    struct Labelled {
        FactName name;
        const char* label;
    };
    std::vector<std::string> judged;
    for (const auto& [name, label] : std::initializer_list<Labelled>{{"torch.version", "PyTorch "},
                                                                     {"tensorflow.version", "TensorFlow "},
                                                                     {"jax.version", "JAX "},
                                                                     {"gpu.name", ""},
                                                                     {"driver.version", "driver "}}) {
        if (const Fact* fact = facts.best(name)) judged.push_back(label + release_in_words(*fact, facts));
    }
    const auto gpu = ComputeCapability::parse(facts.value("gpu.capability"));
    if (gpu && !facts.has("gpu.name")) judged.push_back(gpu->sm());
    std::string line = report.warnings.empty() ? "No fault found" : "No fault found in what could be read";
    if (!judged.empty()) line += ": " + join(judged, ", ");
    const bool needs_gpu = facts.has("extension.archs") || facts.has("torch.version") ||
                           facts.has("tensorflow.version") || facts.has("jax.version");
    return line + (needs_gpu && !gpu ? ". No GPU was judged; name one with --gpu." : ".");
}

bool has_fault(const Report& report) {
    return std::any_of(report.diagnoses.begin(), report.diagnoses.end(),
                       [](const Diagnosis& fault) { return fault.confidence >= Confidence::likely; });
}

}  // namespace cuwhy::app
