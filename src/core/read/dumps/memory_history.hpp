#pragma once

#include <map>
#include <unordered_map>

#include "formats/tree.hpp"
#include "model/memory_use.hpp"

namespace cuwhy::read {

// Who allocated what on one GPU, and when: a snapshot's history, with the tensors that are older than it.
class MemoryHistory {
public:
    // A tensor that is alive when the snapshot is taken. Add all before the history.
    void add_tensor(std::int64_t address, std::int64_t size, formats::Value frames);
    void add_events(formats::Value trace);
    // Fills in the holders, the history and the growth.
    void describe(MemoryUse& use) const;

private:
    // One Python stack. Its holder is the program's own line in it.
    struct Site {
        std::size_t holder = 0;
        bool in_forward = false;
    };
    struct Change {
        std::int64_t bytes = 0;  // negative when they are freed
        std::size_t site = 0;
    };

    std::size_t site_of(formats::Value frames);
    std::vector<std::size_t> starts_of_steps() const;
    std::vector<MemoryUse::Holder> holders_after(std::size_t changes) const;
    void describe_growth(const std::vector<std::int64_t>& levels, MemoryUse& use,
                         std::vector<MemoryUse::Holder>& holders) const;

    std::vector<std::optional<Frame>> holder_frames_{std::nullopt};
    std::map<std::pair<std::string, int>, std::size_t> holder_of_line_;
    std::vector<Site> sites_{Site{}};
    std::unordered_map<std::size_t, std::size_t> site_of_hash_;
    std::unordered_map<std::uint32_t, std::size_t> hash_of_frame_;
    std::unordered_map<std::uint32_t, std::size_t> site_of_list_;

    std::map<std::int64_t, Change> tensors_at_end_;  // by address, less those that the history accounts for
    std::vector<Change> older_;
    std::vector<Change> changes_;
    std::optional<std::size_t> changes_before_failure_;
    std::int64_t failed_request_ = 0;
};

// A size from a snapshot, within what any sum of them can hold.
std::int64_t size_in(formats::Value value, std::int64_t otherwise = 0);

}  // namespace cuwhy::read
