#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

// Python's versions and specifiers, as PEP 440 defines them.
namespace cuwhy::compat {

struct PackageVersion {
    std::int64_t epoch = 0;
    std::vector<std::int64_t> release;
    std::optional<std::pair<char, std::int64_t>> pre;  // a, b or r
    std::optional<std::int64_t> post;
    std::optional<std::int64_t> dev;
    std::vector<std::string> local;

    // The whole text, in any of the spellings that are allowed.
    static std::optional<PackageVersion> parse(std::string_view text);

    std::weak_ordering operator<=>(const PackageVersion& other) const;
    bool operator==(const PackageVersion& other) const { return std::is_eq(*this <=> other); }
};

// Whether the version meets every clause of ">=2.1,!=2.2.*". Nothing if either cannot be read. A pre-release
// counts like any other.
std::optional<bool> satisfies(std::string_view version, std::string_view specifiers);
bool is_specifier(std::string_view specifiers);

}  // namespace cuwhy::compat
