#include "read/prefixes.hpp"

#include <array>

#include "util/pattern.hpp"
#include "util/text.hpp"

namespace cuwhy::read {
namespace {

// The gate keeps most lines away from the regular expression.
struct Wrapper {
    bool (*gate)(std::string_view line);
    Pattern pattern;
};

bool opens_bracket(std::string_view line) {
    return line.starts_with('[');
}

const std::array<Wrapper, 10> kWrappers{{
    // torchrun and PyTorch, mpirun --tag-output, MPICH's -l
    {opens_bracket, Pattern(R"(^\[(?:rank|default|trainer|\d+,) ?\d+\](?:<std\w+>)?:?)")},
    {[](std::string_view line) {
         return opens_bracket(line) && !contains(line.substr(0, 16), "] Call to");
     },  // Numba's status
     Pattern(R"(^\[\d+\](?::| ))")},
    // kubectl logs --prefix, Jenkins and other CI time stamps
    {opens_bracket, Pattern(R"(^\[(?:pod/[^\]]+|\d{4}-\d\d-\d\dT[\d:.]+Z)\])")},
    // Ray and vLLM
    {[](std::string_view line) { return line.starts_with('('); },
     Pattern(R"(^\([^()]{0,80}pid=\d+[^()]{0,60}\))")},
    {[](std::string_view line) { return line.starts_with("ERROR "); },
     Pattern(R"(^ERROR \d\d-\d\d [\d:]+ \[?[\w/.]+:\d+\])")},
    // srun -l
    {[](std::string_view line) { return is_digit(line[0]) && contains(line.substr(0, 7), ":"); },
     Pattern(R"(^\d{1,6}:(?: |$))")},
    // GitHub Actions, docker logs -t, the container runtime's own format
    {[](std::string_view line) { return line.size() > 19 && line[4] == '-' && line[10] == 'T'; },
     Pattern(R"(^\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:?\d\d)(?: std(?:out|err) [FP])?(?: |$))")},
    // journalctl and syslog, for a service's output. The kernel's lines keep theirs as a logger's header.
    {[](std::string_view line) { return line.size() > 20 && line[3] == ' ' && line[9] == ':'; },
     Pattern(R"(^[A-Z][a-z]{2} [ \d]\d [\d:.]{8,15} [\w.-]+ \S+\[\d+\]:(?: |$))")},
    // Compose
    {[](std::string_view line) { return is_letter(line[0]) && contains(line.substr(0, 64), " |"); },
     Pattern(R"(^[a-z][\w.-]* +\|(?: |$))")},
    // docker build
    {[](std::string_view line) { return line.starts_with('#'); }, Pattern(R"(^#\d+ \d+\.\d+(?: |$))")},
}};

constexpr std::string_view kBoxSide = "\xE2\x94\x82";

bool strip_wrapper(Unwrapped& line) {
    if (line.message.empty()) return false;
    if (line.message.starts_with('>') && !line.message.starts_with(">>> ")) {
        line.message = trim(line.message.substr(1));
        return true;
    }
    // As formats::unpack writes the host of a JSON record.
    if (const auto end = line.message.starts_with("[host ") ? line.message.find("]:") : 0;
        end > 0 && end < 300) {
        line.host = line.message.substr(0, end).substr(std::string_view("[host ").size());
        line.message = trim(line.message.substr(end + 2));
        return true;
    }
    for (const auto& wrapper : kWrappers) {
        const auto match = wrapper.gate(line.message) ? wrapper.pattern.search(line.message) : std::nullopt;
        if (!match) continue;
        line.message = trim(match->rest);
        return true;
    }
    return false;
}

// The margins that rich and Python's exception groups draw.
std::string_view inside_margin(std::string_view text) {
    if (text.starts_with(kBoxSide)) {
        text.remove_prefix(kBoxSide.size());
        if (text.ends_with(kBoxSide)) text.remove_suffix(kBoxSide.size());
    } else if (text.starts_with("| ") && !contains(text.substr(1), "|")) {
        text.remove_prefix(1);
    }
    return trim(text);
}

std::string_view after_logger_header(std::string_view text) {
    static const Pattern header(
        R"(^(?:\[?[IWEF]\d{3,4} [\d:.]+ [^\]]{0,90}\]|\[[IWEF] [^\]]{0,90}\])"           // glog, c10
        R"(|\[?(?:time=)?\d{2,4}[-/]\d\d[-/]\d{2,4}[ T-]+\d\d:\d\d[\d:.,]*\]?:?)"        // a date
        R"(|\[ *\d+\.\d{6}\]|\[\w{3} \w{3} [ \d]\d [\d: ]+\]|\[\d\d:\d\d:\d\d[^\]]*\])"  // dmesg, MXNet
        R"(|[A-Z][a-z]{2} [ \d]\d \d\d:\d\d:\d\d |\[?(?:INFO|DEBUG|WARNING|WARN)\b|(?:ERROR|FATAL|LOG) [(\[|-]|[IWEF] \w+/\S+\])"
        R"(|\((?:II|WW|EE|--|==)\) |\[\d{10}\.\d+\]))");  // X, UCX
    const bool has_clock_or_level = contains(text.substr(0, 48), ":") || text.starts_with('[') ||
                                    text.starts_with('(') || text.starts_with("I ");
    // Most lines open with a word, and the only words that open a header are a month and "time=".
    const bool opens_with_a_word = text.size() > 3 && is_letter(text[0]) && text[1] >= 'a' &&
                                   text[1] <= 'z' && text[3] != ' ' && !text.starts_with("time=");
    const auto match = has_clock_or_level && !opens_with_a_word && header.found_in(text) ? header.search(text)
                                                                                         : std::nullopt;
    return match ? trim(match->rest) : text;
}

}  // namespace

bool Unwrapped::is_debug() const {
    static const Pattern level(
        R"((?:^|[\s\[|=:-])(DEBUG|TRACE|INFO|WARN\w*|ERROR|FATAL|CRITICAL)(?:[\]|:]| +[^=]))");
    constexpr std::size_t kLongestHeader = 90;
    const auto start = message.substr(0, kLongestHeader);
    const bool may_be = logged() && (contains(start, "DEBUG") || contains(start, "TRACE"));
    const auto first = may_be ? level.search(start) : std::nullopt;
    return first && ((*first)[1] == "DEBUG" || (*first)[1] == "TRACE");
}

Unwrapped unwrap(std::string_view text) {
    constexpr int kDeepestStack = 12;
    Unwrapped line{.message = trim(text)};
    for (int depth = 0; depth < kDeepestStack && strip_wrapper(line); ++depth) {
    }
    line.message = inside_margin(line.message);
    line.body = after_logger_header(line.message);

    static const Pattern nccl(R"(([\w.-]+):\d+:\d+ \[\d+\] (?:\S+ )?NCCL (?:INFO|WARN) )");
    if (const auto match = contains(line.message, "NCCL ") ? nccl.search(line.message) : std::nullopt) {
        line.host = (*match)[1];
        line.body = match->rest;
    }
    return line;
}

}  // namespace cuwhy::read
