#include <algorithm>

#include "reason/pods/lives.hpp"
#include "util/text.hpp"

namespace cuwhy::reason {
namespace {

using End = Life::End;

const kube::Condition* first_condition(const PodJob& job, std::string_view types, bool holds = true) {
    for (const auto* workload : job.workloads) {
        for (const auto type : words(types)) {
            const auto* condition = workload->condition(type);
            if (condition != nullptr && condition->holds == holds) return condition;
        }
    }
    return nullptr;
}

std::optional<kube::Told> refusal_of(const PodJob& job) {
    const auto* condition = first_condition(job, "ReplicaFailure");
    if (condition != nullptr && !condition->told.message.empty()) return condition->told;
    const auto* event = last_among(job.events, "FailedCreate FailedCreatePod");
    if (event == nullptr) return std::nullopt;
    // The events of a ReplicaSet that a rollout has replaced stay for an hour.
    const auto has_conditions = [](const kube::Workload* one) {
        return one->kind == "Deployment" && !one->conditions.empty();
    };
    if (condition == nullptr && std::ranges::any_of(job.workloads, has_conditions)) return std::nullopt;
    const auto* made = last_among(job.events, "SuccessfulCreate SuccessfulCreatePod");
    const bool is_over = made != nullptr && made->time > event->time;
    return is_over || contains(event->told.message, "already exists") ? std::nullopt
                                                                      : std::optional(event->told);
}

}  // namespace

Life life_of_workloads(const PodJob& job) {
    using enum Stop::Reason;
    if (job.is_superseded) return {End::succeeded};
    if (job.is_a_replica) return {};
    const auto* own = job.workloads.empty() ? nullptr : job.workloads.front();
    const auto* failure = first_condition(job, "Failed FailureTarget");
    const auto* event = last_among(job.events, "Completed DeadlineExceeded BackoffLimitExceeded");
    const bool is_described = own == nullptr || own->conditions.empty();
    if (is_described ? event != nullptr && event->told.reason == "Completed"
                     : own->has("Complete") || own->has("Completed") || own->has("Succeeded"))
        return {End::succeeded};
    if (failure != nullptr || (is_described && event != nullptr)) {
        const auto& told = failure != nullptr ? failure->told : event->told;
        const bool is_late =
            told.reason == "DeadlineExceeded" || contains(told.message, "longer than specified deadline");
        return {End::halted, is_late ? time_limit : gave_up, told};
    }
    if (const auto* waiting = first_condition(job, "QuotaReserved", false))
        return {End::halted, queued, waiting->told};
    if (const auto* suspended = first_condition(job, "Suspended"))
        return {End::halted,
                own->labels.contains("kueue.x-k8s.io/queue-name") ? queued : Stop::Reason::suspended,
                suspended->told};
    if (auto refusal = refusal_of(job)) return {End::halted, not_started, std::move(*refusal)};
    return {};
}

}  // namespace cuwhy::reason
