#include "read/saved/wrapping.hpp"

#include <algorithm>
#include <iterator>
#include <set>
#include <span>

#include "read/literal_scanner.hpp"
#include "read/messages.hpp"
#include "read/prefixes.hpp"
#include "read/rule_matcher.hpp"
#include "read/speech/post_marks.hpp"
#include "read/traceback.hpp"
#include "util/count_bytes.hpp"
#include "util/pattern.hpp"
#include "util/text.hpp"

namespace cuwhy::read {
namespace {

constexpr std::size_t kNarrowestMargin = 40;
constexpr std::size_t kWidestMargin = 250;
constexpr std::size_t kTerminalWidth = 80;
constexpr std::size_t kNarrowestMailMargin = 62;  // the longest line may end well before it
// Mail's, and those of terminals as they open.
constexpr std::size_t kUsualMargins[] = {72, 76, 78, 79, 80, 100, 119, 120, 132};

// The place between two lines, seen as if the second went on from the first.
struct Seam {
    bool is_full = false;         // the first reaches the margin
    bool word_overflows = false;  // the second's first word would have passed it
    bool splits_a_word = false;   // of a known message
    bool splits_a_phrase = false;
    bool splits_a_match = false;  // of any rule
};

std::string_view first_word(std::string_view line) {
    line = trim(line);
    return line.substr(0, line.find(' '));
}

// Without the marks of a quotation that both lines bear.
std::string_view continuation(std::string_view line, std::string_view next) {
    const auto marks = line.substr(0, line.starts_with('>') ? line.find_first_not_of("> ") : 0);
    return next.starts_with(marks) ? next.substr(marks.size()) : next;
}

bool starts_afresh(std::string_view line, std::string_view next) {
    const auto said = trim(next);
    const auto is_drawn = [](std::string_view text) {
        return text.empty() || text.starts_with('|') || text.starts_with("+-") || text.starts_with("```") ||
               (text.size() > 8 && text.substr(0, 8) == std::string(8, text[0]));
    };
    const auto mark = post_mark_of(trim(line));
    const bool fills_its_line = mark && mark->kind != PostMark::Kind::inline_name;
    // Many ranks' dumps repeat their longest frame, which is no margin.
    static const Pattern py_spy_frame(R"(\S \(\S+\.py:\d+\)$)");
    if (line.ends_with(')') && py_spy_frame.found_in(line)) return true;
    return is_drawn(trim(line)) || is_drawn(said) || first_word(line) == first_word(next) ||
           said.starts_with("File \"") || said.starts_with("Traceback (") || find_exception(said) == 0 ||
           unwrap(said).body.size() != said.size() || post_mark_of(said) || fills_its_line;
}

struct RulesMet {
    std::set<std::string> signatures;
    std::set<std::string> others;

    void add(std::string_view text) {
        RuleMatcher rules;
        rules.load(text);
        for (const auto& hit : rules.signatures(false)) {
            if (!is_loose(hit) && !is_hearsay(*hit.signature, text))
                signatures.insert(hit.signature->id.str());
        }
        for (const bool for_prose : {false, true}) {
            for (const auto& fact : rules.facts(for_prose)) others.insert(fact.name.str() + "=" + fact.value);
        }
        for (const auto medium : {knowledge::Medium::any, knowledge::Medium::prose}) {
            for (const auto* cue : rules.cues(medium)) others.insert(cue->name.str());
        }
    }
};

bool hides_a_match(std::string_view line, std::string_view gap, std::string_view next) {
    RulesMet apart;
    apart.add(line);
    apart.add(next);
    RulesMet together;
    together.add(std::string(line).append(gap).append(next));
    return together.signatures != apart.signatures ||
           !std::includes(apart.others.begin(), apart.others.end(), together.others.begin(),
                          together.others.end());
}

bool hides_a_literal(std::string_view line, std::string_view gap, std::string_view next) {
    std::vector<LiteralHit> hits;
    const auto count_in = [&](std::string_view text) {
        scan_literals(Literals::rare, text, hits);
        return hits.size();
    };
    const std::string start = std::string(line).append(gap);
    return count_in(start + std::string(next)) > count_in(start) + count_in(std::string(gap).append(next));
}

bool is_usual(std::size_t margin) {
    return std::count(std::begin(kUsualMargins), std::end(kUsualMargins), margin) > 0;
}

Seam seam_between(std::string_view line, std::string_view next, std::size_t margin) {
    const auto width = columns_of(line);
    next = continuation(line, next);
    Seam seam{width == margin, !next.starts_with(' ') && width + 1 + columns_of(first_word(next)) > margin};
    if (!(seam.is_full || seam.word_overflows) || starts_afresh(line, next)) return {};
    // Only a terminal breaks a line inside a run of spaces.
    if (next.starts_with("  ") && !is_usual(margin)) return seam;
    seam.splits_a_word = seam.is_full && hides_a_literal(line, "", next);
    seam.splits_a_phrase = seam.word_overflows && hides_a_literal(trim(line), " ", next);
    const bool is_mails_margin = margin >= kNarrowestMailMargin && margin <= kTerminalWidth;
    if (is_mails_margin || is_usual(margin))
        seam.splits_a_match = hides_a_match(line, seam.is_full && margin >= kTerminalWidth ? "" : " ", next);
    seam.splits_a_match |= seam.is_full && margin >= kTerminalWidth && is_usual(margin) &&
                           find_exception(unwrap(line).body) == 0;
    // Mail moves a long path down whole.
    seam.splits_a_match |=
        is_mails_margin && is_letter(line.back()) && next.starts_with('/') && !contains(next, " ");
    return seam;
}

using Lines = std::span<const SavedLine>;

// The widest line, and the widest of several words: mail leaves a word whole that passes its margin.
std::vector<std::size_t> margins_of(Lines lines, Wrapping known) {
    std::size_t widest = 0;
    std::size_t widest_of_words = 0;
    for (const auto& [number, text] : lines) {
        if (contains(text, "\r") || widest_of_words > kWidestMargin) return {};
        const auto width = columns_of(text);
        widest = std::max(widest, width);
        if (contains(trim(text), " ")) widest_of_words = std::max(widest_of_words, width);
    }
    std::vector<std::size_t> margins{widest_of_words};
    if (widest > widest_of_words && (known != Wrapping::unknown || is_usual(widest)))
        margins.insert(margins.begin(), widest);
    std::erase_if(margins, [](auto margin) { return margin < kNarrowestMargin || margin > kWidestMargin; });
    return margins;
}

// Every text has a longest line, so a margin needs more to show it.
Wrapping wrapping_shown_by(const std::vector<Seam>& seams, std::size_t margin) {
    const auto count = [&](bool Seam::* trait) {
        return std::count_if(seams.begin(), seams.end(), [&](const Seam& seam) { return seam.*trait; });
    };
    const auto full = count(&Seam::is_full);
    const auto ragged = std::count_if(seams.begin(), seams.end(),
                                      [](const Seam& seam) { return seam.word_overflows && !seam.is_full; });
    const bool splits_a_match = count(&Seam::splits_a_match) > 0;
    const int enough = !is_usual(margin) ? 3 : splits_a_match && margin >= kTerminalWidth ? 1 : 2;
    if (count(&Seam::splits_a_word) > 0) return Wrapping::at_a_column;
    if (count(&Seam::splits_a_phrase) > 0) return Wrapping::at_words;
    if (full >= enough && full > ragged && margin >= kTerminalWidth) return Wrapping::at_a_column;
    return splits_a_match || (is_usual(margin) && ragged > 2) ? Wrapping::at_words : Wrapping::unknown;
}

// Returns whether the lines were wrapped there.
bool join_at(std::size_t margin, Lines lines, Wrapping known, SavedLines& joined) {
    std::vector<Seam> seams;
    for (std::size_t at = 0; at + 1 < lines.size(); ++at)
        seams.push_back(seam_between(lines[at].text, lines[at + 1].text, margin));
    const auto wrapping = known == Wrapping::unknown ? wrapping_shown_by(seams, margin) : known;
    // A margin that only a lone word reaches is a terminal's, or none.
    const auto reaches_it = [&](const SavedLine& line) {
        return columns_of(line.text) == margin && contains(trim(line.text), " ");
    };
    if (wrapping == Wrapping::unknown || (known == Wrapping::unknown && wrapping == Wrapping::at_words &&
                                          std::none_of(lines.begin(), lines.end(), reaches_it)))
        return false;

    joined.push_back(lines.front());
    for (std::size_t at = 0; at < seams.size(); ++at) {
        const Seam& seam = seams[at];
        const std::string_view line = lines[at].text;
        const auto next = continuation(line, lines[at + 1].text);
        // Even a terminal drops a space that falls into its last column.
        const bool lost_a_space =
            seam.word_overflows && (wrapping == Wrapping::at_words || columns_of(line) + 1 == margin);
        const bool is_cut =
            wrapping == Wrapping::at_a_column || !contains(trim(line), " ") || !seam.word_overflows;
        const bool left_its_space = known == Wrapping::at_words && line.ends_with(' ') &&
                                    columns_of(line) + columns_of(first_word(next)) >= margin;
        if (left_its_space || (seam.is_full && is_cut && !seam.splits_a_phrase)) {
            joined.back().text += next;
        } else if (lost_a_space || seam.splits_a_phrase) {
            joined.back().text.append(line.ends_with(' ') ? "" : " ").append(next);
        } else {
            joined.push_back(lines[at + 1]);
        }
    }
    return true;
}

bool join_if_wrapped(Lines lines, Wrapping known, SavedLines& joined) {
    const auto margins = margins_of(lines, known);
    return std::any_of(margins.begin(), margins.end(),
                       [&](std::size_t margin) { return join_at(margin, lines, known, joined); });
}

}  // namespace

std::size_t columns_of(std::string_view text) {
    return count_bytes(text, [](unsigned char byte) { return (byte & 0xC0) != 0x80; });
}

SavedLines unwrapped(SavedLines lines, Wrapping known) {
    SavedLines joined;
    if (join_if_wrapped(lines, known, joined)) return joined;
    // People type long lines of their own around what they copy from a terminal.
    const auto ends_a_block = [](const SavedLine& line) {
        return trim(line.text).empty() || line.text.starts_with("```");
    };
    for (auto start = lines.begin(); start != lines.end();) {
        const auto end = std::find_if(start + 1, lines.end(), ends_a_block);
        const bool is_part = end - start > 1 && end - start < std::ssize(lines);
        if (!is_part || !join_if_wrapped({start, end}, Wrapping::unknown, joined))
            std::move(start, end, std::back_inserter(joined));
        start = end;
    }
    return joined;
}

}  // namespace cuwhy::read
