#include "watch/stacks/pace.hpp"

#include <algorithm>

#include "util/text.hpp"

namespace cuwhy::watch {
namespace {

// The process and its descendants, less the ranks that it has started and theirs.
std::vector<const Activity*> crew_of(const Activity& own, const std::vector<Activity>& all) {
    std::vector<const Activity*> crew{&own};
    for (std::size_t next = 0; next < std::min(crew.size(), all.size()); ++next) {
        for (const Activity& one : all) {
            if (one.parent == crew[next]->pid && !one.has_collective_threads && !one.has_gloo_threads)
                crew.push_back(&one);
        }
    }
    return crew;
}

bool is_at_work(const Activity* one) {
    return one->busy || one->moves_data;
}

// As a shell's loop does.
bool runs_one_child_after_another(const Activity* one) {
    return contains(one->waits_in, "do_wait") && one->wakings > 0;
}

}  // namespace

// A loop can be at the same line at both looks, but its thread has then been woken in between. One that
// sleeps, or polls a GPU, wakes itself.
CallStack::Pace pace_at_one_line(const Frame& line, const Activity& own, const std::vector<Activity>& all) {
    using enum CallStack::Pace;
    if (own.main_thread_is_busy) return busy;
    // A `select` of files counts too: without leave to trace, it cannot be told from an old Python's sleep.
    const bool sleeps = own.main_thread_sleeps || contains(own.waits_in, "select");
    const bool wakes_itself = sleeps || (contains(own.waits_in, "poll") && own.has_collective_threads);
    if (!wakes_itself && own.wakings > (contains(own.waits_in, "futex") ? 0 : 1)) return moving;
    const auto crew = crew_of(own, all);
    if (std::ranges::any_of(crew, is_at_work)) return working;
    if (sleeps) return own.wakings > 0 ? polling : stuck;
    const bool may_await_a_child = !contains(own.waits_in, "futex");
    const bool may_await_a_thread = base_name(line.file) == "threading.py";
    if ((may_await_a_child || may_await_a_thread) && std::ranges::any_of(crew, &Activity::converses))
        return working;
    return may_await_a_child && std::ranges::any_of(crew, runs_one_child_after_another) ? polling : stuck;
}

}  // namespace cuwhy::watch
