#include "kube/obstacle.hpp"

#include <fmt/core.h>

#include "util/byte_size.hpp"
#include "util/pattern.hpp"
#include "util/text.hpp"

namespace cuwhy::kube {
namespace {

constexpr double kDefaultShm = 64 * kMiB;

class PodFacts {
public:
    PodFacts(Place place, std::string subject) : place_(std::move(place)), subject_(std::move(subject)) {}

    void add(FactName name, std::string value, std::string text = {}) {
        if (!value.empty())
            facts.add(
                {std::move(name), std::move(value), Origin::measured, subject_, place_, std::move(text)});
    }
    void add(FactValue fact) { add(fact.name(), std::string(fact.value())); }

    Facts facts;

private:
    Place place_;
    std::string subject_;
};

void add_shared_memory(const PodSpec& spec, const Container& container, PodFacts& pod) {
    auto volume = container.shm_volume;
    const auto limit = amount_of(volume.empty() ? "" : value_of(spec.volumes, volume));
    if (volume.empty()) {
        pod.add(spec.shares_host_memory ? FactValue("pod.shm=host") : "pod.shm=default");
        volume = "shm";
        while (spec.volumes.contains(volume)) volume += "-2";
    } else {
        pod.add(limit > 0.0 && limit <= kDefaultShm ? FactValue("pod.shm=small") : "pod.shm=own");
    }
    if (limit > 0.0) pod.add("pod.shm_size", format_bytes(*limit));
    pod.add("pod.shm_volume", volume);
}

void add_container_facts(const PodSpec& spec, const Container& container, PodFacts& pod) {
    pod.add("pod.container", container.name);
    pod.add(container.is_init ? FactValue("pod.list=initContainers") : "pod.list=containers");
    const auto gpus = container.gpus();
    if (gpus.count > 0 || !spec.may_give_gpus_to(container)) pod.add("pod.gpus", std::to_string(gpus.count));
    pod.add("pod.gpu_resource", gpus.resource);
    if (const auto limit = amount_of(value_of(container.limits, "memory")); limit > 0.0)
        pod.add("pod.memory_limit", format_bytes(*limit));
    if (const auto request = amount_of(value_of(container.requests, "memory")); request > 0.0)
        pod.add("pod.memory_request", format_bytes(*request));
    add_shared_memory(spec, container, pod);
}

// A number of GPUs is the whole pod's, and its other containers keep theirs.
std::string wanted_of(const Obstacle& obstacle, const Target& target) {
    const auto kind = obstacle.kind.value();
    const auto most = parse_integer(obstacle.wanted);
    if (!most || (kind != "too-many-gpus" && kind != "quota") || target.container == nullptr)
        return obstacle.wanted;
    const auto left = *most - (target.spec->gpus().count - target.container->gpus().count);
    return left > 0 ? std::to_string(left) : "";
}

}  // namespace

Facts facts_of(const Target& target, const std::optional<Obstacle>& obstacle, const Quote& shown,
               const std::string& subject) {
    PodFacts pod(shown.place, subject);
    if (obstacle) {
        pod.facts.add({.name = obstacle->kind.name(),
                       .value = std::string(obstacle->kind.value()),
                       .origin = Origin::measured,
                       .subject = subject,
                       .place = shown.place,
                       .text = shown.text,
                       .reasoning = obstacle->statement});
        pod.add("pod.wanted", wanted_of(*obstacle, target));
        pod.add("pod.doubt", obstacle->doubt);
        pod.add("pod.gpu_resource", obstacle->resource);
        if (!obstacle->resource.empty())
            pod.add("pod.gpus", std::to_string(obstacle->container->asks_for(obstacle->resource)));
    }
    pod.add("pod.workload", target.workload);
    pod.add("pod.template", target.path);
    pod.add("pod.node", target.spec->node);
    pod.add("pod.runtime_class", target.spec->runtime_class);
    for (const auto& toleration : target.spec->tolerations) {
        // Kubernetes gives these to every pod.
        if (!toleration.key.starts_with("node.kubernetes.io/") || toleration.seconds != "300")
            pod.add("pod.toleration", in_yaml(toleration));
    }
    const Container* container =
        obstacle && obstacle->container != nullptr ? obstacle->container : target.container;
    if (container != nullptr) add_container_facts(*target.spec, *container, pod);
    return std::move(pod.facts);
}

std::string in_words(const GpuRequest& gpus) {
    if (!gpus.resource.ends_with("/gpu")) return fmt::format("{} of {}", gpus.count, gpus.resource);
    return fmt::format("{} GPU{}", gpus.count, gpus.count == 1 ? "" : "s");
}

std::string in_yaml(const Toleration& toleration) {
    std::vector<std::string> fields;
    if (!toleration.key.empty()) fields.push_back("key: " + yaml_scalar(toleration.key));
    if (toleration.any_value) fields.emplace_back("operator: Exists");
    if (!toleration.any_value) fields.push_back("value: " + yaml_scalar(toleration.value));
    if (!toleration.effect.empty()) fields.push_back("effect: " + yaml_scalar(toleration.effect));
    if (const auto seconds = parse_integer(toleration.seconds))
        fields.push_back(fmt::format("tolerationSeconds: {}", *seconds));
    return "{" + join(fields, ", ") + "}";
}

std::string yaml_scalar(std::string_view text) {
    static const Pattern plain(R"(^[A-Za-z][\w./-]*$)");
    static const Pattern no_text("^(?:y|n|yes|no|on|off|true|false|null)$", Pattern::Case::any);
    static const Pattern odd(R"([^ -~]|["\\])");
    if (plain.found_in(text) && !no_text.found_in(text)) return std::string(text);
    return '"' + odd.replace_all(text, "?") + '"';
}

}  // namespace cuwhy::kube
