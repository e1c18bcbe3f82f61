#pragma once

#include <array>
#include <compare>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

namespace cuwhy {

// A dotted number such as 2.5.1 or 535.104.05. Missing parts compare as zero.
class Version {
public:
    Version() = default;
    Version(std::initializer_list<int> parts);

    // Reads the leading dotted number, so "2.5.1+cu124" and "9.0?" parse too.
    static std::optional<Version> parse(std::string_view text);

    int part(std::size_t index) const { return index < size_ ? parts_[index] : 0; }
    std::size_t size() const { return size_; }
    Version first(std::size_t count) const;
    // Whether this is `series` or a release within it: 2.5.1 is within 2.5.
    bool within(const Version& series) const { return first(series.size()) == series; }
    std::string str() const;

    bool operator==(const Version& other) const { return parts_ == other.parts_; }
    std::strong_ordering operator<=>(const Version& other) const { return parts_ <=> other.parts_; }

private:
    std::array<int, 4> parts_{};
    std::size_t size_ = 0;
};

}  // namespace cuwhy
