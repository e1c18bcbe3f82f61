#include "util/pattern.hpp"

#include <re2/re2.h>

#include <memory>

#include "util/pattern_screen.hpp"

namespace cuwhy {
namespace {

re2::StringPiece piece(std::string_view text) {
    return {text.data(), text.size()};
}

}  // namespace

Pattern::~Pattern() {
    delete compiled_.load();
}

const re2::RE2& Pattern::compiled() const {
    const re2::RE2* existing = compiled_.load(std::memory_order_acquire);
    if (existing != nullptr) return *existing;
    re2::RE2::Options options;
    // Logs hold invalid UTF-8, which `.` would not match.
    options.set_encoding(re2::RE2::Options::EncodingLatin1);
    options.set_case_sensitive(case_ == Case::exact);
    options.set_log_errors(false);
    auto fresh = std::make_unique<re2::RE2>(piece(source_), options);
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
    return compiled().Match(piece(text), 0, text.size(), re2::RE2::UNANCHORED, nullptr, 0);
}

std::optional<Match> Pattern::search_from(std::string_view text, std::size_t start) const {
    if (is_screened_out(text)) return std::nullopt;
    const auto& regex = compiled();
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
    if (!is_screened_out(text)) re2::RE2::GlobalReplace(&result, compiled(), piece(replacement));
    return result;
}

std::string_view Pattern::named(const Match& match, std::string_view name) const {
    const auto& groups = compiled().NamedCapturingGroups();
    const auto found = groups.find(std::string(name));
    return found == groups.end() ? std::string_view{} : match[found->second];
}

bool Pattern::has_group(std::string_view name) const {
    return compiled().NamedCapturingGroups().contains(std::string(name));
}

std::string Pattern::error() const {
    return compiled().error();
}

}  // namespace cuwhy
