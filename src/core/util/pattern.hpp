#pragma once

#include <atomic>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cuwhy {

// The groups of one match, as views into the searched text. Group 0 is the whole match.
struct Match {
    std::vector<std::string_view> groups;
    std::string_view rest;  // the text after the match

    std::string_view operator[](std::size_t index) const { return groups[index]; }
};

// A regular expression over bytes (RE2: linear time), compiled on first use. Safe to share between
// threads, and free to declare as a constant.
class Pattern {
public:
    enum class Case { exact, any };

    constexpr explicit Pattern(std::string_view source, Case letter_case = Case::exact)
        : source_(source), case_(letter_case) {}
    Pattern(const Pattern&) = delete;
    Pattern& operator=(const Pattern&) = delete;
    ~Pattern();

    bool found_in(std::string_view text) const;
    std::optional<Match> search(std::string_view text) const;
    std::vector<Match> search_all(std::string_view text) const;
    // `replacement` may hold \1 to \9.
    std::string replace_all(std::string_view text, std::string_view replacement) const;
    // The text of the group called `name`; empty if there is none.
    std::string_view named(const Match& match, std::string_view name) const;
    bool has_group(std::string_view name) const;
    // Why the source does not compile; empty if it does.
    std::string error() const;

private:
    struct Compiled;

    const Compiled& compiled() const;
    bool is_screened_out(std::string_view text) const;
    std::optional<Match> search_from(std::string_view text, std::size_t start) const;

    std::string_view source_;
    Case case_;
    mutable std::atomic<const Compiled*> compiled_{nullptr};
    mutable std::atomic<int> screenings_{0};
};

}  // namespace cuwhy
