#include "read/job/events.hpp"

#include <algorithm>
#include <limits>

#include "util/signals.hpp"
#include "util/text.hpp"

namespace cuwhy::read {

std::string_view Event::text(std::string_view field) const {
    for (auto at = fields.find(field); at != fields.npos; at = fields.find(field, at + 1)) {
        const auto rest = std::string_view(fields).substr(at + field.size());
        if ((at == 0 || is_space(fields[at - 1])) && rest.starts_with('='))
            return {rest.begin() + 1, std::ranges::find_if(rest, is_space)};
    }
    return {};
}

std::optional<int> Event::number(std::string_view field) const {
    constexpr int kLargest = std::numeric_limits<int>::max() / 4;  // room to add ranks
    const auto value = parse_integer(text(field));
    return value && *value >= -kLargest && *value <= kLargest ? std::optional<int>(*value) : std::nullopt;
}

std::optional<int> Event::status() const {
    constexpr int kShellOffset = 128;
    constexpr int kSignals = 32;
    if (const auto code = number("status"))
        return *code > kShellOffset && *code < kShellOffset + kSignals ? kShellOffset - *code : *code;
    if (const auto signal = number("signal")) return -*signal;
    if (const auto signal = signal_called(text("signal"))) return -*signal;
    return std::nullopt;
}

bool ends_with_event(unsigned rule, std::string_view text) {
    const auto index = rule - knowledge::signatures().size();
    if (rule < knowledge::signatures().size() || index >= knowledge::extractors().size()) return false;
    const auto& extractor = knowledge::extractors()[index];
    const auto& literals = extractor.trigger.text;
    return !extractor.facts.empty() && extractor.facts.front().name.starts_with(kEventPrefix.text) &&
           std::any_of(literals.begin(), literals.end(),
                       [&](auto literal) { return text.ends_with(literal); });
}

}  // namespace cuwhy::read
