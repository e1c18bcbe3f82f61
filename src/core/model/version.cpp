#include "model/version.hpp"

#include <algorithm>

#include "util/text.hpp"

namespace cuwhy {

Version::Version(std::initializer_list<int> parts) {
    for (const int part : parts) {
        if (size_ < parts_.size()) parts_[size_++] = part;
    }
}

std::optional<Version> Version::parse(std::string_view text) {
    constexpr std::size_t kMaxDigits = 9;
    text = trim(text);
    if (text.starts_with('v') || text.starts_with('V')) text.remove_prefix(1);
    Version version;
    while (version.size_ < version.parts_.size()) {
        const auto digits = text.substr(0, std::ranges::find_if_not(text, is_digit) - text.begin());
        if (digits.empty() || digits.size() > kMaxDigits) break;
        version.parts_[version.size_++] = static_cast<int>(*parse_integer(digits));
        text.remove_prefix(digits.size());
        if (!text.starts_with('.')) break;
        text.remove_prefix(1);
    }
    return version.size_ > 0 ? std::optional(version) : std::nullopt;
}

Version Version::first(std::size_t count) const {
    Version result;
    for (; result.size_ < count && result.size_ < size_; ++result.size_) {
        result.parts_[result.size_] = parts_[result.size_];
    }
    return result;
}

std::string Version::str() const {
    std::string text;
    for (std::size_t i = 0; i < size_; ++i) text += (i > 0 ? "." : "") + std::to_string(parts_[i]);
    return text;
}

}  // namespace cuwhy
