#include "render/html/log_pane.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "render/outline.hpp"
#include "render/printable.hpp"
#include "util/text.hpp"

namespace cuwhy::render {
namespace {

std::string line_anchor(std::size_t document, std::uint64_t line) {
    return fmt::format("L{}-{}", document, line);
}

}  // namespace

LogPane::LogPane(const View& view) : logs_(view.logs) {
    if (view.in_a_cell) return;
    const auto& report = view.answers.report;
    if (report.failure) mark(*report.failure, true);
    for (const auto& subject : cases_of(report, view.options.mode)) {
        if (subject.failure) mark(*subject.failure, true);
        for (const auto& quote : subject.leader->evidence) mark(quote, false);
    }
    if (!view.served) keep_only_context();
}

// A file is made to be passed on, and what a log does not show cannot leak.
void LogPane::keep_only_context() {
    constexpr std::uint64_t kLinesBeforeAFailure = 30;
    constexpr std::uint64_t kLinesAround = 3;
    for (std::size_t index = 0; index < logs_.size(); ++index) {
        std::erase_if(logs_[index].lines, [&](const auto& line) {
            const auto number = line.first;
            const auto first = marks_.lower_bound({index, number - std::min(number, kLinesAround)});
            const auto last = marks_.upper_bound({index, number + kLinesBeforeAFailure});
            return std::none_of(first, last, [&](const auto& marked) {
                return marked.second.failure || marked.first.second <= number + kLinesAround;
            });
        });
    }
}

std::size_t LogPane::index_of(const Place& place) const {
    const auto found =
        std::find_if(logs_.begin(), logs_.end(), [&](const LogText& log) { return log.holds(place); });
    return static_cast<std::size_t>(found - logs_.begin());
}

void LogPane::mark(const Quote& quote, bool failure) {
    if (quote.place.line == 0) return;
    const auto index = index_of(quote.place);
    if (index == logs_.size()) logs_.push_back({quote.place});
    auto& line = logs_[index].lines[quote.place.line];
    // The line may be unknown, or have been cut before the part that matters.
    if (line.empty() || (line.ends_with("...") && !contains(line, quote.text)))
        line += (line.empty() ? "" : " ") + quote.text;
    auto& marked = marks_[{index, quote.place.line}];
    marked.failure |= failure;
    if (!quote.note.empty() && std::count(marked.notes.begin(), marked.notes.end(), quote.note) == 0)
        marked.notes.push_back(quote.note);
}

Html LogPane::link(const Place& place, const Html& content) const {
    const auto index = index_of(place);
    if (index == logs_.size() || !shows(index, place.line)) return content;
    return tag("a.jump", content, {{"href", "#" + line_anchor(index, place.line)}});
}

Html LogPane::document_html(std::size_t index) const {
    const auto& log = logs_[index];
    Html rows;
    std::uint64_t previous = 0;
    for (const auto& [number, text] : log.lines) {
        if (number > previous + 2)
            rows += tag("div.gap", fmt::format("lines {}-{}", previous + 1, number - 1));
        previous = number;
        const auto found = marks_.find({index, number});
        const auto* marked = found == marks_.end() ? nullptr : &found->second;
        Html content = tag(marked ? "mark" : "span", replace_all(text, "\r", "\n"));
        if (marked) content += tag_if_any("span.note", join(marked->notes, "; "));
        rows += tag(!marked           ? "div.line"
                    : marked->failure ? "div.line.failure"
                                      : "div.line.evidence",
                    content, {{"id", line_anchor(index, number)}, {"data-line", std::to_string(number)}});
    }
    const Place document{.source = log.place.source, .member = log.place.member, .cell = log.place.cell};
    return tag("div.document", tag("h3", printable(describe(document))) + rows);
}

Html LogPane::html() const {
    Html documents;
    for (std::size_t i = 0; i < logs_.size(); ++i) {
        if (!logs_[i].lines.empty()) documents += document_html(i);
    }
    if (documents.empty()) return {};
    return tag("section.log", documents, {{"aria-label", "Log"}, {"tabindex", "0"}});
}

}  // namespace cuwhy::render
