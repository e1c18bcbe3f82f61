#include "read/line_selector.hpp"

#include <algorithm>
#include <utility>

#include "knowledge/rules.hpp"
#include "read/job/events.hpp"
#include "read/saved/escapes.hpp"
#include "read/saved/restore.hpp"
#include "read/scanned_piece.hpp"
#include "util/byte_size.hpp"
#include "util/count_bytes.hpp"
#include "util/text.hpp"

namespace cuwhy::read {
namespace {

constexpr std::size_t kTailSize = std::size_t{4} << 10;
constexpr std::size_t kSmallestBlock = std::size_t{32} << 10;
constexpr std::size_t kLargestBlock = std::size_t{1} << 20;
constexpr std::size_t kWideContext = std::size_t{12} << 10;  // a long forum post
constexpr std::size_t kNearContext = 1024;
constexpr int kLinesBefore = 6;
constexpr int kLinesAfter = 8;
// A rule's later hits only add to a count, or name another rank.
constexpr std::uint32_t kHitsWithWindow = 16;
constexpr std::uint32_t kHitsOfAnExtractor = 48;
// Later ones are read only if they are novel.
constexpr std::uint32_t kHitsOfANovelExtractor = 2048;
constexpr std::uint32_t kHitsOfASignature = 100'000;

constexpr bool is_break(char c) {
    return c == '\n' || c == '\r';
}

std::uint64_t count_line_feeds(std::string_view text) {
    return count_bytes(text, [](unsigned char byte) { return byte == '\n'; });
}

// Where the line around `position` starts, but no earlier than `floor` or half a longest line back.
std::size_t line_start(std::string_view text, std::size_t position, std::size_t floor = 0) {
    floor = std::max(floor, position - std::min(position, kLongestLine / 2));
    while (position > floor && !is_break(text[position - 1])) --position;
    return position;
}

std::size_t start_of_earlier_line(std::string_view text, std::size_t start, int lines) {
    for (; lines > 0 && start > 0; --lines) {
        const bool crlf = start > 1 && text[start - 1] == '\n' && text[start - 2] == '\r';
        start = line_start(text, start - (crlf ? 2 : 1));
    }
    return start;
}

// A few lines, and more for as long as they hold a traceback's frames.
std::size_t start_of_context(std::string_view text, std::size_t start) {
    constexpr int kMostSteps = 32;
    for (int step = 0; step < kMostSteps && start > 0; ++step) {
        const auto end = std::exchange(start, start_of_earlier_line(text, start, kLinesBefore));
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
        auto head = pending_.substr(0, kTailSize);
        head.append(text.substr(0, kTailSize - head.size()));
        is_numbered_ = is_numbered(head.substr(0, head.rfind('\n')));
        bytes_to_sift_ = kWideContext;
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
    if (!is_long_) return read_short_text();
    if (pending_.size() > 2 * kTailSize) {
        const auto cut = line_start(pending_, pending_.size() - kTailSize);
        select_from(std::string_view(pending_).substr(0, cut));
        pending_.erase(0, cut);
    }
    start_block(pending_);
    catch_up(0, Context::wide);
    for (auto rest = block_; !rest.empty();) parse_line(rest);
    pending_.clear();
}

void LineSelector::read_short_text() {
    start_block(pending_);
    for (const auto& line : restore_lines(block_)) {
        line_number_ = line.number;
        std::string_view rest = line.text;
        do parse_line(rest);
        while (!rest.empty());
    }
    pending_.clear();
}

std::vector<std::string> LineSelector::warnings() const {
    std::vector<std::string> warnings;
    if (cut_a_line_)
        warnings.push_back("lines longer than " + format_bytes(kLongestLine) + " were read in pieces");
    if (thinned_out_)
        warnings.emplace_back("one kind of line comes so often that only some of the later ones were read");
    return warnings;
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
    find_rare_literals(block_, hits_);
    for (const auto& [end, context] : choose_stops()) {
        if (end > cursor_) catch_up(line_start(block_, end - 1, cursor_), context);
        auto rest = block_.substr(cursor_);
        while (block_.size() - rest.size() < end) parse_line(rest);
        cursor_ = block_.size() - rest.size();
        if (context != Context::none) lines_to_parse_ = kLinesAfter;
        if (context == Context::wide) bytes_to_sift_ = kWideContext;
    }
    hold_rest();
}

std::vector<LineSelector::Stop> LineSelector::choose_stops() {
    for (std::uint32_t index = 0; index < hits_.size(); ++index)
        hits_by_rule_[hits_[index].rule].last_in_block = index;
    std::vector<Stop> stops;
    for (std::size_t index = 0; index < hits_.size(); ++index) {
        if (const auto context = context_of(index)) stops.push_back({hits_[index].end, *context});
    }
    // Lines are read in order, so a stop must not pass over what a later one, or the next block, will want.
    // A flood has a stop at the end of every block, so there the next block is not provided for.
    Stop near{block_.size(), Context::near};
    Stop wide{block_.size() + (thinned_out_ ? kWideContext : 0), Context::wide};
    for (auto stop = stops.rbegin(); stop != stops.rend(); ++stop) {
        if (stop->context == Context::wide) wide = *stop;
        if (stop->context == Context::near) near = *stop;
        if (near.end - stop->end < kNearContext) stop->context = std::max(stop->context, Context::near);
        if (wide.end - stop->end < kWideContext) stop->context = Context::wide;
    }
    return stops;
}

std::optional<LineSelector::Context> LineSelector::context_of(std::size_t index) {
    const auto [rule, end] = hits_[index];
    const auto seen = ++hits_by_rule_[rule].seen;
    const bool is_last = hits_by_rule_[rule].last_in_block == index;
    if (seen > kHitsOfASignature && !is_last) return std::nullopt;
    const bool is_signature = rule < knowledge::signatures().size();
    if (is_signature && seen <= kHitsWithWindow) return seen == 1 ? Context::wide : Context::near;
    if (seen <= kHitsOfAnExtractor) return Context::none;
    if (is_signature || ends_with_event(rule, block_.substr(0, end))) {
        thinned_out_ |= seen > kHitsOfASignature;
        return Context::none;
    }
    if (seen > kHitsOfANovelExtractor && !is_last) return std::nullopt;
    if (!shapes_.is_novel(first_line(block_.substr(line_start(block_, end - 1))).text)) return std::nullopt;
    thinned_out_ |= seen > kHitsOfANovelExtractor;
    return Context::none;
}

// Goes through all that is unread before `position`, reading more closely as it comes near.
void LineSelector::catch_up(std::size_t position, Context context) {
    auto unread = block_.substr(cursor_, position - cursor_);
    cursor_ = position;
    if (context == Context::none || unread.size() >= kWideContext) {
        pass_over(held_);
    } else if (!held_.empty()) {
        unread = held_.append(unread);
    }
    const auto near = context == Context::none ? unread.size() : start_of_context(unread, unread.size());
    const auto wide =
        context == Context::wide ? line_start(unread, near - std::min(near, kWideContext)) : near;
    pass_over(unread.substr(0, wide));
    bytes_to_sift_ = std::max(bytes_to_sift_, near - wide);
    pass_over(unread.substr(wide, near - wide));
    for (auto rest = unread.substr(near); !rest.empty();) parse_line(rest);
    held_.clear();
}

void LineSelector::hold_rest() {
    const auto rest = block_.substr(cursor_);
    if (rest.size() > kWideContext)
        catch_up(line_start(block_, block_.size() - kWideContext, cursor_), Context::none);
    held_.append(block_.substr(cursor_));
}

void LineSelector::pass_over(std::string_view text) {
    for (int lines = 0; !text.empty(); ++lines) {
        // In a flood of errors, each would draw in the next.
        const bool may_follow = !thinned_out_ || lines < kLinesAfter;
        if (lines_to_parse_ > 0 || (may_follow && sink_.wants_more())) {
            parse_line(text);
        } else if (bytes_to_sift_ > 0) {
            sift_line(text);
        } else {
            skim(text);
            return;
        }
    }
}

void LineSelector::skim(std::string_view text) {
    constexpr std::size_t kStretch = 4096;
    sink_.gap();
    while (!text.empty() && sink_.wants_progress()) {
        const auto size = std::min(text.size(), kStretch);
        const auto stretch = text.substr(0, size + first_line(text.substr(size)).size_with_break);
        scan_literals(Literals::progress, stretch, progress_hits_);
        std::size_t done = 0;
        for (const auto& hit : progress_hits_) {
            if (hit.end <= done || !sink_.wants_progress()) continue;
            const auto start = line_start(stretch, hit.end - 1, done);
            const auto line = first_line(stretch.substr(start));
            line_number_ += count_line_feeds(stretch.substr(done, start - done));
            sink_.skim(line_number_, line.text);
            done = start + line.text.size();
        }
        line_number_ += count_line_feeds(stretch.substr(done));
        text.remove_prefix(stretch.size());
    }
    line_number_ += count_line_feeds(text);
    follows_a_parsed_line_ = false;
    sink_.gap();
}

void LineSelector::parse_line(std::string_view& text) {
    const auto line = first_line(text);
    cut_a_line_ = cut_a_line_ || line.text.size() == kLongestLine;
    sink_.line(line_number_, is_numbered_ ? without_number(line.text) : line.text);
    line_number_ += line.feeds ? 1 : 0;
    text.remove_prefix(line.size_with_break);
    lines_to_parse_ = std::max(0, lines_to_parse_ - 1);
    bytes_to_sift_ -= std::min(bytes_to_sift_, line.size_with_break);
    follows_a_parsed_line_ = true;
}

void LineSelector::sift_line(std::string_view& text) {
    const auto line = first_line(text);
    // Blank lines and rules end messages and posts.
    const bool is_separator =
        follows_a_parsed_line_ && std::none_of(line.text.begin(), line.text.end(), is_alnum);
    if (is_separator || shapes_.is_novel(line.text)) return parse_line(text);
    if (sink_.wants_progress()) sink_.skim(line_number_, line.text);
    sink_.gap();
    line_number_ += line.feeds ? 1 : 0;
    text.remove_prefix(line.size_with_break);
    bytes_to_sift_ -= std::min(bytes_to_sift_, line.size_with_break);
    follows_a_parsed_line_ = false;
}

}  // namespace cuwhy::read
