#include "read/dumps/dump_lines.hpp"

namespace cuwhy::read {
namespace {

constexpr std::size_t kMostDumpedStacks = 8192;

}  // namespace

void DumpLines::read(std::string_view text, const Place& place) {
    python_.read(text, place);
    keep(python_.take());
    kernel_.read(text, place);
    ras_.read(text, place);
    if (ras_.is_open()) progress_at_report_ = progress_;
}

// A later look at a process replaces the earlier, and tells whether it moved.
void DumpLines::keep(std::vector<CallStack> stacks) {
    for (auto& stack : stacks) {
        const std::pair who(stack.place.rank.value_or(-1), stack.pid);
        const auto known = stack.kind == CallStack::Kind::look ? look_at_.find(who) : look_at_.end();
        if (known != look_at_.end()) {
            auto& [progress, earlier] = stacks_[known->second];
            if (stack.pid != 0) stack.pace = pace_between(earlier, stack);
            progress = progress_;
            earlier = std::move(stack);
        } else if (stacks_.size() == kMostDumpedStacks) {
            is_full_ = true;
        } else {
            if (stack.kind == CallStack::Kind::look) look_at_[who] = stacks_.size();
            stacks_.emplace_back(progress_, std::move(stack));
        }
    }
}

JobRecord DumpLines::finish(std::vector<std::string>& warnings) {
    keep(python_.take(true));
    JobRecord record;
    for (auto& [progress, stack] : stacks_) {
        const auto leeway = stack.kind == CallStack::Kind::crash ? kLinesOfAnEnding : kProgressOfALiveJob;
        if (progress_ - progress < leeway) record.stacks.push_back(std::move(stack));
    }
    if (auto fault = kernel_.finish()) record.stacks.push_back(std::move(*fault));
    if (progress_ - progress_at_report_ < kProgressOfALiveJob) record.ras_findings = ras_.finish();
    if (is_full_)
        warnings.push_back("only the stacks of its first " + std::to_string(kMostDumpedStacks) +
                           " processes were kept");
    return record;
}

}  // namespace cuwhy::read
