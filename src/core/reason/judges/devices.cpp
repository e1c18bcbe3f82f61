// How many GPUs the job can see, against how many it wants.
#include <fmt/core.h>

#include <algorithm>

#include "reason/judges/judges.hpp"
#include "util/text.hpp"

namespace cuwhy::reason {
namespace {

struct Count {
    std::int64_t gpus;
    const Fact* fact;
};

std::optional<Count> visible_gpus(const Facts& facts) {
    if (const Fact* visible = facts.best("env.CUDA_VISIBLE_DEVICES");
        visible != nullptr && !visible->value.empty() && is_digit(visible->value[0])) {
        return Count{static_cast<std::int64_t>(words(visible->value, ", ").size()), visible};
    }
    if (const auto count = parse_integer(facts.value("gpu.count")))
        return Count{*count, facts.best("gpu.count")};
    std::optional<Count> listed;
    for (const Fact* name : facts.all("gpu.name")) {
        if (name->place.gpu && (!listed || *name->place.gpu >= listed->gpus))
            listed = Count{*name->place.gpu + 1, name};
    }
    return listed;
}

}  // namespace

void judge_devices(const Setup& setup, Findings& findings) {
    const Facts& facts = setup.facts;
    const auto visible = visible_gpus(facts);
    const auto ranks = parse_integer(facts.value("job.ranks_per_node"));
    if (visible && ranks && visible->gpus > 0 && *ranks > visible->gpus) {
        findings.push_back({"more-ranks-than-gpus",
                            fmt::format("{} ranks are started for {} visible GPUs", *ranks, visible->gpus),
                            support_of({facts.best("job.ranks_per_node"), visible->fact})});
    }
    std::vector<std::string> hosts;
    for (const Fact* host : facts.all("job.host")) hosts.push_back(host->value);
    std::sort(hosts.begin(), hosts.end());
    if (std::unique(hosts.begin(), hosts.end()) - hosts.begin() > 1) {
        findings.push_back(
            {"spans-hosts", "the job runs on several hosts", support_of({facts.best("job.host")})});
    }
}

}  // namespace cuwhy::reason
