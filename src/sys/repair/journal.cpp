#include "repair/journal.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "host/host.hpp"
#include "host/user_folders.hpp"
#include "host/writing.hpp"
#include "repair/journal_format.hpp"
#include "util/path.hpp"
#include "util/text.hpp"

namespace cuwhy::repair {
namespace {

constexpr std::string_view kScratchPrefix = ".cuwhy-";
constexpr std::string_view kEntrySuffix = ".entry";

enum class Progress { not_made, made, changed_since };

bool is_there(const std::string& path) {
    return host::real().exists(path) || host::real().read_link(path);
}

Progress progress_of(const Change& change) {
    if (change.kind == Change::Kind::move) {
        if (is_there(change.path) == is_there(change.other_path)) return Progress::changed_since;
        return is_there(change.path) ? Progress::not_made : Progress::made;
    }
    const auto now = host::real().read(change.path, std::max(change.before.size(), change.after.size()));
    if (now && *now == change.before) return Progress::not_made;
    return now && *now == change.after ? Progress::made : Progress::changed_since;
}

Result<Done> make_change(const Change& change) {
    if (change.kind == Change::Kind::move) return host::move_to_new_name(change.path, change.other_path);
    return host::replace_contents(change.path, change.before, change.after, change.other_path);
}

Change reversed(Change change) {
    if (change.kind == Change::Kind::move) std::swap(change.path, change.other_path);
    std::swap(change.before, change.after);
    return change;
}

Error refusal(const Change& change, const std::string& entry) {
    std::string what = change.path + " has changed since the fix";
    if (change.kind == Change::Kind::move) {
        what = is_there(change.path) ? what + ": a new one has taken the place of " + change.other_path
                                     : change.other_path + " is gone";
    }
    return {what + ", so nothing was undone. The record is in " + entry +
            "; `cuwhy undo --forget` sets it aside and leaves the files as they are"};
}

Result<std::string> journal_folder() {
    const auto state = host::state_folder(host::real());
    if (state.empty())
        return Error{fmt::format("neither XDG_STATE_HOME nor {} names a folder",
                                 kOnWindows ? "LOCALAPPDATA" : "HOME")};
    return state + "/journal";
}

// The journal, for as long as this process has it to itself.
class Journal {
public:
    static Result<Journal> open() {
        const auto folder = journal_folder();
        if (!folder) return folder.error();
        if (const auto made = host::make_private_folders(*folder); !made) return made.error();
        auto lock = host::lock_file(*folder + "/lock");
        if (!lock) return lock.error();
        const auto entries = host::real().list(*folder);
        if (!entries) return entries.error();
        Journal journal(*folder, std::move(*lock));
        for (const auto& entry : *entries) {
            const auto number = parse_integer(entry.name.substr(0, entry.name.find('.'))).value_or(0);
            journal.highest_ = std::max(journal.highest_, std::min<std::int64_t>(number, INT32_MAX));
            if (number > 0 && entry.name.ends_with(kEntrySuffix)) journal.last_ = *folder + "/" + entry.name;
        }
        journal.sweep();
        return journal;
    }

    // Empty if there is none.
    const std::string& last() const { return last_; }

    Result<std::vector<Change>> read_last() const {
        const auto bytes = host::real().read(last_, SIZE_MAX / 2);
        if (!bytes) return bytes.error();
        auto changes = read_entry(*bytes);
        if (!changes) return Error{last_ + ": " + changes.error().message};
        return changes;
    }

    Result<Done> add(const std::vector<Change>& changes) {
        last_ = fmt::format("{}/{:010}{}", folder_, ++highest_, kEntrySuffix);
        return rewrite_last(changes);
    }

    Result<Done> rewrite_last(const std::vector<Change>& changes) const {
        if (changes.empty()) return host::remove_file(last_);
        return host::write_private(last_, write_entry(changes), folder_ + "/scratch");
    }

private:
    Journal(std::string folder, host::Descriptor lock) : folder_(std::move(folder)), lock_(std::move(lock)) {}

    // Removes what a killed run left half written.
    void sweep() const {
        (void)host::remove_file(folder_ + "/scratch");
        if (last_.empty()) return;
        for (const auto& change : read_last().value_or({})) {
            if (change.kind == Change::Kind::edit &&
                base_name(change.other_path).starts_with(kScratchPrefix)) {
                (void)host::remove_file(change.other_path);
            }
        }
    }

    std::string folder_;
    host::Descriptor lock_;
    std::string last_;
    std::int64_t highest_ = 0;
};

bool journal_exists() {
    const auto folder = journal_folder();
    if (!folder) return false;
    const auto info = host::real().stat(*folder);
    return info || !host::absent(info.error());
}

Error unjournalled(const Error& error) {
    return {"nothing was changed, as the journal for undo cannot be written (" + error.message +
                "); set XDG_STATE_HOME to a folder that works",
            error.code};
}

}  // namespace

Result<std::vector<Result<Applied>>> apply(const std::vector<Change>& changes) {
    auto journal = Journal::open();
    if (!journal) return unjournalled(journal.error());

    // Another run may have made some since they were planned.
    std::vector<Result<Applied>> results(changes.size(), Applied::already);
    std::vector<std::size_t> places;
    std::vector<Change> due;
    for (std::size_t i = 0; i < changes.size(); ++i) {
        const bool is_move = changes[i].kind == Change::Kind::move;
        if (is_move ? !is_there(changes[i].path) : progress_of(changes[i]) == Progress::made) continue;
        places.push_back(i);
        due.push_back(changes[i]);
        const auto scratch = std::string(kScratchPrefix) + host::unique_token() + "-" + std::to_string(i);
        if (!is_move) due.back().other_path = join_path(parent_path(changes[i].path), scratch);
    }
    if (due.empty()) return results;
    if (const auto added = journal->add(due); !added) return unjournalled(added.error());

    std::vector<Change> made;
    for (std::size_t i = 0; i < due.size(); ++i) {
        if (const auto done = make_change(due[i])) {
            results[places[i]] = Applied::now;
            made.push_back(due[i]);
        } else if (progress_of(due[i]) != Progress::made) {
            results[places[i]] = done.error();
        }
    }
    // If this fails, the full entry still undoes what was made.
    if (made.size() < due.size()) (void)journal->rewrite_last(made);
    return results;
}

Result<Undone> undo_last() {
    if (!journal_exists()) return Undone{};
    const auto journal = Journal::open();
    if (!journal) return journal.error();
    if (journal->last().empty()) return Undone{};
    const auto changes = journal->read_last();
    if (!changes)
        return Error{changes.error().message + ", so nothing was undone; `cuwhy undo --forget` sets it aside",
                     changes.error().code};

    Undone undone{.found = true};
    for (const auto& change : *changes) {
        const auto progress = progress_of(change);
        if (progress == Progress::changed_since) return refusal(change, journal->last());
        if (progress == Progress::made) undone.restored.insert(undone.restored.begin(), change);
    }
    for (const auto& change : undone.restored) {
        if (const auto done = make_change(reversed(change)); !done) {
            return Error{done.error().message + "; `cuwhy undo` will go on from here", done.error().code};
        }
    }
    if (const auto removed = journal->rewrite_last({}); !removed) return removed.error();
    return undone;
}

Result<std::string> forget_last() {
    if (!journal_exists()) return std::string();
    const auto journal = Journal::open();
    if (!journal) return journal.error();
    if (journal->last().empty()) return std::string();
    const auto kept = journal->last() + ".forgotten";
    if (const auto moved = host::move_to_new_name(journal->last(), kept); !moved) return moved.error();
    return kept;
}

}  // namespace cuwhy::repair
