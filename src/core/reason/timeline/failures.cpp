#include "reason/timeline/failures.hpp"

#include <algorithm>
#include <map>

#include "reason/priors.hpp"
#include "setup/culprit.hpp"

namespace cuwhy::reason {
namespace {

using knowledge::Role;
using Signs = std::vector<Sign>;

constexpr std::uint64_t kMostProgressInAPost = 12;
constexpr std::uint64_t kMostLinesOfAPost = 150;
constexpr double kEchoWeight = 0.004;
constexpr double kLaterLineDecay = 0.75;

bool is_gpu_error(const Sign& sign) {
    return sign.signature != nullptr && sign.signature->role == Role::failure;
}

// With no GPU error, a warning is the failure only if nothing says that it was harmless.
bool warning_stands(const Sign& warning, const Signs& signs, const Evidence& evidence,
                    const Remarks& remarks) {
    const Symptom& symptom = *warning.symptom;
    if (warning.signature->in_prose) {
        // In a job's log, lines that read like complaints are the program's own chatter.
        const bool in_a_log = symptom.progress_after + symptom.progress_before > kMostProgressInAPost ||
                              (symptom.place.post == 0 && symptom.place.line > kMostLinesOfAPost);
        return !in_a_log && std::none_of(signs.begin(), signs.end(),
                                         [](const Sign& sign) { return sign.signature == nullptr; });
    }
    const auto dismisses_it = [&](const Cue& cue) {
        return cue.name == "said-to-be-ignorable" && cue.place.same_document(symptom.place) &&
               cue.place.line == symptom.last_line + 1;
    };
    const bool complains = std::any_of(signs.begin(), signs.end(), [](const Sign& sign) {
        return sign.signature != nullptr && sign.signature->in_prose;
    });
    const bool wants_a_gpu =
        complains || evidence.facts.has("gpu.name") || evidence.facts.has("toolkit.version");
    if (!wants_a_gpu && std::any_of(evidence.cues.begin(), evidence.cues.end(), dismisses_it)) return false;
    if (remarks.has("job-works", symptom) && warning.signature->stage != knowledge::Stage::init) return false;
    const auto ends_otherwise = [&](const Sign& other) {
        return other.signature == nullptr && other.symptom > warning.symptom;
    };
    const auto loaded = loaded_frameworks(evidence.facts);
    const bool about_unused_framework =
        warning.signature->on_import && !loaded.empty() && loaded.front() != warning.signature->printed_by;
    if (std::any_of(signs.begin(), signs.end(), ends_otherwise) || about_unused_framework) return false;
    if (remarks.has("gpu-in-use", symptom) && !warning.signature->despite_gpu) return false;
    return warning.fate != Fate::outlived;
}

// Other ranks time out and launchers give up whatever it was that ended one rank.
bool follows_from_any_error(const knowledge::Signature& echo) {
    return echo.stage == knowledge::Stage::collective || echo.stage == knowledge::Stage::system ||
           echo.generic;
}

void weigh_signs(Signs& signs, const Evidence& evidence, const Remarks& remarks) {
    const bool has_error = std::any_of(signs.begin(), signs.end(), is_gpu_error);
    const bool has_other_error =
        std::any_of(signs.begin(), signs.end(), [](const Sign& sign) { return sign.signature == nullptr; });
    double decay = 1;
    const Symptom* previous = nullptr;
    std::map<const knowledge::Signature*, int> seen;
    for (auto& sign : signs) {
        if (sign.signature == nullptr || seen[sign.signature]++ > 0) continue;
        const Role role = sign.signature->role;
        const bool counts =
            role == Role::failure ||
            (role == Role::warning && !has_error && warning_stands(sign, signs, evidence, remarks)) ||
            (role == Role::echo &&
             (has_error || !has_other_error || !follows_from_any_error(*sign.signature)));
        if (!counts) continue;
        if (previous != nullptr && previous->place.line != sign.symptom->place.line)
            decay = std::max(0.3, decay * kLaterLineDecay);
        previous = sign.symptom;
        sign.weight = decay * specificity(*sign.signature) * (role == Role::echo ? kEchoWeight : 1);
        if (sign.signature->in_prose && sign.signature->causes.empty())
            sign.weight *= kEchoWeight * kEchoWeight;
    }
}

std::optional<Failure> failure_of(Signs signs, const Evidence& evidence, const Remarks& remarks) {
    weigh_signs(signs, evidence, remarks);
    std::set<const knowledge::Signature*> seen{nullptr};
    std::erase_if(signs, [&](const Sign& sign) {
        return !seen.insert(sign.signature).second &&
               (sign.signature == nullptr || sign.symptom->frames.empty());
    });
    const auto root = std::max_element(signs.begin(), signs.end(),
                                       [](const Sign& a, const Sign& b) { return a.weight < b.weight; });
    if (root == signs.end() || root->weight == 0) return std::nullopt;
    Failure failure{signs, *root, root->symptom};
    const auto first_error = std::find_if(signs.begin(), signs.end(), is_gpu_error);
    if (first_error != signs.end() && !is_gpu_error(*root)) failure.shown = first_error->symptom;
    return failure;
}

// Rules divide a long log as they do a thread, so what reads like a complaint far down is no further failure.
bool is_later_chatter(const Failure& failure, const std::vector<Failure>& earlier) {
    const auto is_complaint = [](const Failure& one) { return one.root.signature->in_prose; };
    return is_complaint(failure) && failure.root.symptom->place.line > kMostLinesOfAPost &&
           !std::all_of(earlier.begin(), earlier.end(), is_complaint);
}

// Files without ranks, and a notebook's cells, may have nothing to do with one another.
std::vector<Signs> split_unrelated(const Signs& signs) {
    std::vector<Signs> groups{{}};
    std::map<std::tuple<std::string, std::string, int>, std::size_t> group_of_document;
    std::map<CauseId, std::size_t> group_of_cause;
    const auto document_of = [](const Sign& sign) {
        const Place& place = sign.symptom->place;
        return std::tuple(place.source, place.member, place.cell);
    };
    for (const auto& sign : signs) {
        const bool decisive = is_gpu_error(sign) && specificity(*sign.signature) > 0.3;
        if (!decisive || sign.symptom->place.rank || group_of_document.contains(document_of(sign))) continue;
        const auto group =
            group_of_cause.emplace(leading_cause(*sign.signature), group_of_cause.size()).first->second;
        group_of_document[document_of(sign)] = group;
        groups.resize(group_of_cause.size());
    }
    for (const auto& sign : signs) {
        const auto group = group_of_document.find(document_of(sign));
        groups[group == group_of_document.end() ? 0 : group->second].push_back(sign);
    }
    return groups;
}

}  // namespace

Failures group_failures(const std::vector<Reading>& readings, const Evidence& evidence,
                        const Remarks& remarks) {
    const bool names_a_gpu = evidence.facts.has("gpu.name");
    std::map<int, Signs> by_post;
    for (const auto& reading : readings) {
        const bool out_of_context = reading.signature != nullptr && reading.signature->generic &&
                                    !names_a_gpu && !remarks.has("mentions-gpu", *reading.symptom);
        if (!out_of_context) by_post[reading.symptom->place.post].push_back({reading});
    }
    Failures failures;
    for (const auto& [post, signs] : by_post) {
        for (auto& group : split_unrelated(signs)) {
            auto failure = failure_of(std::move(group), evidence, remarks);
            if (failure && !is_later_chatter(*failure, failures.all))
                failures.all.push_back(std::move(*failure));
        }
        const auto other = std::find_if(signs.begin(), signs.end(),
                                        [](const Sign& sign) { return sign.signature == nullptr; });
        if (failures.all.empty() && failures.other_error == nullptr && other != signs.end())
            failures.other_error = other->symptom;
    }
    return failures;
}

}  // namespace cuwhy::reason
