#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/stack.hpp"

// What PyTorch's flight recorder and NCCL's RAS report say of a job's collectives.
namespace cuwhy {

struct RecordedCall {
    std::int64_t sequence = 0;  // within its group
    std::string operation;      // "all_reduce"
    std::string input;          // "32 Float elements", where every rank must give the same
};

// Evenly spaced ranks. Thousands of dumps each list thousands.
struct RankRun {
    int first = 0;
    int count = 1;
    int stride = 1;
};

// One rank's part in a process group.
struct RecordedGroup {
    std::string name;
    std::string description;
    std::vector<RankRun> members;
    std::int64_t entered = -1;        // the last collective; -1 if the dump has none
    std::int64_t finished = -1;       // the last that is known to have completed
    std::vector<RecordedCall> calls;  // around the first that did not
};

// One rank's dump, cut down to what tells where it stands.
struct FlightRecord {
    // Its oldest unfinished call, or else its last.
    struct Position {
        // Some releases retire a call that failed, and never mark one as completed.
        enum class State { completed, retired, unfinished };

        State state = State::completed;
        std::size_t group = 0;
        RecordedCall call;
        bool is_transfer = false;  // a send or receive
        std::optional<int> peer;   // of that, as a rank within the group
        std::vector<Frame> frames;
    };

    Place place;
    std::string backend;
    std::vector<RecordedGroup> groups;
    std::optional<Position> position;
    std::int64_t last_second = 0;  // of its newest entry, since 1970
};

// Some ranks of a communicator differ from the rest.
struct RasFinding {
    // The most telling first.
    enum class Kind { dead, unresponsive, behind, ahead };
    struct Member {
        std::optional<int> rank;  // only where the communicator spans the job
        int pid = 0;
        std::string host;
    };

    Kind kind = Kind::dead;
    Place place;
    std::vector<Member> members;
    std::string operation;  // of which they have launched fewer or more
    std::int64_t launched = 0;
    std::int64_t launched_by_others = 0;
};

}  // namespace cuwhy
