#include "render/outline.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "util/dlls.hpp"
#include "util/host_list.hpp"
#include "util/text.hpp"

namespace cuwhy::render {

bool same_page(const Place& a, const Place& b) {
    return a.same_document(b) && a.cell == b.cell;
}

bool is_guess(const Diagnosis& diagnosis, Mode mode) {
    return diagnosis.confidence == Confidence::possible && mode == Mode::rivals;
}

bool same_line(const Quote& a, const Quote& b) {
    return same_page(a.place, b.place) && a.place.line == b.place.line && trim(a.text) == trim(b.text) &&
           (a.place.line != 0 || a.place.host == b.place.host);
}

std::vector<Case> cases_of(const Report& report, Mode mode) {
    std::vector<Case> cases;
    for (const auto& diagnosis : report.diagnoses) {
        const Quote* own = diagnosis.failure ? &*diagnosis.failure : nullptr;
        if (mode == Mode::independent) {
            cases.push_back({own, &diagnosis});
            continue;
        }
        const auto shared = std::find_if(cases.begin(), cases.end(), [&](const Case& known) {
            return own == nullptr ? !known.separate : known.separate && same_line(*known.failure, *own);
        });
        if (shared != cases.end()) {
            shared->rivals.push_back(&diagnosis);
        } else {
            const Quote* first = report.failure ? &*report.failure : nullptr;
            cases.push_back({own != nullptr ? own : first, &diagnosis, {}, own != nullptr});
        }
    }
    return cases;
}

std::vector<Quote> excerpt_of(const Quote* failure, const std::vector<Quote>& evidence, std::size_t limit) {
    std::vector<Quote> quotes;
    if (failure != nullptr) quotes.push_back(*failure);
    for (const auto& quote : evidence) {
        const auto seen = std::find_if(quotes.begin(), quotes.end(),
                                       [&](const Quote& other) { return same_line(other, quote); });
        if (seen != quotes.end() && !quote.text.empty()) {
            if (!contains(seen->note, quote.note))
                seen->note += (seen->note.empty() ? "" : "; ") + quote.note;
        } else if (limit > 0 && !(quote.text.empty() && quote.note.empty())) {
            quotes.push_back(quote);
            --limit;
        }
    }
    for (auto rest = quotes.begin(); rest != quotes.end();) {
        const Place page = rest->place;
        const auto end = std::stable_partition(rest, quotes.end(),
                                               [&](const Quote& q) { return same_page(q.place, page); });
        std::stable_sort(rest, end,
                         [](const Quote& a, const Quote& b) { return a.place.line < b.place.line; });
        rest = end;
    }
    return quotes;
}

std::string describe(const Place& place) {
    std::string where = place.source == "-" ? "<stdin>" : place.source;
    if (!place.member.empty()) where += (where.empty() ? "" : "/") + place.member;
    if (place.cell > 0) where += fmt::format("{}cell {}", where.empty() ? "" : ", ", place.cell);
    if (place.line > 0) {
        where += fmt::format("{}{}", where.empty() ? "line " : place.cell > 0 ? ", line " : ":", place.line);
    }
    std::vector<std::string> scope;
    if (!place.pod.empty() && !contains(place.source, "pod/" + place.pod))
        scope.push_back("pod " + place.pod);
    if (place.rank) scope.push_back(fmt::format("rank {}", *place.rank));
    if (!place.host.empty()) scope.push_back((place.pod.empty() ? "host " : "node ") + place.host);
    if (place.gpu) scope.push_back(fmt::format("GPU {}", *place.gpu));
    if (scope.empty()) return where;
    return where.empty() ? join(scope, ", ") : fmt::format("{} ({})", where, join(scope, ", "));
}

std::string describe(const Frame& frame) {
    std::string where = frame.file;
    if (frame.line > 0) where += fmt::format(", line {}", frame.line);
    if (!frame.function.empty()) where += ", in " + frame.function;
    return where;
}

std::string describe(const RankGroup& group) {
    return name_ranks(group.ranks);
}

std::string describe(const StackGroup& group) {
    return group.odd ? group.who + " (odd)" : group.who;
}

std::string describe(const Outlier& outlier) {
    const auto or_absent = [](const std::string& value) { return value.empty() ? "absent" : value; };
    return fmt::format("{} is {}; elsewhere it is {}", outlier.fact, or_absent(outlier.value),
                       or_absent(outlier.usual));
}

std::vector<Outlier> folded(const std::vector<Outlier>& outliers) {
    std::map<std::tuple<std::string, std::string, std::string>, std::vector<std::string>> hosts;
    for (const auto& one : outliers) hosts[{one.fact, one.value, one.usual}].push_back(one.host);
    std::vector<Outlier> alike;
    for (const auto& one : outliers) {
        auto its_hosts = std::exchange(hosts[{one.fact, one.value, one.usual}], {});
        if (!its_hosts.empty())
            alike.push_back({fold_hosts(std::move(its_hosts)), one.fact, one.value, one.usual});
    }
    return alike;
}

std::string describe(const std::optional<Decision>& decision) {
    constexpr std::array kWords{"fix the program", "fix the environment", "retry", "exclude "};
    if (!decision || decision->why.empty()) return {};
    std::string words = kWords.at(static_cast<std::size_t>(decision->action));
    if (decision->action == Action::exclude_node)
        words += decision->nodes.empty() ? "the node" : fold_hosts(decision->nodes);
    return words + "; " + decision->why;
}

std::string describe(const NodeGroup& group) {
    return group.detail.empty() ? group.status : group.status + "; " + group.detail;
}

std::string describe(const Trial& trial) {
    const std::string change = trial.change.empty() ? "unchanged" : trial.change;
    return trial.cause.empty() ? change : fmt::format("{} (for {})", change, trial.cause);
}

std::string headline_of(const Diagnosis& diagnosis, Mode mode) {
    return (is_guess(diagnosis, mode) ? "possibly, " : "") + diagnosis.summary;
}

std::string argument_of(const Diagnosis& diagnosis, const std::vector<Quote>& shown) {
    std::vector<std::string> steps = diagnosis.reasoning;
    // The confidence says as much as the message's odds would.
    if (diagnosis.by_prior_alone && !steps.empty()) steps.erase(steps.begin());
    const auto repeats = [&](std::string_view step) {
        return lower(step) == lower(diagnosis.summary) + "." ||
               std::ranges::any_of(shown, [&](const Quote& quote) {
                   return contains(lower(replace_all(quote.note, ";", ".")) + ".", lower(step));
               });
    };
    std::erase_if(steps, repeats);
    return join(steps, " ");
}

std::string describe_blame(const Diagnosis& diagnosis) {
    constexpr std::array kTasks{"", "nothing to do", "reset the GPU", "reboot", "call for service"};
    const auto component = name_of(diagnosis.care.component);
    const std::string task = kTasks.at(static_cast<std::size_t>(diagnosis.care.operator_action));
    return fmt::format("blame: {}{}{}", name_of(diagnosis.blame),
                       component.empty() ? "" : fmt::format(" ({})", component),
                       task.empty() ? "" : "; operator: " + task);
}

std::string describe_grades(const Diagnosis& diagnosis, Mode mode) {
    return fmt::format("{}{}; {}", name_of(diagnosis.confidence),
                       is_guess(diagnosis, mode) ? " (the evidence does not settle it)" : "",
                       describe_blame(diagnosis)) +
           (diagnosis.hosts.empty() ? "" : "; on " + fold_hosts(diagnosis.hosts));
}

std::string verdict_words(const Report& report, const Options& options) {
    if (report.verdict == Verdict::unknown)
        return "this is a GPU failure, but cuwhy knows no cause that fits it";
    if (!options.all_well.empty()) return options.all_well;
    if (report.gives_no_reason) return "nothing ties this failure to the GPU";
    // A missing file or a refused connection is what it seems, wherever it is raised.
    const bool is_plain = report.decision && report.decision->action != Action::fix_program;
    if ((report.may_concern_gpu && !is_plain) ||
        (report.failure && tells_of_a_refused_dll(report.failure->text)))
        return "cuwhy knows no GPU cause for this failure";
    if (report.failure) return "this failure is not about the GPU";
    if (!report.outliers.empty()) return "no fault found, though some nodes differ";
    if (!report.stacks.empty()) return "the stacks show no GPU failure";
    if (!report.memory.empty()) return "the snapshot shows no failed allocation";
    const std::string words = options.mode == Mode::rivals ? "no GPU failure found" : "no fault found";
    return report.warnings.empty() ? words : words + " in what could be read";
}

bool next_check_repeats(const Report& report) {
    return report.next_check && next_checks_of(report).empty();
}

std::vector<NextCheck> next_checks_of(const Report& report) {
    if (!report.next_check) return {};
    std::vector<NextCheck> checks{*report.next_check};
    if (const auto lines = split(report.next_check->why, '\n'); lines.size() == 3) {
        checks.front().why = lines[0];
        // A question takes the smaller check's place.
        if (!report.question)
            checks.push_back(
                {std::string(lines[2]), std::string(lines[1].substr(0, lines[1].find_last_not_of(':') + 1))});
    }
    if (report.question) {
        std::erase_if(checks,
                      [&](const NextCheck& check) { return check.command == report.question->command; });
    } else if (!report.diagnoses.empty() && report.diagnoses.front().confirm) {
        const auto& shown = report.diagnoses.front().confirm->command;
        std::erase_if(checks, [&](const NextCheck& check) { return check.command == shown; });
    }
    return checks;
}

}  // namespace cuwhy::render
