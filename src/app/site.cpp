#include "app/site.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "compat/cuda.hpp"
#include "inspect/stand_ins.hpp"
#include "setup/setup.hpp"
#include "util/text.hpp"

namespace cuwhy::app {
namespace {

// Flags are given too, under their own names.
bool is_lent(const Fact& fact) {
    return fact.origin == Origin::given && fact.name.starts_with_any({"gpu.", "driver."}) &&
           !fact.place.source.empty() && !fact.place.source.starts_with("--");
}

bool knows_the_gpus(const std::string& driver, const Facts& facts) {
    const auto ceiling = compat::cuda_ceiling(*Version::parse(driver), compat::Os::posix);
    return std::ranges::all_of(facts.all("gpu.capability"), [&](const Fact* gpu) {
        const auto* first = compat::first_cuda_for(*ComputeCapability::parse(gpu->value));
        return first == nullptr || ceiling >= Version::parse(first->cuda.text());
    });
}

bool accepts(const Fact& rule, const Account& fault) {
    const Setup& setup = *fault.setup;
    const auto package = setup.package.empty() ? setup.stack.framework.str() : setup.package;
    // All that the driver is too old for is one fault, and a rule for one package must not hide the others.
    const bool is_shared =
        fault.cause == "driver-too-old" &&
        std::ranges::any_of(fault.reasoning, [](const auto& step) { return step.starts_with("Also,"); });
    return rule.name == "site.accepted" && rule.value == fault.cause.view() &&
           (rule.subject.empty() || (rule.subject == package && !is_shared));
}

}  // namespace

bool shows_a_gpu(const Facts& facts) {
    return facts.has("gpu.name") || facts.has("gpu.capability") || facts.has("gpu.hidden") ||
           facts.has("gpu.vendor") || facts.has("pci.gpu");
}

void lend_sites_gpus(const inspect::Site& site, const MachineOptions& options, Snapshot& snapshot) {
    auto& facts = snapshot.facts;
    if (options.gpus.empty()) facts = *inspect::with_stand_ins(facts, site.gpus, {}, {.gpus = site.path});
    if (!options.driver.empty() || site.drivers.empty()) return;
    // What runs on the oldest driver runs on the others; but a new GPU cannot sit in a node with an old one.
    auto driver =
        std::ranges::find_if(site.drivers, [&](const auto& one) { return knows_the_gpus(one, facts); });
    if (driver == site.drivers.end()) --driver;
    if (driver != site.drivers.begin() && options.gpus.empty() && site.gpus.size() > 1) {
        snapshot.warnings.push_back(fmt::format(
            "the site's driver {} predates some of its GPUs, so only {} was judged; for the older "
            "nodes, name their GPU with --gpu",
            site.drivers.front(), *driver));
    }
    facts = *inspect::with_stand_ins(facts, {}, *driver, {.driver = site.path});
}

Facts without_overruled_loans(const Facts& machine, const Facts& log) {
    const bool shows_driver = log.has("driver.version") || log.has("driver.cuda");
    // The allocator knows what it had; a card's name tells neither its variant nor a slice of it.
    const bool shows_size = log.has("memory.requested") && log.has("gpu.memory.total");
    return machine.where([&](const Fact& fact) {
        if (shows_size && fact.name == "gpu.memory.total" && fact.origin == Origin::given) return false;
        return !is_lent(fact) || !(fact.name.starts_with("gpu.") ? shows_a_gpu(log) : shows_driver);
    });
}

void apply_sites_rules(reason::Inquiry& inquiry) {
    auto& record = inquiry.record;
    const auto& facts = record.facts;
    if (const auto lent = std::ranges::find_if(facts, is_lent); lent != facts.end()) {
        record.notes.push_back(
            fmt::format("no GPU was found here, so {} stands in for the compute nodes", lent->place.source));
    }
    std::erase_if(inquiry.suspects, [&](const reason::Suspect& suspect) {
        const Account& fault = suspect.account;
        const auto rule = std::ranges::find_if(facts, [&](const Fact& fact) { return accepts(fact, fault); });
        if (rule == facts.end()) return false;
        record.notes.push_back(fmt::format("accepted [{}]: {} ({}:{}{})", fault.cause, fault.summary,
                                           rule->place.source, rule->place.line,
                                           rule->text.empty() ? "" : ": " + rule->text));
        return true;
    });
}

}  // namespace cuwhy::app
