#include "reason/pods/lives.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "util/text.hpp"

namespace cuwhy::reason {
namespace {

using End = Life::End;
using RunState = kube::Run::State;
using enum Stop::Reason;

Life halted(Stop::Reason why, kube::Told told) {
    return {End::halted, why, std::move(told)};
}

// Within one second the order is not known.
bool is_followed_by(const kube::Event& event, const KnownPod& pod, std::string_view reasons) {
    const auto* next = pod.last_event(reasons);
    return next != nullptr && next->time > event.time;
}

Life after_eviction(const kube::Told& told) {
    const bool is_its_own = contains(told.message, "exceed") && !contains(told.message, "low on resource");
    const bool filled_the_disk =
        contains(told.message, "resource: ephemeral-storage") && contains(told.message, "was using");
    return halted(is_its_own || filled_the_disk ? outgrew_storage : evicted, told);
}

std::optional<Life> by_own_reason(const KnownPod& pod) {
    const auto& reason = pod.told.reason;
    if (reason.empty() || pod.phase == "Succeeded") return std::nullopt;
    if (reason == "Evicted") return after_eviction(pod.told);
    if (reason == "Terminated" || contains(reason, "Shutdown")) return halted(evicted, pod.told);
    if (reason == "NodeLost") return halted(node_failed, pod.told);
    if (reason == "DeadlineExceeded") return halted(time_limit, pod.told);
    if (reason == "Preempting") return halted(preempted, pod.told);
    return pod.phase == "Failed" ? std::optional(halted(not_started, pod.told)) : std::nullopt;
}

std::optional<Life> by_disruption(const KnownPod& pod, const Census& census) {
    const auto* node = census.node(pod.spec.node);
    const bool is_lost = node != nullptr && node->is_down();
    const auto* event = pod.last_event("Preempted Preempting Evicted Evict TaintManagerEviction ScaleDown");
    const bool is_over = !pod.has_object() || pod.is_being_deleted || pod.phase == "Failed";
    if (event != nullptr && is_over && !is_followed_by(*event, pod, "Scheduled") &&
        !contains(event->told.message, "Cancelling")) {
        if (event->told.reason == "Evicted") return after_eviction(event->told);
        return halted(event->told.reason.starts_with("Preempt") ? preempted
                      : is_lost                                 ? node_failed
                                                                : evicted,
                      event->told);
    }
    if (pod.has("DisruptionTarget")) {
        auto told = pod.condition("DisruptionTarget")->told;
        if (told.reason.empty()) told.reason = "DisruptionTarget";
        const bool has_no_node = is_lost || told.reason == "DeletionByPodGC";
        return halted(told.reason == "PreemptionByScheduler" ? preempted
                      : has_no_node                          ? node_failed
                                                             : evicted,
                      told);
    }
    if (pod.phase != "Running" && pod.phase != "Pending") return std::nullopt;
    if (is_lost) {
        auto told = node->condition("Ready")->told;
        told.reason = "node " + node->name + " is not ready";
        return halted(node_failed, told);
    }
    // Nothing updates the containers' states then.
    const auto seems_ready = [](const kube::Container& one) { return one.is_init || one.is_ready; };
    event = pod.last_event("NodeNotReady");
    if (event != nullptr && node == nullptr && pod.condition("Ready") != nullptr && !pod.has("Ready") &&
        std::ranges::all_of(pod.spec.containers, seems_ready))
        return halted(node_failed, event->told);
    return std::nullopt;
}

std::optional<Life> while_unscheduled(const KnownPod& pod, std::int64_t now) {
    constexpr std::int64_t kSecondsToBeSeen = 60;
    const auto* event = pod.last_event("FailedScheduling");
    const bool has_moved_on = pod.last_event("Scheduled Pulling Pulled Created Started Killing") != nullptr;
    if (!pod.spec.node.empty() ||
        (pod.has_object() ? pod.phase != "Pending" : event == nullptr || has_moved_on))
        return std::nullopt;
    const auto* condition = pod.condition("PodScheduled");
    if (condition != nullptr && condition->holds) return std::nullopt;
    const auto* more_nodes = pod.last_event("TriggeredScaleUp NotTriggerScaleUp FailedScaleUp");
    if (more_nodes != nullptr && more_nodes->told.reason == "TriggeredScaleUp")
        return halted(queued, more_nodes->told);
    if (condition != nullptr && condition->told.reason == "SchedulingGated")
        return halted(queued, condition->told);
    if (condition != nullptr && !condition->told.message.empty())
        return Life{.end = End::unplaced, .told = condition->told};
    if (event != nullptr) return Life{.end = End::unplaced, .told = event->told};
    if (now > 0 && now - pod.created < kSecondsToBeSeen) return Life{};
    return Life{.end = End::unplaced,
                .told = {"Pending", "the pod has no node, and nothing here says why", pod.place}};
}

const kube::Event* probes_kill(const KnownPod& pod, std::string_view container) {
    const auto is_it = [&](const kube::Event* event) {
        return event->told.reason == "Killing" && contains(event->told.message, " probe") &&
               (container.empty() ||
                contains(event->told.message, fmt::format("ontainer {} failed", container)));
    };
    const auto found = std::find_if(pod.events.rbegin(), pod.events.rend(), is_it);
    return found == pod.events.rend() ? nullptr : *found;
}

bool was_signalled(const kube::Run& run) {
    constexpr int kKilled = 137;
    constexpr int kTerminated = 143;
    return run.status == kKilled || run.status == kTerminated;
}

// A table of events has no times to compare.
bool is_probes_doing(const kube::Event& kill, const kube::Run& run) {
    return kill.time > 0 ? kill.time >= run.started : was_signalled(run) || run.status == 0;
}

Life after_run(const KnownPod& pod, const kube::Container& container, const kube::Run& run) {
    Life life{.end = End::failed, .told = run.told};
    const auto& reason = run.told.reason;
    const auto* kill = probes_kill(pod, container.name);
    if (reason == "OOMKilled") {
        life.end = End::oom_killed;
    } else if (reason == "StartError" || reason == "ContainerCannotRun") {
        life = halted(not_started, run.told);
        if (const auto* event = pod.last_event("Failed"); event != nullptr && run.told.message.empty())
            life.told = event->told;
    } else if (reason == "ContainerStatusUnknown" || reason == "Unknown") {  // its exit code is made up
        life =
            pod.is_being_deleted
                ? Life{.end = End::stopped, .told = run.told}
                : halted(lost, {reason,
                                "its node lost track of container " + container.name + ", as after a reboot",
                                run.told.place});
    } else if (kill != nullptr && is_probes_doing(*kill, run)) {
        life = halted(failed_probe, kill->told);
    } else if (pod.is_being_deleted && was_signalled(run)) {
        life.end = End::stopped;
    } else if (run.status == 0) {
        life = halted(restarts, container.now.told);
    }
    life.container = &container;
    life.run = &run;
    return life;
}

// The warning that keeps it from starting, unless it has got further since.
const kube::Event* obstructing_event(const KnownPod& pod) {
    const auto* event = pod.last_event("UnexpectedAdmissionError TopologyAffinityError");
    if (event == nullptr)
        event = pod.last_event(
            "Failed FailedCreatePodSandBox FailedMount FailedAttachVolume ErrImageNeverPull InspectFailed");
    if (event == nullptr) return nullptr;
    const auto* start =
        pod.last_event(event->told.reason == "Failed" ? "Started" : "Pulling Pulled Created Started");
    if (start != nullptr && start->time >= event->time) return nullptr;
    // "Error: ErrImagePull" comes with another that says more.
    const bool is_terse = words(event->told.message).size() <= 2;
    for (const auto* other : pod.events) {
        if (is_terse && other->told.reason == event->told.reason &&
            other->told.message.size() > event->told.message.size())
            event = other;
    }
    return event;
}

std::optional<Life> by_container(const KnownPod& pod, const kube::Container& container) {
    const kube::Run& now = container.now;
    if (now.failed()) return after_run(pod, container, now);
    if (now.state != RunState::waiting) return std::nullopt;
    const bool is_held_back = now.told.reason == "CrashLoopBackOff" || now.told.reason == "RunContainerError";
    if (container.last.state == RunState::ended && is_held_back)
        return after_run(pod, container, container.last);
    const bool is_on_its_way = now.told.reason.empty() || now.told.reason == "ContainerCreating" ||
                               now.told.reason == "PodInitializing";
    const auto* event = obstructing_event(pod);
    if (is_on_its_way && event == nullptr) return std::nullopt;
    Life life =
        halted(is_held_back ? gave_up : not_started,
               event != nullptr && (is_on_its_way || now.told.message.empty()) ? event->told : now.told);
    life.container = &container;
    return life;
}

// Of several, one that the kernel killed, and then the first to end. Sidecars are killed when the rest has
// ended.
std::optional<Life> by_containers(const KnownPod& pod) {
    std::vector<Life> lives;
    for (const auto& container : pod.spec.containers) {
        if (auto life = by_container(pod, container)) lives.push_back(std::move(*life));
    }
    const auto order = [](const Life& life) {
        return std::tuple(life.end != End::oom_killed, life.run == nullptr, life.container->is_sidecar,
                          life.run != nullptr ? life.run->finished : 0);
    };
    return lives.empty() ? std::nullopt : std::optional(*std::ranges::min_element(lives, {}, order));
}

std::optional<Life> by_events_alone(const KnownPod& pod) {
    if (const auto* event = obstructing_event(pod)) return halted(not_started, event->told);
    const auto* back_off = pod.last_event("BackOff");
    if (const auto* kill = probes_kill(pod, "")) return halted(failed_probe, kill->told);
    return back_off != nullptr ? std::optional(halted(gave_up, back_off->told)) : std::nullopt;
}

Life present_life(const KnownPod& pod, const Census& census) {
    const bool is_gone = !pod.has_object() && census.cluster.now > 0;
    if (auto life = by_own_reason(pod)) return *life;
    if (auto life = by_disruption(pod, census)) return *life;
    if (pod.phase == "Succeeded") return {End::succeeded};
    if (is_gone) return {End::gone};
    auto life = while_unscheduled(pod, census.cluster.now);
    if (!life) life = pod.has_object() ? by_containers(pod) : by_events_alone(pod);
    if (life && !(life->has_not_started() && census.cluster.is_outdated)) return *life;
    return pod.phase == "Failed" ? halted(gave_up, {"Failed", "", pod.place}) : Life{};
}

// By their numbers, if no object tells which run is the present one.
int latest_run(const KnownPod& pod, const std::string& name) {
    const auto container = std::ranges::find(pod.spec.containers, name, &kube::Container::name);
    if (container != pod.spec.containers.end()) return container->restarts;
    int latest = 0;
    for (const auto* log : pod.logs)
        latest = std::max(latest, log->container == name ? log->run.value_or(0) : 0);
    return latest;
}

}  // namespace

std::vector<Life> lives_of(const KnownPod& pod, const Census& census) {
    std::vector<Life> lives;
    const auto add_earlier = [&](Life life, const std::string& container, int run) {
        std::ranges::copy_if(pod.logs, std::back_inserter(life.logs), [&](const auto* log) {
            return log->container == container && log->run.value_or(run) == run;
        });
        lives.push_back(std::move(life));
    };
    for (const auto& one : pod.spec.containers) {
        if (one.last.failed() && one.now.state != RunState::waiting && !one.has_done_its_part())
            add_earlier(after_run(pod, one, one.last), one.name, one.number_of(one.last));
    }
    Life present = present_life(pod, census);
    for (const auto* log : pod.logs) {
        const int latest = latest_run(pod, log->container);
        if (log->run.value_or(latest) == latest) present.logs.push_back(log);
        if (!pod.has_object() && log->run == latest - 1 && log->part == kube::PodLog::Part::latest)
            add_earlier({}, log->container, *log->run);
    }
    lives.push_back(std::move(present));
    for (auto& life : lives) life.pod = &pod;
    return lives;
}

}  // namespace cuwhy::reason
