#pragma once

#include <map>
#include <set>

#include "model/job.hpp"
#include "read/job/attempts.hpp"
#include "read/job/events.hpp"
#include "read/job/speakers.hpp"

namespace cuwhy::read {

// Follows what launchers, the scheduler and the collective libraries say about a job's processes.
class LauncherReader {
public:
    struct Line {
        const Place& place;  // its rank is a number of Speakers
        const Labels& labels;
        std::string_view text;
        std::string_view with_prefixes;
    };

    LauncherReader(Speakers& speakers, Attempts& attempts) : speakers_(speakers), attempts_(attempts) {}

    void read(const Event& event, const Line& line);
    bool saw_an_exit() const { return !record_.exits.empty(); }
    bool is_full() const { return is_full_; }
    // The ranks of its places are numbers of Speakers.
    JobRecord finish();

private:
    // The process that an event speaks of: its own fields, on the node that the line came from.
    static Labels subject_of(const Event& event, const Line& line);
    Place place_of(const Labels& subject, const Line& line);
    void add_process(const Labels& subject, const Line& line);
    void add_exit(const Labels& subject, int status, const Line& line, bool of_task = false);

    void read_summary(const Event& event, const Line& line);
    void read_exit(const Event& event, const Line& line);
    void read_task_exits(const Event& event, const Line& line);
    void read_communicator(const Event& event, const Line& line);
    void read_stand(const Event& event, const Line& line);
    void read_stop(const Event& event, const Line& line);
    void read_course(const Event& event, const Line& line);
    bool is_tearing_down() const;

    Speakers& speakers_;
    Attempts& attempts_;
    JobRecord record_;
    bool is_full_ = false;
    std::map<std::pair<int, std::string>, Labels> entries_;  // of a summary being printed, by task and host
    std::set<std::pair<int, int>> told_to_end_;              // by task and pid
    std::map<std::pair<std::string, int>, int> largest_group_;  // by host and pid
    std::set<std::tuple<int, int, Stand::Kind>> stands_seen_;   // by segment and speaker
    std::optional<std::uint64_t> progress_at_teardown_;
};

}  // namespace cuwhy::read
