#pragma once

#include <map>
#include <vector>

#include "model/place.hpp"
#include "read/job/labels.hpp"

namespace cuwhy::read {

// Tells apart the processes that write to one document. What a label means often shows only later, so
// until the end a process without a sure rank goes by a negative number.
class Speakers {
public:
    // The number to keep in Place::rank meanwhile; none for a line without labels.
    std::optional<int> number_of(const Labels& labels);
    // These labels all belong to one process.
    void learn(const Labels& labels);
    // A launcher spoke under a task's label, so the tasks are nodes.
    void note_node_launcher() { tasks_are_nodes_ = true; }

    // The labels, with the rank and host that follow from all that was learnt.
    Labels complete(Labels labels) const;
    // Replaces the number in the place by the rank, and adds the host.
    void settle(Place& place) const;

    bool any() const { return !numbers_.empty(); }
    bool is_full() const { return is_full_; }

private:
    std::optional<int> rank_of(const Labels& labels) const;

    std::map<Labels, int> numbers_;
    std::vector<const Labels*> unsure_;
    bool tasks_are_nodes_ = false;
    bool is_full_ = false;
    std::map<std::pair<int, std::string>, int> rank_of_pid_;
    std::map<int, int> task_of_rank_;
    std::map<int, std::string> host_of_task_;
    // By task and host: the rank of local rank 0, or none if several nodes share that key.
    std::map<std::pair<int, std::string>, std::optional<int>> first_rank_;
};

}  // namespace cuwhy::read
