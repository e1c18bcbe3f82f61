#include "compat/pep440.hpp"

#include <algorithm>
#include <limits>
#include <tuple>

#include "util/pattern.hpp"
#include "util/text.hpp"

namespace cuwhy::compat {
namespace {

constexpr auto kLast = std::numeric_limits<std::int64_t>::max();

std::int64_t number(std::string_view digits) {
    return digits.empty() ? 0 : parse_integer(digits).value_or(kLast - 1);
}

auto sort_key(const PackageVersion& version) {
    auto release = version.release;
    while (!release.empty() && release.back() == 0) release.pop_back();
    // 1.0.dev1 comes before 1.0a1, and that before 1.0.
    const char stage = version.dev && !version.post ? ' ' : 'z';
    std::vector<std::pair<std::int64_t, std::string>> local;  // words come before numbers
    for (const auto& part : version.local) {
        const bool is_number = std::ranges::all_of(part, is_digit);
        local.emplace_back(is_number ? number(part) : -1, is_number ? "" : part);
    }
    return std::tuple(version.epoch, release, version.pre.value_or(std::pair(stage, 0)),
                      version.post.value_or(-1), version.dev.value_or(kLast), local);
}

bool is_in_series(PackageVersion version, const PackageVersion& series, std::size_t parts) {
    version.release.resize(parts);
    return version.epoch == series.epoch &&
           std::equal(version.release.begin(), version.release.end(), series.release.begin());
}

// 2.0rc1 is not below 2.0, since no one who asks for that wants it.
bool is_below(const PackageVersion& version, PackageVersion bound) {
    if (!bound.pre && !bound.dev) bound.dev = 0;
    return version < bound;
}

// Likewise 2.0.post1 is not above 2.0.
bool is_above(const PackageVersion& version, PackageVersion bound) {
    if (!bound.post && !bound.dev) bound.post = kLast;
    return version > bound;
}

std::optional<bool> meets_clause(std::string_view spelt, std::string_view clause) {
    static const Pattern form(R"(^(===|~=|==|!=|<=|>=|<|>)\s*([^\s;)]*)$)");
    const auto match = form.search(clause);
    if (!match) return std::nullopt;
    const auto relation = (*match)[1];
    auto text = (*match)[2];
    if (relation == "===") return lower(spelt) == lower(text);

    const bool is_series = text.ends_with(".*");
    if (is_series) text.remove_suffix(2);
    const auto bound = PackageVersion::parse(text);
    auto version = PackageVersion::parse(spelt);
    if (!bound || !version) return std::nullopt;
    if (bound->local.empty()) version->local.clear();
    if (relation == "==" || relation == "!=") {
        if (is_series && (bound->pre || bound->post || bound->dev || !bound->local.empty()))
            return std::nullopt;
        const bool equal =
            is_series ? is_in_series(*version, *bound, bound->release.size()) : version == bound;
        return equal == (relation == "==");
    }
    if (is_series || !bound->local.empty()) return std::nullopt;
    if (relation == "<") return is_below(*version, *bound);
    if (relation == ">") return is_above(*version, *bound);
    if (relation == "<=") return version <= bound;
    if (relation == ">=") return version >= bound;
    if (bound->release.size() < 2) return std::nullopt;
    return version >= bound && is_in_series(*version, *bound, bound->release.size() - 1);
}

}  // namespace

std::optional<PackageVersion> PackageVersion::parse(std::string_view text) {
    static const Pattern form(R"(^v?(?:(\d+)!)?(\d+(?:\.\d+)*))"
                              R"((?:[-_.]?(alpha|beta|preview|pre|a|b|c|rc)[-_.]?(\d*))?)"
                              R"((-(\d+)|[-_.]?(?:post|rev|r)[-_.]?(\d*))?)"
                              R"(([-_.]?dev[-_.]?(\d*))?)"
                              R"((?:\+([a-z\d]+(?:[-_.][a-z\d]+)*))?$)");
    const auto plain = lower(trim(text));
    const auto found = form.search(plain);
    if (!found) return std::nullopt;
    const Match& match = *found;
    PackageVersion version{.epoch = number(match[1])};
    for (const auto part : words(match[2], ".")) version.release.push_back(number(part));
    if (!match[3].empty()) version.pre.emplace(match[3][0] <= 'b' ? match[3][0] : 'r', number(match[4]));
    if (!match[5].empty()) version.post = number(match[6]) + number(match[7]);
    if (!match[8].empty()) version.dev = number(match[9]);
    for (const auto part : words(match[10], "-_.")) version.local.emplace_back(part);
    return version;
}

std::weak_ordering PackageVersion::operator<=>(const PackageVersion& other) const {
    return sort_key(*this) <=> sort_key(other);
}

std::optional<bool> satisfies(std::string_view version, std::string_view specifiers) {
    bool all = true;
    for (const auto clause : split(specifiers, ',')) {
        const auto met = trim(clause).empty() ? true : meets_clause(version, trim(clause));
        if (!met) return std::nullopt;
        all = all && *met;
    }
    return all;
}

bool is_specifier(std::string_view specifiers) {
    return satisfies("0", specifiers).has_value();
}

}  // namespace cuwhy::compat
