#include "read/line_selector.hpp"

#include <algorithm>
#include <utility>

#include "knowledge/rules.hpp"
#include "read/escapes.hpp"
#include "read/job/events.hpp"
#include "util/text.hpp"

namespace cuwhy::read {
namespace {

constexpr std::size_t kTailSize = std::size_t{4} << 10;
constexpr std::size_t kSmallestBlock = std::size_t{32} << 10;
constexpr std::size_t kLargestBlock = std::size_t{1} << 20;
constexpr int kHeadLines = 24;
constexpr int kLinesBefore = 6;
constexpr int kLinesAfter = 8;
// A rule's later hits only add to a count, or name another rank.
constexpr std::uint32_t kHitsWithWindow = 16;
constexpr std::uint32_t kHitsOfAnExtractor = 48;
constexpr std::uint32_t kHitsOfASignature = 100'000;

constexpr bool is_break(char c) {
    return c == '\n' || c == '\r';
}

std::uint64_t count_line_feeds(std::string_view text) {
    // Byte-wide counters in fixed strides, which compilers turn into vector code.
    constexpr std::size_t kLanes = 32;
    constexpr std::size_t kStride = kLanes * 255;
    std::uint64_t total = 0;
    for (; text.size() >= kStride; text.remove_prefix(kStride)) {
        std::uint8_t lanes[kLanes] = {};
        for (std::size_t at = 0; at < kStride; at += kLanes) {
#pragma GCC unroll 32
            for (std::size_t lane = 0; lane < kLanes; ++lane) lanes[lane] += text[at + lane] == '\n' ? 1 : 0;
        }
        for (const auto count : lanes) total += count;
    }
    return total + std::count(text.begin(), text.end(), '\n');
}

// Where the line around `position` starts, but no earlier than `floor` or half a longest line back.
std::size_t line_start(std::string_view text, std::size_t position, std::size_t floor = 0) {
    floor = std::max(floor, position - std::min(position, kLongestLine / 2));
    while (position > floor && !is_break(text[position - 1])) --position;
    return position;
}

std::size_t start_of_earlier_line(std::string_view text, std::size_t start, int lines, std::size_t floor) {
    for (; lines > 0 && start > floor; --lines) {
        const bool crlf = start > floor + 1 && text[start - 1] == '\n' && text[start - 2] == '\r';
        start = line_start(text, start - (crlf ? 2 : 1), floor);
    }
    return start;
}

// A few lines, and more for as long as they hold a traceback's frames.
std::size_t start_of_context(std::string_view text, std::size_t start, std::size_t floor) {
    constexpr int kMostSteps = 32;
    for (int step = 0; step < kMostSteps && start > floor; ++step) {
        const auto end = std::exchange(start, start_of_earlier_line(text, start, kLinesBefore, floor));
        const auto lines = text.substr(start, end - start);
        if (!contains(lines, ", line ") && !contains(lines, ".py in ") && !contains(lines, "--> ")) break;
    }
    return start;
}

struct FirstLine {
    std::string_view text;
    std::size_t size_with_break;
    bool feeds;
};

FirstLine first_line(std::string_view text) {
    auto line = text.substr(0, kLongestLine);
    line = line.substr(0, line.find('\n'));
    line = line.substr(0, line.find('\r'));
    const auto rest = text.substr(line.size());
    if (rest.starts_with("\r\n")) return {line, line.size() + 2, true};
    return {line, line.size() + (!rest.empty() && is_break(rest[0]) ? 1 : 0), rest.starts_with('\n')};
}

}  // namespace

LineSelector::LineSelector(LineSink& sink, std::size_t whole_text_limit)
    : sink_(sink), whole_text_limit_(whole_text_limit) {}

void LineSelector::write(std::string_view text) {
    if (!is_long_ && pending_.size() + text.size() <= whole_text_limit_) {
        pending_.append(text);
        return;
    }
    if (!is_long_) {
        is_long_ = true;
        lines_owed_ = kHeadLines;
        hits_by_rule_.resize(knowledge::signatures().size() + knowledge::extractors().size());
    }
    if (text.size() < kSmallestBlock) {
        pending_.append(text);
        if (pending_.size() < 2 * kSmallestBlock) return;
        const auto cut = line_start(pending_, pending_.size() - kTailSize);
        select_from(std::string_view(pending_).substr(0, cut));
        pending_.erase(0, cut);
        return;
    }
    // A large piece is scanned where it lies; only its two ends are copied.
    const auto completion = first_line(text.substr(0, kSmallestBlock / 2)).size_with_break;
    select_from(pending_.append(text.substr(0, completion)));
    text.remove_prefix(completion);
    while (text.size() > kTailSize) {
        const bool last = text.size() - kTailSize <= kLargestBlock;
        const auto cut = line_start(text, last ? text.size() - kTailSize : kLargestBlock);
        select_from(text.substr(0, cut));
        text.remove_prefix(cut);
        if (last) break;
    }
    pending_.assign(text);
}

void LineSelector::finish() {
    if (is_long_ && pending_.size() > 2 * kTailSize) {
        const auto cut = line_start(pending_, pending_.size() - kTailSize);
        select_from(std::string_view(pending_).substr(0, cut));
        pending_.erase(0, cut);
    }
    start_block(pending_);
    if (!block_.empty()) open_window(0, true);
    while (cursor_ < block_.size()) emit_line();
    pending_.clear();
}

void LineSelector::start_block(std::string_view block) {
    if (block.find('\x1b') != std::string_view::npos) {
        strip_escapes(block, stripped_);
        block = stripped_;
    }
    block_ = block;
    cursor_ = 0;
}

void LineSelector::select_from(std::string_view block) {
    if (block.empty()) return;
    start_block(block);
    cut_a_line_ = cut_a_line_ || (block_.size() > kLongestLine && !is_break(block.back()));
    scan_literals(Literals::rare, block_, hits_);
    continue_window();
    for (const auto& hit : hits_) {
        const auto seen = ++hits_by_rule_[hit.rule];
        const bool is_signature = hit.rule < knowledge::signatures().size();
        if (seen > kHitsOfASignature) continue;
        if (!is_signature && seen > kHitsOfAnExtractor &&
            !ends_with_event(hit.rule, block_.substr(0, hit.end)))
            continue;
        const bool with_window = is_signature && seen <= kHitsWithWindow;
        if (hit.end > cursor_) open_window(hit.end - 1, with_window);
    }
    lead_in_.assign(block_.substr(start_of_context(block_, block_.size(), cursor_)));
    skip_to(block_.size());
}

void LineSelector::open_window(std::size_t hit, bool with_context) {
    const auto own_line = line_start(block_, hit, cursor_);
    const auto start = with_context ? start_of_context(block_, own_line, cursor_) : own_line;
    if (start == 0 && with_context) {
        auto number = line_number_ - count_line_feeds(lead_in_);
        for (std::string_view rest = lead_in_; !rest.empty();) {
            const auto line = first_line(rest);
            sink_.line(number, line.text);
            number += line.feeds ? 1 : 0;
            rest.remove_prefix(line.size_with_break);
        }
    }
    lead_in_.clear();
    skip_to(start);
    while (cursor_ <= hit) emit_line();
    lines_owed_ = with_context ? kLinesAfter : 0;
    continue_window();
}

void LineSelector::continue_window() {
    while (cursor_ < block_.size() && (lines_owed_ > 0 || sink_.wants_more())) {
        emit_line();
        lines_owed_ = std::max(0, lines_owed_ - 1);
    }
}

void LineSelector::emit_line() {
    const auto line = first_line(block_.substr(cursor_));
    cut_a_line_ = cut_a_line_ || line.text.size() == kLongestLine;
    sink_.line(line_number_, line.text);
    line_number_ += line.feeds ? 1 : 0;
    cursor_ += line.size_with_break;
}

void LineSelector::skip_to(std::size_t position) {
    if (position <= cursor_) return;
    line_number_ += count_line_feeds(block_.substr(cursor_, position - cursor_));
    cursor_ = position;
    sink_.gap();
}

}  // namespace cuwhy::read
