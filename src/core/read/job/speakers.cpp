#include "read/job/speakers.hpp"

#include <algorithm>

namespace cuwhy::read {
namespace {

constexpr std::size_t kMostSpeakers = 200'000;
constexpr int kFirstUnsure = -2;  // -1 stands for no rank in the reader's tables

}  // namespace

std::optional<int> Speakers::number_of(const Labels& labels) {
    if (labels == Labels{}) return std::nullopt;
    if (const auto known = numbers_.find(labels); known != numbers_.end()) return known->second;
    is_full_ |= numbers_.size() == kMostSpeakers;
    if (is_full_) return labels.rank;
    learn(labels);
    const int number = labels.rank.value_or(kFirstUnsure - static_cast<int>(unsure_.size()));
    const auto added = numbers_.emplace(labels, number).first;
    if (!labels.rank) unsure_.push_back(&added->first);
    return number;
}

void Speakers::learn(const Labels& labels) {
    is_full_ |= first_rank_.size() + rank_of_pid_.size() + task_of_rank_.size() + host_of_task_.size() >
                4 * kMostSpeakers;
    if (is_full_) return;
    if (labels.task && !labels.host.empty()) host_of_task_[*labels.task] = labels.host;
    if (!labels.rank) return;
    const int rank = *labels.rank;
    if (labels.task) task_of_rank_[rank] = *labels.task;
    if (labels.task && (labels.task != rank || labels.local_rank)) tasks_are_nodes_ = true;
    if (labels.pid != 0) rank_of_pid_[{labels.pid, labels.host}] = rank;
    if (!labels.local_rank || *labels.local_rank > rank) return;
    for (const auto& host : {labels.host, std::string()}) {
        auto& first =
            first_rank_.emplace(std::pair(labels.task.value_or(-1), host), rank - *labels.local_rank)
                .first->second;
        if (first != rank - *labels.local_rank) first.reset();
    }
}

std::optional<int> Speakers::rank_of(const Labels& labels) const {
    if (labels.rank) return labels.rank;
    if (labels.task && !labels.local_rank && !tasks_are_nodes_) return labels.task;
    if (const auto exact = rank_of_pid_.find({labels.pid, labels.host}); exact != rank_of_pid_.end())
        return exact->second;
    // Ray names no address for its own node, and torchrun no host before its summary.
    const auto same_pid = rank_of_pid_.lower_bound({labels.pid, ""});
    if (labels.host.empty() && same_pid != rank_of_pid_.end() && same_pid->first.first == labels.pid &&
        std::next(same_pid) == rank_of_pid_.lower_bound({labels.pid + 1, ""})) {
        return same_pid->second;
    }
    if (labels.local_rank) {
        auto first = first_rank_.find({labels.task.value_or(-1), labels.host});
        if (first == first_rank_.end()) first = first_rank_.find({labels.task.value_or(-1), ""});
        const bool known = first != first_rank_.end() && first->second;
        if (known) return *first->second + *labels.local_rank;
        const bool one_node = first == first_rank_.end() && labels.task.value_or(0) == 0 && labels.pid == 0;
        return one_node && !labels.named_rank ? labels.local_rank : labels.named_rank;
    }
    return labels.named_rank;
}

Labels Speakers::complete(Labels labels) const {
    labels.rank = rank_of(labels);
    if (const auto task = task_of_rank_.find(labels.rank.value_or(-1));
        !labels.task && task != task_of_rank_.end())
        labels.task = task->second;
    const auto host = host_of_task_.find(labels.task.value_or(-1));
    if (labels.host.empty() && host != host_of_task_.end()) labels.host = host->second;
    return labels;
}

void Speakers::settle(Place& place) const {
    if (!place.rank) return;
    const auto labels =
        complete(*place.rank >= 0 ? Labels{.rank = place.rank} : *unsure_[kFirstUnsure - *place.rank]);
    place.rank = labels.rank;
    if (place.host.empty()) place.host = labels.host;
}

}  // namespace cuwhy::read
