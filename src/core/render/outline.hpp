#pragma once

#include <string>
#include <vector>

#include "model/report.hpp"
#include "render/options.hpp"

// What every format says about a report, and in which order.
namespace cuwhy::render {

// One failure or fault, with the best account of it and the other candidates.
struct Case {
    const Quote* failure = nullptr;
    const Diagnosis* leader = nullptr;
    std::vector<const Diagnosis*> rivals;
    bool separate = false;  // from the report's first failure
};

std::vector<Case> cases_of(const Report& report, Mode mode);

// The failure and the first `limit` other quotes, each once, by document and line.
std::vector<Quote> excerpt_of(const Quote* failure, const std::vector<Quote>& evidence, std::size_t limit);
bool same_page(const Place& a, const Place& b);
bool same_line(const Quote& a, const Quote& b);

// "logs.zip/job.log:47 (rank 3, host n2)"; empty if nothing is known.
std::string describe(const Place& place);
// "train.py, line 12, in main".
std::string describe(const Frame& frame);
// "rank 3" or "ranks 0-2, 4".
std::string describe(const RankGroup& group);
// "rank 2 (odd)".
std::string describe(const StackGroup& group);
std::string describe(const Outlier& outlier);
// Outliers that differ in the same way, as one whose host is a host list.
std::vector<Outlier> folded(const std::vector<Outlier>& outliers);
// "exclude n3; the fault is the machine's"; empty if the decision needs no saying.
std::string describe(const std::optional<Decision>& decision);
// "ok; 8 x H100"
std::string describe(const NodeGroup& group);
// "unchanged", or the change and the cause that it tests.
std::string describe(const Trial& trial);
// Whether it only leads its rivals, with no evidence that settles it.
bool is_guess(const Diagnosis& diagnosis, Mode mode);
// The summary, hedged if it is only the best guess, because a headline is often read alone.
std::string headline_of(const Diagnosis& diagnosis, Mode mode);
// The steps of the reasoning, less any that only repeats the headline or a note of the quotes above it.
std::string argument_of(const Diagnosis& diagnosis, const std::vector<Quote>& shown);
// "blame: machine (memory); operator: reset the GPU", as far as that is known.
std::string describe_blame(const Diagnosis& diagnosis);
// "likely; blame: environment", with a word of caution where the evidence is thin.
std::string describe_grades(const Diagnosis& diagnosis, Mode mode);
// What to say of a report without diagnoses.
std::string verdict_words(const Report& report, const Options& options);
// Whether the report's next check adds nothing to the first diagnosis's confirming one.
bool next_check_repeats(const Report& report);
// The next check, unless it only repeats the confirming one. The second and third lines of its `why`
// may offer a smaller check; that comes as a second item.
std::vector<NextCheck> next_checks_of(const Report& report);

inline constexpr std::string_view kAsynchronousWarning =
    "CUDA reports errors late, so the fault may lie in an earlier GPU call than this one.";

}  // namespace cuwhy::render
