#include "util/host_list.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "util/text.hpp"

namespace cuwhy {
namespace {

constexpr std::size_t kLongestHostList = std::size_t{1} << 20;
constexpr std::size_t kMostHostDigits = 9;

std::string padded_number(std::int64_t number, std::size_t width) {
    const auto digits = std::to_string(number);
    return std::string(width - std::min(width, digits.size()), '0') + digits;
}

struct NumberRange {
    std::int64_t first;
    std::int64_t last;
    std::size_t width;  // with leading zeros
};

// Empty if any is malformed, or all are too many.
std::vector<NumberRange> ranges_in(std::string_view text) {
    std::vector<NumberRange> ranges;
    std::size_t count = 0;
    for (const auto range : split(text, ',')) {
        const auto ends = split(range, '-');
        const auto first = parse_integer(ends.front());
        const auto last = parse_integer(ends.back());
        if (ends.size() > 2 || !first || !last || *last < *first ||
            std::max(ends.front().size(), ends.back().size()) > kMostHostDigits)
            return {};
        count += static_cast<std::size_t>(*last - *first) + 1;
        if (count > kLongestHostList) return {};
        ranges.push_back({*first, *last, ends.front().size()});
    }
    return ranges;
}

std::vector<std::string> spell_out(std::string_view text) {
    std::vector<std::string> numbers;
    for (const auto& [first, last, width] : ranges_in(text)) {
        for (auto number = first; number <= last; ++number) numbers.push_back(padded_number(number, width));
    }
    return numbers;
}

}  // namespace

Result<std::vector<std::string>> expand_hosts(std::string_view list) {
    const Error malformed{"'" + std::string(list.substr(0, 80)) + "' is not a host list such as n[1-4,7]"};
    std::vector<std::string> hosts;
    std::vector<std::string> begun{""};
    for (std::size_t at = 0; at <= list.size(); ++at) {
        if (at == list.size() || list[at] == ',') {
            if (!begun.front().empty()) hosts.insert(hosts.end(), begun.begin(), begun.end());
            begun = {""};
        } else if (list[at] == '[') {
            const auto close = list.find(']', at);
            if (close == std::string_view::npos) return malformed;
            const auto numbers = spell_out(list.substr(at + 1, close - at - 1));
            if (numbers.empty() || hosts.size() + begun.size() * numbers.size() > kLongestHostList)
                return malformed;
            std::vector<std::string> longer;
            for (const auto& start : begun) {
                for (const auto& number : numbers) longer.push_back(start + number);
            }
            begun = std::move(longer);
            at = close;
        } else if (is_alnum(list[at]) || contains("-_.", list.substr(at, 1))) {
            for (auto& start : begun) start += list[at];
        } else {
            return malformed;
        }
        if (begun.front().size() > kLongestHostName) return malformed;
    }
    return hosts;
}

std::string_view host_stem(std::string_view host) {
    const auto stem = host.substr(0, host.find_last_not_of("0123456789") + 1);
    return host.size() - stem.size() > kMostHostDigits ? host : stem;
}

bool host_precedes(std::string_view a, std::string_view b) {
    return std::tuple(host_stem(a), a.size(), a) < std::tuple(host_stem(b), b.size(), b);
}

std::string_view short_host(std::string_view host) {
    return host.empty() || is_digit(host[0]) ? host : host.substr(0, host.find('.'));
}

std::string fold_hosts(std::vector<std::string> hosts) {
    std::sort(hosts.begin(), hosts.end(), host_precedes);
    hosts.erase(std::unique(hosts.begin(), hosts.end()), hosts.end());
    std::vector<std::string> parts;
    for (std::size_t at = 0; at < hosts.size();) {
        const auto start = at;
        const std::string stem(host_stem(hosts[at]));
        const auto digits = [&](std::size_t index) { return hosts[index].substr(stem.size()); };
        std::vector<std::string> ranges;
        while (at < hosts.size() && host_stem(hosts[at]) == stem && !digits(at).empty()) {
            const auto first = digits(at);
            auto number = *parse_integer(first);
            ++at;
            while (at < hosts.size() && hosts[at] == stem + padded_number(++number, first.size())) ++at;
            ranges.push_back(first == digits(at - 1) ? first : first + "-" + digits(at - 1));
        }
        at = std::max(at, start + 1);
        parts.push_back(at == start + 1 ? hosts[start] : stem + "[" + join(ranges, ",") + "]");
    }
    return join(parts, ",");
}

std::vector<int> expand_numbers(std::string_view ranges) {
    std::vector<int> numbers;
    for (const auto& range : ranges_in(ranges)) {
        for (auto number = range.first; number <= range.last; ++number)
            numbers.push_back(static_cast<int>(number));
    }
    return numbers;
}

std::string rank_ranges(const std::vector<int>& ranks) {
    std::vector<std::string> ranges;
    for (std::size_t first = 0, last = 0; first < ranks.size(); first = ++last) {
        while (last + 1 < ranks.size() && ranks[last + 1] - 1 == ranks[last]) ++last;
        ranges.push_back(first == last ? std::to_string(ranks[first])
                                       : fmt::format("{}-{}", ranks[first], ranks[last]));
    }
    return join(ranges, ", ");
}

std::string name_ranks(const std::vector<int>& ranks) {
    return (ranks.size() == 1 ? "rank " : "ranks ") + rank_ranges(ranks);
}

}  // namespace cuwhy
