#pragma once

#include <map>
#include <memory>
#include <set>

#include "model/collectives.hpp"

namespace cuwhy::reason {

using RankSet = std::set<int>;

struct ProcessGroup {
    std::string description;
    std::vector<int> members;
    std::map<int, const RecordedGroup*> parts;  // by rank
};

// One collective that somebody waits in.
struct Wait {
    const ProcessGroup* group = nullptr;
    RecordedCall call;
    RankSet waiting;
    RankSet absent;                                                // they have not entered it
    RankSet unheard;                                               // they left no dump
    RankSet finished;                                              // they are past it
    std::map<std::pair<std::string, std::string>, RankSet> calls;  // by operation and input
    bool is_sure = false;                                          // a rank says that it is unfinished
};

// Who waits in what, by the flight recorder's dumps of one job.
class RecordedWaits {
public:
    explicit RecordedWaits(const std::vector<std::shared_ptr<const FlightRecord>>& dumps);
    RecordedWaits(const RecordedWaits&) = delete;
    RecordedWaits& operator=(const RecordedWaits&) = delete;

    std::map<int, const FlightRecord*> records;  // by rank
    RankSet stale;                               // they have a dump that is an earlier job's
    std::vector<const Wait*> by_size;            // that in which most wait comes first
    RankSet waiting;
    RankSet awaited_peers;  // of sends and receives

private:
    using GroupKey = std::pair<std::string_view, int>;

    static GroupKey key_of(const RecordedGroup& part);
    void choose_records(const std::vector<std::shared_ptr<const FlightRecord>>& dumps);
    void join_group(int rank, const RecordedGroup& part);
    void note_position(int rank, const FlightRecord& record);
    void survey(Wait& wait) const;

    std::map<GroupKey, ProcessGroup> groups_;
    std::size_t members_ = 0;
    std::map<std::pair<GroupKey, std::int64_t>, Wait> waits_;
};

}  // namespace cuwhy::reason
