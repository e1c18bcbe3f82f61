#include "util/pattern.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <memory>

#include "util/pattern_screen.hpp"

namespace cuwhy {
namespace {

re2::StringPiece piece(std::string_view text) {
    return {text.data(), text.size()};
}

re2::RE2::Options options_for(Pattern::Case letter_case) {
    re2::RE2::Options options;
    // Logs hold invalid UTF-8, which `.` would not match.
    options.set_encoding(re2::RE2::Options::EncodingLatin1);
    options.set_case_sensitive(letter_case == Pattern::Case::exact);
    options.set_log_errors(false);
    return options;
}

using GroupNumbers = std::map<std::string, int>;

// At the first name that it meets, RE2 builds a table of all Unicode's letters: a twentieth of a paste's
// time.
std::string without_group_names(std::string_view source, GroupNumbers& numbers) {
    std::string plain;
    int groups = 0;
    for (bool in_class = false; !source.empty();) {
        std::size_t length = source[0] == '\\' ? 2 : 1;
        if (in_class) {
            in_class = source[0] != ']';
        } else if (source[0] == '[') {
            in_class = true;
            length = source.starts_with("[^]") ? 3 : source.starts_with("[]") ? 2 : 1;
        } else if (source.starts_with("(?P<") && source.find('>') != std::string_view::npos) {
            numbers.emplace(source.substr(4, source.find('>') - 4), ++groups);
            source.remove_prefix(source.find('>') + 1);
            plain += '(';
            continue;
        } else if (source[0] == '(' && !source.starts_with("(?")) {
            ++groups;
        }
        plain += source.substr(0, length);
        source.remove_prefix(std::min(length, source.size()));
    }
    return plain;
}

}  // namespace

struct Pattern::Compiled {
    Compiled(std::string_view source, Case letter_case)
        : regex(without_group_names(source, numbers), options_for(letter_case)) {}

    GroupNumbers numbers;
    re2::RE2 regex;
};

Pattern::~Pattern() {
    delete compiled_.load();
}

const Pattern::Compiled& Pattern::compiled() const {
    const Compiled* existing = compiled_.load(std::memory_order_acquire);
    if (existing != nullptr) return *existing;
    auto fresh = std::make_unique<Compiled>(source_, case_);
    return compiled_.compare_exchange_strong(existing, fresh.get()) ? *fresh.release() : *existing;
}

// Compiling is put off until a text could match, or screening has cost about as much.
bool Pattern::is_screened_out(std::string_view text) const {
    constexpr int kMostScreenings = 64;
    constexpr std::size_t kLongestScreened = 4096;
    return compiled_.load(std::memory_order_relaxed) == nullptr && text.size() <= kLongestScreened &&
           ++screenings_ <= kMostScreenings && !could_match(source_, text);
}

bool Pattern::found_in(std::string_view text) const {
    if (is_screened_out(text)) return false;
    return compiled().regex.Match(piece(text), 0, text.size(), re2::RE2::UNANCHORED, nullptr, 0);
}

std::optional<Match> Pattern::search_from(std::string_view text, std::size_t start) const {
    if (is_screened_out(text)) return std::nullopt;
    const auto& regex = compiled().regex;
    if (!regex.ok()) return std::nullopt;
    std::vector<re2::StringPiece> pieces(1 + regex.NumberOfCapturingGroups());
    const int count = static_cast<int>(pieces.size());
    if (!regex.Match(piece(text), start, text.size(), re2::RE2::UNANCHORED, pieces.data(), count)) {
        return std::nullopt;
    }
    Match match;
    match.groups.reserve(pieces.size());
    for (const auto& group : pieces) match.groups.emplace_back(group.data(), group.size());
    match.rest = text.substr(pieces[0].data() - text.data() + pieces[0].size());
    return match;
}

std::optional<Match> Pattern::search(std::string_view text) const {
    return search_from(text, 0);
}

std::vector<Match> Pattern::search_all(std::string_view text) const {
    std::vector<Match> matches;
    for (std::size_t start = 0; start <= text.size();) {
        auto match = search_from(text, start);
        if (!match) break;
        start = text.size() - match->rest.size() + ((*match)[0].empty() ? 1 : 0);
        matches.push_back(std::move(*match));
    }
    return matches;
}

std::string Pattern::replace_all(std::string_view text, std::string_view replacement) const {
    std::string result(text);
    if (!is_screened_out(text)) re2::RE2::GlobalReplace(&result, compiled().regex, piece(replacement));
    return result;
}

std::string_view Pattern::named(const Match& match, std::string_view name) const {
    const auto& groups = compiled().numbers;
    const auto found = groups.find(std::string(name));
    return found == groups.end() ? std::string_view{} : match[found->second];
}

bool Pattern::has_group(std::string_view name) const {
    return compiled().numbers.contains(std::string(name));
}

std::string Pattern::error() const {
    const re2::RE2 as_written(piece(source_), options_for(case_));
    if (!as_written.ok()) return as_written.error();
    const auto& [numbers, regex] = compiled();
    const bool is_followed = regex.ok() && numbers == as_written.NamedCapturingGroups();
    return is_followed ? "" : "its groups cannot be counted; write it without \\Q and [[:class:]]";
}

}  // namespace cuwhy
