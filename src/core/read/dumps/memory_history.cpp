#include "read/dumps/memory_history.hpp"

#include <algorithm>

#include "read/dumps/python_stacks.hpp"
#include "setup/frames.hpp"
#include "util/byte_size.hpp"

namespace cuwhy::read {
namespace {

using formats::Value;
using Holder = MemoryUse::Holder;

constexpr std::size_t kMostHolders = 12;
constexpr std::size_t kHistoryPoints = 240;
constexpr std::size_t kMostSites = 100'000;
constexpr std::size_t kMostFramesHashed = 1000;
constexpr std::size_t kMostChanges = 8'000'000;
// The first makes the gradients and the optimiser's state, and the second meets them.
constexpr std::size_t kStepsToWarmUp = 2;
constexpr std::size_t kFewestSteps = kStepsToWarmUp + 3;
constexpr auto kLeastGrowth = static_cast<std::int64_t>(kMiB);

std::vector<std::int64_t> thinned(const std::vector<std::int64_t>& levels) {
    const auto points = std::min(levels.size(), kHistoryPoints);
    std::vector<std::int64_t> most(points);
    for (std::size_t index = 0; index < levels.size(); ++index) {
        auto& point = most[index * points / levels.size()];
        point = std::max(point, levels[index]);
    }
    return most;
}

}  // namespace

std::int64_t size_in(Value value, std::int64_t otherwise) {
    return std::clamp<std::int64_t>(value.integer(otherwise), 0, std::int64_t{1} << 39);
}

// A snapshot repeats a few stacks a million times, and shares their frames.
std::size_t MemoryHistory::site_of(Value frames) {
    const auto [listed, is_new_list] = site_of_list_.try_emplace(frames.identity());
    if (!is_new_list) return listed->second;
    std::size_t hash = 0;
    for (std::size_t index = 0; index < std::min(frames.size(), kMostFramesHashed); ++index) {
        const auto frame = frames.at(index);
        const auto [known, is_new] = hash_of_frame_.try_emplace(frame.identity());
        if (is_new)
            known->second = std::hash<std::string_view>{}(frame["filename"].text().substr(0, 500)) +
                            static_cast<std::size_t>(frame["line"].integer());
        hash = hash * 1'000'003 + known->second;
    }
    if (const auto known = site_of_hash_.find(hash); known != site_of_hash_.end())
        return listed->second = known->second;
    if (site_of_hash_.size() == kMostSites) return 0;

    const auto stack = python_frames(frames);
    if (stack.empty()) return site_of_hash_[hash] = 0;
    const Frame* own = users_frame(stack);
    const Frame& line = own != nullptr ? *own : stack.back();
    const auto [holder, is_new] = holder_of_line_.try_emplace({line.file, line.line}, holder_frames_.size());
    if (is_new) holder_frames_.emplace_back(line);
    sites_.push_back({holder->second, std::ranges::count(stack, "forward", &Frame::function) > 0});
    return listed->second = site_of_hash_[hash] = sites_.size() - 1;
}

void MemoryHistory::add_tensor(std::int64_t address, std::int64_t size, Value frames) {
    tensors_at_end_[address] = {size, site_of(frames)};
}

void MemoryHistory::add_events(Value trace) {
    std::unordered_map<std::int64_t, Change> alive;
    for (std::size_t index = trace.size() - std::min(trace.size(), kMostChanges); index < trace.size();
         ++index) {
        const auto event = trace.at(index);
        const auto action = event["action"].text();
        const auto address = event["addr"].integer();
        if (action == "alloc") {
            changes_.push_back(alive[address] = {size_in(event["size"]), site_of(event["frames"])});
            changes_before_failure_.reset();  // the job got over it
        } else if (action == "free_completed" || action == "free") {
            const auto known = alive.extract(address);
            const Change tensor =
                known ? known.mapped() : older_.emplace_back(Change{size_in(event["size"])});
            changes_.push_back({-tensor.bytes, tensor.site});
        } else if (action == "oom") {
            changes_before_failure_ = changes_.size();
            failed_request_ = std::max<std::int64_t>(event["size"].integer(), 0);
        }
    }
    for (const auto& [address, tensor] : alive) tensors_at_end_.erase(address);
}

std::vector<Holder> MemoryHistory::holders_after(std::size_t changes) const {
    std::vector<Holder> holders;
    holders.reserve(holder_frames_.size());
    for (const auto& frame : holder_frames_) holders.push_back({frame});
    const auto count = [&](const Change& change) {
        Holder& holder = holders[sites_[change.site].holder];
        holder.bytes += change.bytes;
        holder.tensors += change.bytes > 0 ? 1 : change.bytes < 0 ? -1 : 0;
    };
    for (const auto& [address, tensor] : tensors_at_end_) count(tensor);
    std::ranges::for_each(older_, count);
    std::for_each(changes_.begin(), changes_.begin() + static_cast<std::ptrdiff_t>(changes), count);
    return holders;
}

// A line outside the model that allocates again after each forward pass marks the steps. Inside the model,
// a loop over layers would pass for one.
std::vector<std::size_t> MemoryHistory::starts_of_steps() const {
    std::vector<std::vector<std::size_t>> returns(sites_.size());
    std::size_t last_forward = 0;
    for (std::size_t index = 0; index < changes_.size(); ++index) {
        const auto [bytes, site] = changes_[index];
        if (bytes <= 0 || site == 0) continue;
        if (sites_[site].in_forward) {
            last_forward = index;
        } else if (returns[site].empty() || returns[site].back() < last_forward) {
            returns[site].push_back(index);
        }
    }
    std::map<std::size_t, std::size_t> votes;
    for (const auto& of_site : returns) votes[of_site.size()] += of_site.size() >= kFewestSteps ? 1 : 0;
    const auto most = std::ranges::max_element(votes, {}, [](const auto& vote) { return vote.second; });
    if (most->second == 0) return {};
    return *std::ranges::find(returns, most->first, [](const auto& of_site) { return of_site.size(); });
}

void MemoryHistory::describe_growth(const std::vector<std::int64_t>& levels, MemoryUse& use,
                                    std::vector<Holder>& holders) const {
    const auto starts = starts_of_steps();
    use.steps = std::ssize(starts);
    if (starts.empty()) return;
    const auto steps = static_cast<std::int64_t>(starts.size() - kStepsToWarmUp - 1);
    std::int64_t rises = 0;
    for (auto step = kStepsToWarmUp + 1; step < starts.size(); ++step)
        rises += levels[starts[step]] > levels[starts[step - 1]] ? 1 : 0;
    const auto growth = levels[starts.back()] - levels[starts[kStepsToWarmUp]];
    if (rises * 5 < steps * 4 || growth < kLeastGrowth) return;
    use.growth = growth / steps;
    const auto before = holders_after(starts[kStepsToWarmUp]);
    const auto after = holders_after(starts.back());
    for (std::size_t index = 0; index < holders.size(); ++index) {
        const auto own = (after[index].bytes - before[index].bytes) / steps;
        if (own * 20 >= use.growth) holders[index].growth = own;
    }
}

void MemoryHistory::describe(MemoryUse& use) const {
    std::vector<std::int64_t> levels{0};  // before each change, and after the last
    for (const auto& holder : holders_after(0)) levels[0] += holder.bytes;
    for (const auto& change : changes_) levels.push_back(levels.back() + change.bytes);
    if (!changes_.empty()) use.history = thinned(levels);

    const auto peak = std::ranges::max_element(levels);
    const bool peak_is_past = *peak - levels.back() > levels.back() / 10;
    use.moment = changes_before_failure_ ? MemoryUse::Moment::out_of_memory
                 : peak_is_past          ? MemoryUse::Moment::peak
                                         : MemoryUse::Moment::snapshot;
    const auto moment =
        changes_before_failure_.value_or(peak_is_past ? peak - levels.begin() : changes_.size());
    use.held = levels[moment];
    use.requested = changes_before_failure_ ? failed_request_ : 0;

    auto holders = holders_after(moment);
    describe_growth(levels, use, holders);
    std::erase_if(holders, [](const Holder& holder) { return holder.bytes <= 0; });
    // What grows is worth showing even while it is small.
    std::ranges::stable_sort(holders, std::greater{},
                             [](const Holder& holder) { return std::pair(holder.growth, holder.bytes); });
    holders.resize(std::min(holders.size(), kMostHolders));
    std::ranges::stable_sort(holders, std::greater{}, &Holder::bytes);
    use.holders = std::move(holders);
}

}  // namespace cuwhy::read
