#include "app/consultation.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "conclude/conclude.hpp"
#include "knowledge/questions.hpp"
#include "reason/examine.hpp"
#include "util/text.hpp"

namespace cuwhy::app {
namespace {

constexpr std::size_t kLongestShown = 64;

template <typename Row, typename Name>
std::string_view nearest_to(std::string_view text, std::span<const Row> rows, Name Row::* name) {
    const auto distance = [&](const Row& row) {
        return edit_distance(text.substr(0, kLongestShown), row.*name);
    };
    return (*std::ranges::min_element(rows, {}, distance)).*name;
}

}  // namespace

Result<Consultation> Consultation::open(const std::vector<std::string>& tried,
                                        const std::vector<std::string>& answers, bool has_cuwhy) {
    Consultation consultation;
    consultation.has_cuwhy_ = has_cuwhy;
    for (const auto& name : tried) {
        if (!consultation.tried_.emplace_back(CauseId::find(name)).empty()) continue;
        return Error{fmt::format(
            "--tried: there is no cause '{}'. The nearest is {}; `cuwhy about` lists them all",
            name.substr(0, kLongestShown), nearest_to(name, knowledge::causes(), &knowledge::Cause::name))};
    }
    for (const auto& answer : answers) {
        if (const auto taken = consultation.answer(answer); !taken) return taken.error();
    }
    return consultation;
}

void Consultation::take(Evidence evidence) {
    evidence.facts.add_all(evidence_.facts);
    evidence_ = std::move(evidence);
}

Result<Done> Consultation::answer(std::string_view id_and_value) {
    const auto id = id_and_value.substr(0, id_and_value.find('='));
    const auto value = lower(id_and_value.substr(std::min(id.size() + 1, id_and_value.size())));
    const auto* question = knowledge::find_question(id);
    if (id == id_and_value && question == nullptr)
        return Error{"--answer: give the question's id too, as in works-on-cpu=yes"};
    if (question == nullptr) {
        return Error{fmt::format("--answer: there is no question '{}'. The nearest is {}",
                                 id.substr(0, kLongestShown),
                                 nearest_to(id, knowledge::questions(), &knowledge::Question::id))};
    }
    if (value != "yes" && value != "no" && value != "skip")
        return Error{fmt::format("--answer: give {0}=yes or {0}=no, or {0}=skip if you do not know", id)};
    // The last word counts.
    evidence_.facts = evidence_.facts.where([&](const Fact& fact) { return fact.name != question->fact(); });
    evidence_.facts.add({question->fact(), value, Origin::given});
    return Done{};
}

Report Consultation::report() const {
    const auto without = [&](const std::vector<CauseId>& causes) {
        return conclude::conclude(reason::examine(evidence_, causes),
                                  {.has_cuwhy = has_cuwhy_, .can_answer = true});
    };
    Report report = without({});
    if (tried_.empty()) return report;
    if (report.diagnoses.empty() || report.diagnoses.front().confidence < Confidence::certain)
        return without(tried_);

    // A fix that failed does not refute what the input proves.
    const auto certain = report.diagnoses.front().cause;
    auto doubtful = tried_;
    const bool was_tried = std::erase(doubtful, certain) > 0;
    if (!doubtful.empty()) report = without(doubtful);
    if (was_tried)
        report.notes.push_back(
            fmt::format("{0} stays although its fix was tried, since the input shows it; `cuwhy about {0}` "
                        "has its other fixes",
                        certain.view()));
    return report;
}

}  // namespace cuwhy::app
