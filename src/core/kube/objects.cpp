#include "kube/objects.hpp"

#include <algorithm>
#include <cmath>

#include "util/move_to_end.hpp"
#include "util/pattern.hpp"
#include "util/text.hpp"

namespace cuwhy::kube {

std::string_view value_of(const Labels& labels, std::string_view key) {
    const auto found = labels.find(key);
    return found == labels.end() ? std::string_view{} : found->second;
}

std::string Told::text() const {
    const std::string sentence(trim(message));
    return reason + (reason.empty() || sentence.empty() ? "" : ": ") + sentence;
}

GpuRequest Container::gpus() const {
    for (const Labels* amounts : {&limits, &requests}) {
        for (const auto& [resource, amount] : *amounts) {
            if (is_gpu_resource(resource) && count_of(amount) > 0) return {resource, count_of(amount)};
        }
    }
    return {};
}

std::int64_t Container::asks_for(std::string_view resource) const {
    return std::max(count_of(value_of(limits, resource)), count_of(value_of(requests, resource)));
}

int Container::number_of(const Run& run) const {
    return &run == &last && now.state != Run::State::waiting ? restarts - 1 : restarts;
}

GpuRequest PodSpec::gpus() const {
    GpuRequest all;
    std::int64_t of_init = 0;
    for (const auto& container : containers) {
        const auto own = container.gpus();
        if (all.resource.empty()) all.resource = own.resource;
        if (own.resource != all.resource) continue;
        if (container.is_init && !container.is_sidecar) {
            of_init = std::max(of_init, own.count);
        } else {
            all.count += own.count;
        }
    }
    all.count = std::max(all.count, of_init);
    return all;
}

const Container* PodSpec::main_container() const {
    const auto found = std::ranges::min_element(
        containers, {}, [](const Container& one) { return std::pair(one.is_init, one.gpus().count == 0); });
    return found == containers.end() ? nullptr : &*found;
}

bool PodSpec::may_give_gpus_to(const Container& container) const {
    const auto is_of_gpus = [](const auto& amount) {
        return contains_caseless(amount.first, "gpu") || amount.first.starts_with("nvidia.com/");
    };
    return container.gpus().count > 0 || has_claims || container.is_privileged ||
           container.variables.contains("NVIDIA_VISIBLE_DEVICES") ||
           std::ranges::any_of(container.limits, is_of_gpus);
}

bool PodSpec::seeks_peers() const {
    static const Pattern of_peers("nnodes|num.machines|master.addr|rdzv|coordinator|world.size|tf_config",
                                  Pattern::Case::any);
    static const Pattern alone(
        R"(--standalone|(?:nnodes|num.machines|world.size)[ =]+1 |(?:master.addr|rdzv.endpoint)[ =]+(?:localhost|127\.))",
        Pattern::Case::any);
    std::string settings;
    for (const auto& one : containers) {
        settings += one.command;
        for (const auto& [name, value] : one.variables)
            settings.append(name).append("=").append(value).append(" ");
    }
    return has_subdomain || (of_peers.found_in(settings) && !alone.found_in(settings));
}

std::string Reference::label() const {
    return lower(kind) + (name.empty() ? "" : "/" + name);
}

const Condition* Object::condition(std::string_view type) const {
    const auto found = std::ranges::find(conditions, type, &Condition::type);
    return found == conditions.end() ? nullptr : &*found;
}

bool Object::has(std::string_view condition_type) const {
    const auto* found = condition(condition_type);
    return found != nullptr && found->holds;
}

std::int64_t Node::offers(std::string_view resource) const {
    return count_of(value_of(allocatable, resource));
}

bool Node::is_down() const {
    return condition("Ready") != nullptr && !has("Ready");
}

// The labels are those of NVIDIA's operator, of node feature discovery, and of the clouds.
bool Node::has_gpus() const {
    static const Pattern of_gpus(
        R"(^nvidia\.com/gpu\.(?:present|count|product)=|/pci-(?:03\d\d_)?10de\.present=|/gke-accelerator=)"
        R"(|(?:^|/)accelerator=nvidia|/instance-gpu-count=)");
    const auto shows_one = [](const auto& label) {
        const bool may_be = contains(label.first, "gpu") || contains(label.first, "10de") ||
                            contains(label.first, "accelerator");
        return may_be && label.second != "false" && label.second != "0" &&
               of_gpus.found_in(label.first + "=" + label.second);
    };
    const auto is_held = [](const auto& amount) {
        return is_gpu_resource(amount.first) && count_of(amount.second) > 0;
    };
    return std::ranges::any_of(capacity, is_held) || std::ranges::any_of(allocatable, is_held) ||
           std::ranges::any_of(labels, shows_one);
}

void Objects::merge(Objects other) {
    move_to_end(other.pods, pods);
    move_to_end(other.workloads, workloads);
    move_to_end(other.events, events);
    move_to_end(other.nodes, nodes);
    move_to_end(other.quotas, quotas);
    move_to_end(other.logs, logs);
    move_to_end(other.loose_variables, loose_variables);
    if (other.runtime_classes) {
        if (!runtime_classes) runtime_classes.emplace();
        move_to_end(*other.runtime_classes, *runtime_classes);
    }
    is_outdated |= other.is_outdated;
    now = std::max(now, other.now);
    if (kubectl.empty()) kubectl = std::move(other.kubectl);
}

bool Objects::has_objects() const {
    return !pods.empty() || !workloads.empty() || !events.empty() || !nodes.empty() || !quotas.empty() ||
           runtime_classes || !loose_variables.empty();
}

bool is_a_clouds(std::string_view provider) {
    return !provider.empty() && !provider.starts_with("k3s:") && !provider.starts_with("rke2:") &&
           !provider.starts_with("kind:");
}

bool is_gpu_resource(std::string_view name) {
    static const Pattern of_gpus(R"(^(?:nvidia\.com/(?:gpu(?:\.shared)?|mig-[\w.+-]+)|amd\.com/gpu)$)");
    return contains(name, ".com/") && of_gpus.found_in(name);
}

std::optional<double> amount_of(std::string_view quantity) {
    static const Pattern form(R"(^(\d{0,15})(?:\.(\d{0,15}))?(?:([KMGTPE])i|([mkMGTPE])|[eE]\+?(\d))?$)");
    const auto match = form.search(quantity);
    if (!match || ((*match)[1].empty() && (*match)[2].empty())) return std::nullopt;
    const auto digits = [&](std::size_t group) {
        return static_cast<double>(parse_integer((*match)[group]).value_or(0));
    };
    const double number = digits(1) + digits(2) / std::pow(10, (*match)[2].size());
    if (!(*match)[3].empty()) return number * std::pow(1024, std::string_view(" KMGTPE").find((*match)[3]));
    if ((*match)[4] == "m") return number / 1000;
    if (!(*match)[4].empty()) return number * std::pow(1000, std::string_view(" kMGTPE").find((*match)[4]));
    return number * std::pow(10, digits(5));
}

std::int64_t count_of(std::string_view quantity) {
    constexpr double kLargest = 1e6;
    return static_cast<std::int64_t>(std::ceil(std::min(amount_of(quantity).value_or(0), kLargest)));
}

}  // namespace cuwhy::kube
