#include "app/about.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "app/about_pages.hpp"
#include "render/printable.hpp"
#include "util/pattern.hpp"
#include "util/signals.hpp"
#include "util/text.hpp"

namespace cuwhy::app {
namespace {

using knowledge::StatusCodesRow;

constexpr std::size_t kLongestQuestion = 2000;
constexpr std::size_t kSuggestions = 3;

const Pattern kXidQuestion(R"(xid\W*(?:\([^)]*\)\W*)?(?:errors?\W*)?0*(\d+))", Pattern::Case::any);
const Pattern kSxidQuestion(R"(sxid\W*(?:\([^)]*\)\W*)?(?:errors?\W*)?(\d+))", Pattern::Case::any);
const Pattern kNumberQuestion(R"(^(cudart|cuda|driver|cudnn|cublas|cufft|curand|cusolver|nccl|nvml|dcgm)?)"
                              R"((runtime|driver)?(?:error|status|code)*0*(\d+)$)");

// Without case, spaces, hyphens and underscores.
std::string spelling_of(std::string_view words) {
    std::string key;
    for (const char c : words) {
        if (is_alnum(c)) key += to_lower(c);
    }
    return key;
}

struct Subjects {
    std::vector<const knowledge::Cause*> causes;
    std::vector<const StatusCodesRow*> statuses;
    std::vector<const knowledge::XidRow*> xids;

    bool empty() const { return causes.empty() && statuses.empty() && xids.empty(); }
};

template <typename Row, typename Test>
std::vector<const Row*> rows_where(std::span<const Row> rows, const Test& test) {
    std::vector<const Row*> found;
    for (const auto& row : rows) {
        if (test(row)) found.push_back(&row);
    }
    return found;
}

// The table lists a library's old era first, and most people ask about the new one.
const StatusCodesRow* newest_of(std::string_view name) {
    const auto rows = rows_where(knowledge::status_codes_table(), [&](const auto& row) {
        return row.name.raw == name && row.library.raw != "nccl-2.10";
    });
    return rows.empty() ? nullptr : rows.back();
}

Subjects named_exactly(const std::string& key) {
    const auto spelt = [&](std::string_view name) { return spelling_of(name) == key; };
    Subjects found;
    found.causes = rows_where(knowledge::causes(), [&](const auto& cause) { return spelt(cause.name); });
    if (!found.empty()) return found;
    found.statuses =
        rows_where(knowledge::status_codes_table(), [&](const auto& row) { return spelt(row.name.raw); });
    found.xids =
        rows_where(knowledge::xid_table(), [&](const auto& row) { return spelt(row.mnemonic.text()); });
    if (!found.empty()) return found;
    found.causes = rows_where(knowledge::causes(), [&](const auto& cause) {
        return std::any_of(cause.aliases.begin(), cause.aliases.end(), spelt);
    });
    return found;
}

// "700", "cuda error 77", "cudnn 4".
Subjects numbered(const Match& question) {
    const auto library = question[2] == "runtime" ? "cudart"
                         : question[2].empty()    ? question[1]
                                                  : question[2];
    Subjects found;
    found.statuses = rows_where(knowledge::status_codes_table(), [&](const auto& row) {
        const bool in_library =
            row.library.raw.starts_with(library) || (library == "cuda" && row.library.raw == "driver");
        // Nobody meets DCGM's numbers without its name.
        if (library.empty() && row.library.raw == "dcgm") return false;
        return in_library && row.number.text() == question[3];
    });
    if (const auto* xid = knowledge::find_xid(question[3]);
        xid != nullptr && library.empty() && xid->status.raw != "unused")
        found.xids = {xid};
    return found;
}

// A status's message, or a pasted line that holds a name or a message. The longest counts.
Subjects quoted_in(const std::string& key) {
    constexpr std::size_t kShortestQuoted = 11;
    const StatusCodesRow* best = nullptr;
    std::size_t best_size = 0;
    for (const auto& row : knowledge::status_codes_table()) {
        for (const auto& spelling : {spelling_of(row.name.raw), spelling_of(row.message.text())}) {
            const bool held =
                spelling == key || (spelling.size() >= kShortestQuoted && contains(key, spelling));
            if (!held || spelling.size() <= best_size) continue;
            best = &row;
            best_size = spelling.size();
        }
    }
    return best == nullptr ? Subjects{} : Subjects{.statuses = {best}};
}

Subjects mentioning(const std::string& key) {
    const auto mentions = [&](std::string_view text) {
        return key.size() >= 3 && contains(spelling_of(text), key);
    };
    return {
        rows_where(knowledge::causes(),
                   [&](const auto& cause) { return mentions(cause.name) || mentions(cause.title); }),
        rows_where(knowledge::status_codes_table(),
                   [&](const auto& row) { return mentions(row.name.raw) || mentions(row.message.text()); }),
        rows_where(knowledge::xid_table(), [&](const auto& row) {
            return row.status.raw != "unused" && (key == "xid" || key == "xids" || mentions(row.name.text()));
        })};
}

std::vector<std::string> near_spellings(const std::string& key) {
    std::vector<std::pair<int, std::string>> scored;
    const int allowed = std::clamp(static_cast<int>(key.size()) / 4, 1, 4);
    const auto consider = [&](std::string_view name) {
        const std::string spelling = spelling_of(name);
        if (spelling.size() + allowed < key.size()) return;
        if (const int distance = edit_distance(key, spelling); distance <= allowed)
            scored.emplace_back(distance, name);
    };
    for (const auto& cause : knowledge::causes()) {
        consider(cause.name);
        for (const auto alias : cause.aliases) consider(alias);
    }
    for (const auto& row : knowledge::status_codes_table()) consider(row.name.raw);
    std::sort(scored.begin(), scored.end());
    scored.erase(std::unique(scored.begin(), scored.end()), scored.end());
    std::vector<std::string> names;
    for (const auto& [distance, name] : scored) {
        if (names.size() < kSuggestions && distance <= scored.front().first + 1) names.push_back(name);
    }
    return names;
}

template <typename Row>
void add_entries(render::Page& page, const char* heading, const std::vector<const Row*>& rows) {
    if (rows.empty()) return;
    page.sections.push_back({.heading = heading});
    for (const Row* row : rows) page.sections.back().entries.push_back(entry_of(*row));
}

render::Page page_of(const Subjects& found, const std::string& question) {
    const bool one_status = std::all_of(found.statuses.begin(), found.statuses.end(), [&](const auto* row) {
        return row->name.raw == found.statuses.front()->name.raw;
    });
    if (one_status && found.causes.size() + found.xids.size() + (found.statuses.empty() ? 0 : 1) == 1) {
        if (!found.causes.empty()) return cause_page(*found.causes.front());
        if (!found.xids.empty()) return xid_page(*found.xids.front());
        const auto* newest = newest_of(found.statuses.front()->name.raw);
        return status_page(newest != nullptr ? *newest : *found.statuses.front());
    }
    render::Page page{"list", question, "this can mean several things; ask again with one of them"};
    add_entries(page, "causes", found.causes);
    add_entries(page, "statuses", found.statuses);
    add_entries(page, "Xids", found.xids);
    return page;
}

void tell_of_exit_status(render::Page& page, std::string_view number) {
    const auto signal = signal_name(small_number(number) - 128);
    if (!signal.starts_with("SIG")) return;
    page.sections.push_back(
        {.heading = "as an exit status",
         .paragraphs = {
             fmt::format("An exit status of {} is another matter: {} ended the job. `cuwhy run` tells why.",
                         number, signal)}});
}

}  // namespace

Result<render::Page> about(std::string_view words) {
    words = trim(words).substr(0, kLongestQuestion);
    if (words.empty()) return index_page();
    const std::string question = render::cut_end(render::printable(words), 80);
    if (const auto asked = kSxidQuestion.search(words)) {
        if (const auto* sxid = knowledge::find_sxid((*asked)[1])) return sxid_page(*sxid);
        return Error{fmt::format(
            "there is no page about SXid {}; its line in the kernel's log says whether it is fatal",
            (*asked)[1])};
    }
    if (const auto asked = kXidQuestion.search(words)) {
        if (const auto* xid = knowledge::find_xid((*asked)[1])) return xid_page(*xid);
        return Error{fmt::format("there is no page about Xid {}; `cuwhy about xid` lists those that have one",
                                 (*asked)[1])};
    }
    // Only case and underscores tell the runtime's name for many a status from the driver's.
    if (const auto* status = newest_of(words)) return status_page(*status);
    const std::string key = spelling_of(words);
    if (const auto asked = kNumberQuestion.search(key)) {
        if (const auto found = numbered(*asked); !found.empty()) {
            auto page = page_of(found, question);
            if (key == (*asked)[3]) tell_of_exit_status(page, key);
            return page;
        }
    }
    for (const auto find : {named_exactly, quoted_in, mentioning}) {
        if (const auto found = key.empty() ? Subjects{} : find(key); !found.empty())
            return page_of(found, question);
    }
    const auto near = near_spellings(key);
    return Error{fmt::format(
        "there is no page about '{}'. {}", question,
        near.empty() ? "`cuwhy about` lists the causes." : "Did you mean " + join(near, " or ") + "?")};
}

}  // namespace cuwhy::app
