#include "read/saved/restore.hpp"

#include <algorithm>
#include <utility>

#include "read/saved/wrapping.hpp"
#include "util/pattern.hpp"
#include "util/text.hpp"

namespace cuwhy::read {
namespace {

constexpr std::string_view kPaneBorder = "\xE2\x94\x82";

std::size_t end_of_number(std::string_view line) {
    return std::min(line.size(), line.find_first_not_of("0123456789", line.find_first_not_of(' ')));
}

// A string copied from JSON or from Python's repr.
std::string unescaped(std::string_view text) {
    std::string plain;
    for (std::size_t at = 0; at < text.size(); ++at) {
        const auto code = text[at] == '\\' && at + 1 < text.size()
                              ? std::string_view("nrt\"'\\").find(text[at + 1])
                              : std::string_view::npos;
        plain += code == std::string_view::npos ? text[at] : "\r\r\t\"'\\"[code];
        at += code == std::string_view::npos ? 0 : 1;
    }
    return plain;
}

// In a Windows path a backslash stands before any letter, and in a program's source beside real line breaks.
bool has_escaped_breaks(std::string_view line, bool is_alone) {
    static const Pattern path(R"((?:^|[^\\])\\[^nrtux\\"'/0])");
    if (!contains(line, "\\n")) return false;
    return contains(line, "recent call last):\\n") || (is_alone && !path.found_in(line));
}

// Before its first line of errors PowerShell puts the command's name, and after it where that stood.
void drop_powershell_remarks(SavedLines& lines) {
    static const Pattern position(R"(^At (?:line|\S+\.ps1):\d+ char:\d+)");
    static const Pattern command(R"(^[\w.-]+ : )");
    SavedLines kept;
    bool in_remark = false;
    for (auto& line : lines) {
        if (position.found_in(line.text)) {
            in_remark = true;
            constexpr std::ptrdiff_t kMostLinesBack = 20;
            const auto farthest = kept.rbegin() + std::min(std::ssize(kept), kMostLinesBack);
            const auto named = std::find_if(kept.rbegin(), farthest,
                                            [](const SavedLine& one) { return command.found_in(one.text); });
            if (named != farthest) named->text.erase(0, named->text.find(" : ") + 3);
        }
        const bool ends_remark = in_remark && contains(line.text, "FullyQualifiedErrorId");
        if (!in_remark) kept.push_back(std::move(line));
        in_remark &= !ends_remark;
    }
    lines = std::move(kept);
}

// `>>> torch.cuda.is_available()` and the `False` below it are one statement.
void join_answers(SavedLines& lines) {
    static const Pattern question(
        R"(^(?:>>> |In \[\d+\]: |.*\bpython\S* -c ).*(?:is_available|__version__))");
    static const Pattern answer(R"(^(?:Out\[\d+\]: )?(?:'?\d[\w.+]*'? ?)?(?:True|False)?$)");
    for (std::size_t at = 1; at < lines.size(); ++at) {
        std::string& asked = lines[at - 1].text;
        std::string& said = lines[at].text;
        const bool may_ask = contains(asked, "is_available") || contains(asked, "__version__");
        if (may_ask && !said.empty() && question.found_in(asked) && answer.found_in(said))
            asked.append(" ").append(std::exchange(said, {}));
    }
}

// A split terminal draws its border in one column of every line. A box's side stands in the first.
std::vector<SavedLines> panes_of(SavedLines lines) {
    constexpr std::size_t kNarrowestPane = 20;
    const auto column_of = [](const SavedLine& line) {
        const auto at = line.text.find(kPaneBorder);
        return at == std::string::npos ? 0 : columns_of(std::string_view(line.text).substr(0, at));
    };
    const auto column = lines.empty() ? 0 : column_of(lines.front());
    const auto is_split = [&](const SavedLine& line) { return column_of(line) == column; };
    std::vector<SavedLines> panes(1);
    if (column < kNarrowestPane ||
        4 * std::count_if(lines.begin(), lines.end(), is_split) < 3 * std::ssize(lines)) {
        panes[0] = std::move(lines);
        return panes;
    }
    panes.emplace_back();
    for (const auto& line : lines) {
        const auto at = std::min(line.text.find(kPaneBorder), line.text.size());
        const auto left = line.text.substr(0, at);
        panes[0].push_back({line.number, left.substr(0, left.find_last_not_of(' ') + 1)});
        if (at < line.text.size())
            panes[1].push_back({line.number, line.text.substr(at + kPaneBorder.size())});
    }
    return panes;
}

}  // namespace

// srun's labels look alike, but start at 0, repeat, and come in any order.
bool is_numbered(std::string_view head) {
    std::int64_t count = 0;
    std::int64_t first = 0;
    head = head.substr(0, head.find_last_not_of(" \t\n\v\f\r") + 1);
    while (!head.empty()) {
        const auto line = head.substr(0, head.find('\n'));
        head.remove_prefix(std::min(head.size(), line.size() + 1));
        const auto number = parse_integer(trim(line.substr(0, end_of_number(line))));
        if (count == 0) first = number.value_or(0);
        if (first == 0 || !number || *number - count++ != first) return false;
    }
    constexpr std::int64_t kMoreThanRanksInOrder = 8;
    return count > (first == 1 ? 1 : kMoreThanRanksInOrder);
}

std::string_view without_number(std::string_view line) {
    line.remove_prefix(end_of_number(line));
    for (const std::string_view separator : {": ", ":", " | ", " |", "\t", ". ", " "}) {
        if (line.starts_with(separator)) return line.substr(separator.size());
    }
    return line;
}

SavedLines restore_lines(std::string_view text) {
    const bool has_numbers = is_numbered(text);
    const bool is_one_line = !contains(trim(text), "\n");
    if (text.ends_with('\n')) text.remove_suffix(1);
    const auto pieces = split(text, '\n');
    SavedLines lines;
    lines.reserve(pieces.size());
    for (auto line : pieces) {
        if (line.ends_with('\r')) line.remove_suffix(1);
        if (has_numbers) line = without_number(line);
        lines.push_back(
            {lines.size() + 1, has_escaped_breaks(line, is_one_line) ? unescaped(line) : std::string(line)});
    }
    const bool is_powershells = contains(text, "NativeCommandError");
    if (is_powershells) drop_powershell_remarks(lines);
    // Where PowerShell wraps a line, it leaves the space at its end.
    const bool leaves_a_space = is_powershells && (contains(text, " \r\n") || contains(text, " \n"));
    auto panes = panes_of(std::move(lines));
    const auto known = panes.size() > 1 ? Wrapping::at_a_column
                       : leaves_a_space ? Wrapping::at_words
                                        : Wrapping::unknown;
    SavedLines restored;
    restored.reserve(pieces.size());
    for (auto& pane : panes) {
        for (auto& line : unwrapped(std::move(pane), known)) restored.push_back(std::move(line));
    }
    join_answers(restored);
    return restored;
}

}  // namespace cuwhy::read
