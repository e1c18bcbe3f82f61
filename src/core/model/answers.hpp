#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/report.hpp"

// What `cuwhy answers` finds.
namespace cuwhy {

// In the order in which they are shown. `unsupported`: nothing points to what it cures, nor against.
enum class Fit { fits, hides, risky, ruled_out, unsupported };

constexpr std::string_view name_of(Fit fit) {
    constexpr std::string_view kNames[] = {"fits", "only hides it", "risky", "ruled out", "no sign of it"};
    return kNames[static_cast<int>(fit)];
}

struct JudgedRemedy {
    std::string id;
    std::string title;
    Fit fit = Fit::unsupported;
    std::string because;
};

// One answer in a thread. All its text is a stranger's.
struct Reply {
    std::string author;
    std::string author_url;
    std::string url;
    std::string text;
    std::string licence;
    std::int64_t score = 0;  // reactions, votes or likes
    bool accepted = false;
    bool by_maintainer = false;
    std::vector<JudgedRemedy> remedies;
};

struct Discussion {
    std::string source;  // "index", or the name of the site that gave it
    std::string url;
    std::string title;

    // From the index.
    std::string summary;
    std::string cause;
    std::vector<std::string> concerns;  // frameworks and versions
    std::vector<JudgedRemedy> remedies;

    // From a site.
    std::string state;
    std::string author;
    std::string author_url;
    std::string licence;
    std::optional<std::int64_t> age_days;
    std::int64_t comments = 0;
    std::optional<std::int64_t> maintainer_comments;  // among those read, where the site tells
    std::vector<Reply> replies;                       // the best first
    std::vector<std::string> duplicates;              // the addresses of its copies
};

struct Site {
    std::string name;
    std::string search_url;  // for a browser
    std::string status;      // empty if it was not asked; else ok, partial or failed
    std::vector<std::string> notes;
};

struct Answers {
    Report report;
    std::string query;  // all that is sent
    std::vector<JudgedRemedy> remedies;
    std::vector<Discussion> threads;
    std::vector<Site> sites;
};

}  // namespace cuwhy
