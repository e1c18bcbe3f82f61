#include "reason/timeline.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "names/cues.hpp"
#include "reason/priors.hpp"

namespace cuwhy::reason {
namespace {

using knowledge::Role;
using Signs = std::vector<Sign>;

constexpr std::uint64_t kProgressThatShowsRecovery = 3;
constexpr std::uint64_t kMostProgressInAPost = 12;
constexpr std::uint64_t kMostLinesOfAPost = 150;
constexpr std::size_t kMostFailures = 12;
constexpr double kEchoWeight = 0.004;
constexpr double kLaterLineDecay = 0.75;

bool is_gpu_error(const Sign& sign) {
    return sign.signature != nullptr && sign.signature->role == Role::failure;
}

bool has_cue(const Evidence& evidence, CueId name, int post) {
    return std::any_of(evidence.cues.begin(), evidence.cues.end(),
                       [&](const Cue& cue) { return cue.name == name && cue.place.post == post; });
}

std::string describe(const Symptom& symptom) {
    return fmt::format("line {} ({})", symptom.place.line, symptom.text.substr(0, 100));
}

// Progress that another rank prints while it waits for the failed one is no recovery.
bool recovered(const Sign& sign, const Signs& all) {
    const Symptom& symptom = *sign.symptom;
    if (symptom.progress_after < kProgressThatShowsRecovery) return false;
    const bool died = !symptom.frames.empty() && symptom.place.rank.has_value();
    const auto is_later_echo = [&](const Sign& other) {
        return other.signature != nullptr && other.signature->role == Role::echo &&
               other.symptom->progress_after < kProgressThatShowsRecovery;
    };
    return !(died && symptom.progress_after < 200 && std::any_of(all.begin(), all.end(), is_later_echo));
}

void drop_outlived_errors(Signs& signs, const Evidence& evidence, std::vector<std::string>& notes) {
    std::map<std::string, int> last_attempt;
    for (const auto& sign : signs) {
        auto& attempt = last_attempt[sign.symptom->place.source + sign.symptom->place.member];
        attempt = std::max(attempt, sign.symptom->place.attempt);
    }
    const Signs all = signs;
    std::erase_if(signs, [&](const Sign& sign) {
        const Place& place = sign.symptom->place;
        const bool superseded = place.attempt < last_attempt[place.source + place.member];
        const bool is_error =
            sign.signature == nullptr || is_gpu_error(sign) || sign.signature->role == Role::echo;
        // The kernel's log keeps a hardware fault even if some job goes on.
        const bool lasts = sign.signature != nullptr && sign.signature->stage == knowledge::Stage::system &&
                           !sign.signature->generic;
        // A job whose CUDA did not start goes on too, but on the CPU.
        const bool fell_back = is_gpu_error(sign) && sign.signature->falls_back &&
                               sign.symptom->frames.empty() && !has_cue(evidence, "gpu-in-use", place.post);
        if (!superseded && (!is_error || lasts || fell_back || !recovered(sign, all))) return false;
        if (is_gpu_error(sign) && notes.size() < 2) {
            notes.push_back((superseded ? "an earlier run failed at " : "the job went on after ") +
                            describe(*sign.symptom));
        }
        return true;
    });
}

// With no GPU error, a warning is the failure only if nothing says that it was harmless.
bool warning_stands(const Sign& warning, const Signs& signs, const Evidence& evidence) {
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
    if (has_cue(evidence, "job-works", symptom.place.post) &&
        warning.signature->stage != knowledge::Stage::init)
        return false;
    const auto ends_otherwise = [&](const Sign& other) {
        return other.signature == nullptr && other.symptom > warning.symptom;
    };
    const bool about_unused_framework =
        warning.signature->on_import &&
        (evidence.facts.holds("framework=torch") || evidence.facts.holds("framework=jax"));
    if (std::any_of(signs.begin(), signs.end(), ends_otherwise) || about_unused_framework) return false;
    if (has_cue(evidence, "gpu-in-use", symptom.place.post) && !warning.signature->despite_gpu) return false;
    return symptom.progress_after < kProgressThatShowsRecovery || warning.signature->falls_back;
}

// Other ranks time out and launchers give up whatever it was that ended one rank.
bool follows_from_any_error(const knowledge::Signature& echo) {
    return echo.stage == knowledge::Stage::collective || echo.stage == knowledge::Stage::system ||
           echo.generic;
}

void weigh_signs(Signs& signs, const Evidence& evidence) {
    const bool has_error = std::any_of(signs.begin(), signs.end(), is_gpu_error);
    const bool has_other_error =
        std::any_of(signs.begin(), signs.end(), [](const Sign& sign) { return sign.signature == nullptr; });
    double decay = 1;
    const Symptom* previous = nullptr;
    std::map<const knowledge::Signature*, int> seen;
    for (auto& sign : signs) {
        if (sign.signature == nullptr || seen[sign.signature]++ > 0) continue;
        const Role role = sign.signature->role;
        const bool counts = role == Role::failure ||
                            (role == Role::warning && !has_error && warning_stands(sign, signs, evidence)) ||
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

std::optional<Failure> failure_of(Signs signs, const Evidence& evidence) {
    weigh_signs(signs, evidence);
    std::erase_if(signs, [](const Sign& sign) { return sign.signature == nullptr; });
    const auto root = std::max_element(signs.begin(), signs.end(),
                                       [](const Sign& a, const Sign& b) { return a.weight < b.weight; });
    if (root == signs.end() || root->weight == 0) return std::nullopt;
    Failure failure{signs, *root, root->symptom};
    const auto first_error = std::find_if(signs.begin(), signs.end(), is_gpu_error);
    if (first_error != signs.end() && !is_gpu_error(*root)) failure.shown = first_error->symptom;
    return failure;
}

// Files without ranks, and a notebook's cells, may have nothing to do with one another.
std::vector<Signs> split_unrelated(const Signs& signs) {
    std::vector<Signs> groups{{}};
    std::map<std::tuple<std::string, std::string, int>, std::size_t> group_of_document;
    std::map<std::string_view, std::size_t> group_of_cause;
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

Timeline find_failures(const Evidence& evidence) {
    std::map<int, Signs> by_post;
    for (const auto& symptom : evidence.symptoms) {
        const auto* signature = knowledge::find_signature(symptom.signature);
        const bool out_of_context = signature != nullptr && signature->generic &&
                                    !has_cue(evidence, "mentions-gpu", symptom.place.post) &&
                                    !evidence.facts.has("gpu.name");
        if (!out_of_context) by_post[symptom.place.post].push_back({&symptom, signature});
    }
    Timeline timeline;
    for (auto& [post, signs] : by_post) {
        drop_outlived_errors(signs, evidence, timeline.notes);
        for (auto& group : split_unrelated(signs)) {
            auto failure = failure_of(std::move(group), evidence);
            if (failure && timeline.failures.size() < kMostFailures)
                timeline.failures.push_back(std::move(*failure));
        }
        const auto other = std::find_if(signs.begin(), signs.end(),
                                        [](const Sign& sign) { return sign.signature == nullptr; });
        if (timeline.failures.empty() && other != signs.end() && timeline.notes.size() < 4) {
            timeline.notes.push_back("the error at " + describe(*other->symptom) +
                                     " does not concern the GPU");
        }
    }
    return timeline;
}

}  // namespace cuwhy::reason
