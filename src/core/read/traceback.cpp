#include "read/traceback.hpp"

#include <algorithm>
#include <utility>

#include "util/pattern.hpp"
#include "util/text.hpp"

namespace cuwhy::read {
namespace {

constexpr std::size_t kDeepestFrames = 48;
constexpr std::size_t kLongestCode = 240;
constexpr std::size_t kMostStacks = 16384;
constexpr int kLinesBetweenFrames = 14;

std::string code_of(std::string_view text) {
    return std::string(
        trim(text.substr(0, std::min(kLongestCode, find_exception(text).value_or(text.size())))));
}

// The length is not in the pattern, where it would cost more than all the rest of reading a traceback.
std::vector<Match> cpython_frames(std::string_view text) {
    constexpr std::size_t kLongestPath = 500;
    // Forums turn quotes into typographic ones, and swallow <module> as markup.
    static const Pattern frame(
        R"re(File (?:"|\xE2\x80\x9C)(.+?)(?:"|\xE2\x80\x9D), line (\d+)(?:,? in(?: (<\w+>|\w+))?)?)re");
    std::vector<Match> frames;
    while (auto match = frame.search(text)) {
        const auto path = (*match)[1];
        if (path.size() > kLongestPath) {
            const auto earliest = path.data() - text.data() + path.size() - kLongestPath;
            const auto opening = std::string_view("File \xE2\x80\x9C").size();
            text.remove_prefix(std::max(earliest, opening + 1) - opening);
        } else {
            text = match->rest;
            frames.push_back(std::move(*match));
        }
    }
    return frames;
}

}  // namespace

std::optional<std::size_t> find_exception(std::string_view text) {
    static const Pattern exception(
        R"((?:^|[\s'"`(\]])((?:[a-zA-Z_][\w.]*\.)?(?:[A-Z]\w*(?:Error|Exception|Exit)|Exception|KeyboardInterrupt|OutOfResources))(?::|$))");
    const bool has_name = contains(text, "Error") || contains(text, "Exception") ||
                          contains(text, "Keyboard") || contains(text, "Exit") || contains(text, "OutOfRes");
    if (!has_name) return std::nullopt;
    // Most lead their line, and to confirm that costs far less than to find a group.
    const auto first_word = text.substr(0, text.find_first_of(" \t\r\f'\"`(]"));
    if (contains(first_word, ":") && exception.found_in(first_word.substr(0, first_word.find(':') + 1)))
        return 0;
    const auto match = exception.search(text);
    // The stars are the debugger's, which goes on.
    if (!match || text.starts_with("except ") || text.starts_with("raise ") || text.starts_with("*** "))
        return std::nullopt;
    return (*match)[1].data() - text.data();
}

void TracebackReader::push(Stack& stack, Frame frame) {
    if (stack.closed) stack = {};
    if (stack.frames.size() == kDeepestFrames) stack.frames.erase(stack.frames.begin());
    stack.frames.push_back(std::move(frame));
    lines_left_ = kLinesBetweenFrames;
}

// A paste can flatten a whole traceback onto one line.
bool TracebackReader::read_cpython_frames(std::string_view text, const Place& place, Stack& stack) {
    if (!contains(text, ", line ")) return false;
    const auto matches = cpython_frames(text);
    for (std::size_t i = 0; i < matches.size(); ++i) {
        const auto& match = matches[i];
        const auto code = i + 1 < matches.size()
                              ? match.rest.substr(0, matches[i + 1][0].data() - match.rest.data())
                              : match.rest;
        push(stack,
             {std::string(match[1]), small_number(match[2]), std::string(match[3]), code_of(code), place});
        stack.awaits_code = trim(code).empty();
    }
    return !matches.empty();
}

bool TracebackReader::read_notebook_frame(std::string_view text, const Place& place, Stack& stack) {
    static const Pattern frame(
        R"(^(?:File )?(\S.{0,400}?\.py|<ipython-input[^>]*>|(?:Cell|Input) In ?\[\d+\])(?::|, line )?(\d*)(?:,? in (?:\w+\.)*(<[^>]+>|\w+).*)?$)");
    const bool may_be_one = text.starts_with("Cell In") ||
                            ((contains(text, ".py") || contains(text, "input")) && contains(text, " in "));
    const auto match = may_be_one ? frame.search(text) : std::nullopt;
    if (!match || (contains((*match)[1], " ") && !is_open())) return false;
    push(stack, {std::string((*match)[1]), small_number((*match)[2]), std::string((*match)[3]), "", place});
    stack.quotes_source = true;
    stack.awaits_code = false;
    return true;
}

TracebackReader::Line TracebackReader::read(std::string_view text, bool is_indented, const Place& place) {
    if (lines_left_ > 0) --lines_left_;
    if (stacks_.size() > kMostStacks) stacks_.clear();
    Stack& stack = stacks_[place.rank.value_or(-1)];
    const bool starts = contains(text, "Traceback (most recent") || text.starts_with("Traceback (innermost");
    if (starts) {
        stack = {};
        lines_left_ = kLinesBetweenFrames;
    }
    if (read_cpython_frames(text, place, stack) || read_notebook_frame(text, place, stack) || starts) {
        stack.keeps_indentation = is_indented;
        return Line::frame;
    }
    if (text.starts_with("During handling of the above exception") ||
        text.starts_with("The above exception was the direct cause"))
        return Line::chain;
    if (stack.closed || stack.frames.empty() || text.empty()) return Line::other;

    static const Pattern numbered(R"(^(-*> ?|\xE2\x9D\xB1 )?(\d+)(?:\s+(.*))?$)");
    if (const auto match = stack.quotes_source ? numbered.search(text) : std::nullopt) {
        lines_left_ = kLinesBetweenFrames;
        if ((*match)[1].empty()) return Line::quoted_source;
        stack.frames.back().line = small_number((*match)[2]);
        stack.frames.back().code = code_of(replace_all((*match)[3], "\xE2\x94\x82", ""));
        return Line::frame;
    }
    if (!stack.awaits_code) {
        static const Pattern name(R"(^(?:[a-z_]\w*(?:\.\w+)+|(?:[A-Z][a-z]+){2,})(?:: |:?$))");
        if (text.find_first_not_of("^~ ") == std::string_view::npos) return Line::other;
        return std::exchange(stack.awaits_exception, false) && name.found_in(text) ? Line::exception
                                                                                   : Line::other;
    }
    const bool is_exception = find_exception(text) == 0;
    // Another stream or process wrote between a frame and its code.
    if (stack.keeps_indentation && !is_indented && !is_exception) {
        stack.awaits_code = is_open();
        return Line::other;
    }
    stack.awaits_exception = true;
    stack.awaits_code = false;
    if (is_exception) return Line::other;
    stack.frames.back().code = code_of(text);
    return Line::frame;
}

std::vector<Frame> TracebackReader::frames(std::optional<int> rank) const {
    const auto found = stacks_.find(rank.value_or(-1));
    return found == stacks_.end() || found->second.closed ? std::vector<Frame>{} : found->second.frames;
}

void TracebackReader::close(std::optional<int> rank) {
    stacks_[rank.value_or(-1)].closed = true;
    lines_left_ = 0;
}

}  // namespace cuwhy::read
