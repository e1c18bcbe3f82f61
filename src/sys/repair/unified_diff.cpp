#include "repair/unified_diff.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace cuwhy::repair {
namespace {

using formats::prototxt::Splice;

constexpr std::size_t kContextLines = 3;

// Lines [first, end) give way to `text`.
struct LineEdit {
    std::size_t first = 0;
    std::size_t end = 0;
    std::string text;
};

// And last, the end of the text.
std::vector<std::size_t> line_starts(std::string_view text) {
    std::vector<std::size_t> starts{0};
    while (starts.back() < text.size()) {
        starts.push_back(std::min(text.find('\n', starts.back()), text.size() - 1) + 1);
    }
    return starts;
}

std::vector<LineEdit> widen_to_lines(std::string_view text, const std::vector<std::size_t>& starts,
                                     const std::vector<Splice>& splices) {
    const auto line_at = [&](std::size_t offset) -> std::size_t {
        return std::upper_bound(starts.begin(), starts.end(), offset) - starts.begin() - 1;
    };
    std::vector<LineEdit> edits;
    std::size_t copied = 0;
    const auto finish_edit = [&] {
        if (!edits.empty()) edits.back().text += text.substr(copied, starts[edits.back().end] - copied);
    };
    for (const auto& [old_bytes, new_bytes] : splices) {
        const auto first = line_at(old_bytes.begin);
        if (edits.empty() || first >= edits.back().end) {
            finish_edit();
            edits.push_back({first, first, {}});
            copied = starts[first];
        }
        const bool adds_lines = old_bytes.end == starts[first] && new_bytes.ends_with('\n');
        edits.back().end = adds_lines ? first : std::min(line_at(old_bytes.end) + 1, starts.size() - 1);
        edits.back().text += std::string(text.substr(copied, old_bytes.begin - copied)) + new_bytes;
        copied = old_bytes.end;
    }
    finish_edit();
    return edits;
}

// Returns how many lines there were.
std::size_t add_marked(std::string& body, char mark, std::string_view lines) {
    const auto starts = line_starts(lines);
    for (std::size_t i = 0; i + 1 < starts.size(); ++i) {
        body += mark;
        body += lines.substr(starts[i], starts[i + 1] - starts[i]);
    }
    if (!lines.empty() && !lines.ends_with('\n')) body += "\n\\ No newline at end of file\n";
    return starts.size() - 1;
}

}  // namespace

std::string unified_diff(const std::string& name, std::string_view text, const std::vector<Splice>& splices) {
    const auto starts = line_starts(text);
    const auto lines = [&](std::size_t first, std::size_t end) {
        return text.substr(starts[first], starts[end] - starts[first]);
    };
    const auto edits = widen_to_lines(text, starts, splices);
    std::string diff = "--- " + name + "\n+++ " + name + "\n";
    std::size_t gained = 0;  // by the hunks so far; unsigned arithmetic also carries a loss
    for (std::size_t next = 0; next < edits.size();) {
        const auto first = edits[next].first - std::min(edits[next].first, kContextLines);
        std::string body;
        std::size_t at = first;
        std::size_t new_count = 0;
        for (; next < edits.size() && edits[next].first <= at + 2 * kContextLines; ++next) {
            new_count += add_marked(body, ' ', lines(at, edits[next].first));
            add_marked(body, '-', lines(edits[next].first, edits[next].end));
            new_count += add_marked(body, '+', edits[next].text);
            at = edits[next].end;
        }
        const auto end = std::min(at + kContextLines, starts.size() - 1);
        new_count += add_marked(body, ' ', lines(at, end));
        diff += fmt::format("@@ -{},{} +{},{} @@\n{}", first + 1, end - first, first + gained + 1, new_count,
                            body);
        gained += new_count - (end - first);
    }
    return diff;
}

}  // namespace cuwhy::repair
