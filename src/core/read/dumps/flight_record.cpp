// The keys are those of PyTorch's FlightRecorder.hpp.
#include "read/dumps/flight_record.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "read/dumps/python_stacks.hpp"
#include "read/job/labels.hpp"
#include "util/pattern.hpp"
#include "util/text.hpp"

namespace cuwhy::read {
namespace {

using formats::Value;
using State = FlightRecord::Position::State;

constexpr std::size_t kMostGroups = 1024;
constexpr std::size_t kMostBytesOfMembers = std::size_t{4} << 20;
constexpr std::size_t kLongestWord = 64;
constexpr std::size_t kFinishedCallsKept = 4;
constexpr std::size_t kCallsKept = 16;
constexpr std::int64_t kHighestRank = 1 << 20;

std::optional<int> rank_of_dump(const Place& place) {
    static const Pattern last_number(R"((?:^|\D)(\d{1,6})(?:\.[a-z]\w*)*$)");
    const auto& path = place.file();
    if (const auto named = labels_of_path(base_name(path)).labels.task) return named;
    if (const auto match = last_number.search(base_name(path))) return small_number((*match)[1]);
    return labels_of_path(path).labels.task;
}

// "[0, 1, 2, 3]"
std::vector<RankRun> members_in(std::string_view list) {
    std::vector<RankRun> runs;
    std::int64_t previous = -1;
    for (const auto word : words(list, "[], ")) {
        const auto rank = parse_integer(word).value_or(-1);
        if (rank < 0 || rank > kHighestRank) continue;
        const int step = static_cast<int>(rank - std::exchange(previous, rank));
        if (!runs.empty() && (runs.back().count == 1 || runs.back().stride == step)) {
            runs.back().stride = step;
            ++runs.back().count;
        } else {
            runs.push_back({static_cast<int>(rank)});
        }
    }
    return runs;
}

struct Entry {
    explicit Entry(Value fields)
        : fields(fields), name(fields["profiling_name"].text().substr(0, 2 * kLongestWord)) {}

    // "nccl:send 0->1"
    std::string_view operation() const {
        const auto rest = name.substr(name.find(':') + 1);
        return rest.substr(0, std::min(rest.find(' '), kLongestWord));
    }
    bool is_transfer() const {
        return fields["is_p2p"].integer() != 0 || operation() == "send" || operation() == "recv";
    }
    std::int64_t sequence() const { return fields["collective_seq_id"].integer(fields["seq_id"].integer()); }
    State state() const {
        if (fields["state"].text() == "completed") return State::completed;
        return fields["retired"].integer() != 0 ? State::retired : State::unfinished;
    }
    // Old dumps have only the number.
    std::string group() const {
        const auto named = fields["process_group"].at(0);
        return named.exists() ? std::string(named.text().substr(0, kLongestWord))
                              : std::to_string(fields["pg_id"].integer());
    }

    Value fields;
    std::string_view name;
};

// Only the number of elements must agree, and only in these.
std::string input_of(const Entry& entry) {
    constexpr std::string_view kUniform =
        " all_reduce broadcast reduce _all_gather_base _reduce_scatter_base ";
    constexpr std::size_t kMostDimensions = 16;
    if (!contains(kUniform, " " + std::string(entry.operation()) + " ")) return {};
    const auto shape = entry.fields["input_sizes"].at(0);
    if (!shape.exists()) return {};
    std::uint64_t elements = 1;
    for (std::size_t axis = 0; axis < std::min(shape.size(), kMostDimensions); ++axis)
        elements *= static_cast<std::uint64_t>(shape.at(axis).integer());
    const std::string type(entry.fields["input_dtypes"].at(0).text().substr(0, kLongestWord));
    return std::to_string(elements) + (type.empty() ? "" : " " + type) +
           (elements == 1 ? " element" : " elements");
}

RecordedCall call_of(const Entry& entry) {
    const auto operation = entry.operation();
    return {entry.sequence(), std::string(operation == "all_reduce_barrier" ? "barrier" : operation),
            input_of(entry)};
}

class Recording {
public:
    explicit Recording(Value dump) : status_(dump["pg_status"]) {
        const auto configs = dump["pg_config"];
        std::size_t allowance = kMostBytesOfMembers;
        for (std::size_t index = 0; index < std::min(configs.size(), kMostGroups); ++index) {
            const auto config = configs.at(index);
            const auto members = config["ranks"].text();
            auto& group =
                record_.groups[index_of(std::string(config["name"].text().substr(0, kLongestWord)))];
            group.description = config["desc"].text().substr(0, kLongestWord);
            if (members.size() > allowance) continue;
            allowance -= members.size();
            group.members = members_in(members);
        }
        for (const auto fields : dump["entries"]) add(Entry(fields));
    }

    FlightRecord finish(Place place) {
        record_.place = std::move(place);
        for (std::size_t index = 0; index < kept_.size(); ++index) {
            for (const Entry& entry : kept_[index]) record_.groups[index].calls.push_back(call_of(entry));
        }
        if (!newest_) return std::move(record_);
        record_.backend = newest_->name.substr(0, std::min(newest_->name.find(':'), kLongestWord));
        record_.last_second = newest_->fields["time_created_ns"].integer() / 1'000'000'000;
        const auto oldest =
            std::ranges::min_element(unfinished_, {}, [](const auto& one) { return one.second.first; });
        const bool waits = oldest != unfinished_.end();
        const Entry& entry = waits ? oldest->second.second : *newest_;
        static const Pattern other_end(R"((?:->|<-)(\d{1,6})$)");
        const auto peer = other_end.search(entry.name);
        record_.position = {waits ? State::unfinished : std::min(entry.state(), State::retired),
                            index_of(entry.group()),
                            call_of(entry),
                            entry.is_transfer(),
                            peer ? std::optional(small_number((*peer)[1])) : std::nullopt,
                            python_frames(entry.fields["frames"])};
        return std::move(record_);
    }

private:
    std::size_t index_of(std::string name) {
        const auto [found, is_new] = indexes_.try_emplace(name, record_.groups.size());
        if (is_new) {
            record_.groups.push_back({std::move(name)});
            kept_.emplace_back();
        }
        return found->second;
    }

    // A dump that leaves out what has completed lacks the ends of such batches.
    bool has_nothing_pending(const Entry& entry) const {
        const auto status = status_[std::to_string(entry.fields["pg_id"].integer())];
        return status["last_enqueued_collective"].integer(-1) ==
               status["last_completed_collective"].integer(-2);
    }

    void add(const Entry& entry) {
        if (entry.name.empty() || record_.groups.size() > kMostGroups) return;
        const auto index = index_of(entry.group());
        RecordedGroup& group = record_.groups[index];
        const auto state = entry.state();
        newest_ = entry;
        // PyTorch updates only the entry that ends a batch of calls, and never those in the batch.
        const bool ends_a_batch = entry.operation() == "coalesced";
        if (ends_a_batch && state != State::unfinished) unfinished_.erase(index);
        if (state == State::unfinished && !(entry.is_transfer() && has_nothing_pending(entry)))
            unfinished_.try_emplace(index, ++count_, entry);
        if (entry.is_transfer() || ends_a_batch) return;
        const auto sequence = std::max<std::int64_t>(entry.sequence(), 0);
        // A dump may leave out all that has completed.
        if (group.entered < 0) group.finished = sequence - 1;
        if (state == State::completed) group.finished = std::max(group.finished, sequence);
        group.entered = std::max(group.entered, sequence);
        auto& kept = kept_[index];
        if (state != State::unfinished && kept.size() >= kFinishedCallsKept) kept.erase(kept.begin());
        if (kept.size() < kCallsKept) kept.push_back(entry);
    }

    Value status_;
    FlightRecord record_;
    std::map<std::string, std::size_t> indexes_;
    std::vector<std::vector<Entry>> kept_;                             // for each group
    std::map<std::size_t, std::pair<std::size_t, Entry>> unfinished_;  // each group's oldest, with its order
    std::size_t count_ = 0;
    std::optional<Entry> newest_;
};

}  // namespace

FlightRecord read_flight_record(Value dump, Place place) {
    place.rank = rank_of_dump(place);
    return Recording(dump).finish(std::move(place));
}

}  // namespace cuwhy::read
