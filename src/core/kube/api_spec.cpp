#include "kube/api_spec.hpp"

#include <algorithm>
#include <set>

#include "kube/fields.hpp"
#include "util/text.hpp"

namespace cuwhy::kube {
namespace {

Container container_of(Value json, bool is_init, const Place& file) {
    const Value resources = json["resources"];
    Container container{.name = text_of(json["name"]),
                        .place = place_of(json["name"].exists() ? json["name"] : json, file),
                        .is_init = is_init,
                        .is_sidecar = is_init && json["restartPolicy"].text() == "Always",
                        .is_privileged = is_true(json["securityContext"]["privileged"]),
                        .has_probe = json["readinessProbe"].exists() || json["livenessProbe"].exists(),
                        .image = text_of(json["image"]),
                        .limits = labels_in(resources["limits"]),
                        .requests = labels_in(resources["requests"])};
    container.resources_place = container.place;
    for (const Value amounts : {resources["requests"], resources["limits"]}) {
        for (std::size_t at = amounts.size(); at-- > 0;) {
            if (amounts.key_at(at).text().find("gpu") != std::string_view::npos)
                container.resources_place = place_of(amounts.at(at), file);
        }
    }
    for (const Value words : {json["command"], json["args"]}) {
        for (const Value word : words) container.command += text_of(word) + " ";
    }
    for (const Value variable : json["env"]) {
        // What comes from elsewhere is as unknown as a reference.
        container.variables[text_of(variable["name"])] =
            variable["valueFrom"].exists() ? "$(ELSEWHERE)" : text_of(variable["value"]);
    }
    for (const Value mount : json["volumeMounts"]) {
        const auto path = mount["mountPath"].text();
        if (path == "/dev/shm" || path == "/dev/shm/") container.shm_volume = text_of(mount["name"]);
    }
    return container;
}

std::vector<std::vector<LabelTest>> affinity_of(Value node_affinity) {
    std::vector<std::vector<LabelTest>> terms;
    for (const Value term :
         node_affinity["requiredDuringSchedulingIgnoredDuringExecution"]["nodeSelectorTerms"]) {
        auto& tests = terms.emplace_back();
        for (const Value list : {term["matchExpressions"], term["matchFields"]}) {
            for (const Value test : list) {
                tests.push_back({text_of(test["key"]), text_of(test["operator"])});
                for (const Value value : test["values"]) tests.back().values.push_back(text_of(value));
            }
        }
    }
    return terms;
}

class TemplateSearch {
public:
    explicit TemplateSearch(const Place& file) : file_(file) {}

    void search(Value part, const std::string& path, std::int64_t replicas, int depth) {
        constexpr int kDeepest = 12;
        constexpr std::int64_t kMostReplicas = 1'000'000;
        // A part that aliases repeat is one template.
        if (depth > kDeepest || !part.is_map() || !seen_.insert(part.identity()).second) return;
        if (part["containers"].at(0).is_map()) {
            found.push_back(pod_spec_of(part, file_));
            std::tie(found.back().path, found.back().replicas) = std::tie(path, replicas);
            return;
        }
        const auto own = part["replicas"].integer(part["parallelism"].integer(1));
        replicas = std::min(replicas * std::clamp<std::int64_t>(own, 0, kMostReplicas), kMostReplicas);
        for (std::size_t at = 0; at < part.size(); ++at) {
            const auto inner = path + "." + text_of(part.key_at(at));
            const Value value = part.at(at);
            search(value, inner, replicas, depth + 1);
            if (value.is_map() || !seen_.insert(value.identity()).second) continue;
            for (const Value item : value) {
                const std::string key = item["groupName"].exists() ? "groupName" : "name";
                const auto name = replace_all(text_of(item[key]), "]", "?");
                search(item, inner + "[" + key + "=" + name + "]", replicas, depth + 1);
            }
        }
    }

    std::vector<PodSpec> found;

private:
    const Place& file_;
    std::set<std::uint32_t> seen_;
};

}  // namespace

PodSpec pod_spec_of(Value spec, const Place& file) {
    PodSpec pod{.node = text_of(spec["nodeName"]),
                .runtime_class = text_of(spec["runtimeClassName"]),
                .shares_host_memory = is_true(spec["hostIPC"]),
                .has_claims = spec["resourceClaims"].size() > 0,
                .has_subdomain = spec["subdomain"].exists(),
                .is_whole = true,
                .node_selector = labels_in(spec["nodeSelector"]),
                .affinity = affinity_of(spec["affinity"]["nodeAffinity"]),
                .selector_place = place_of(spec["nodeSelector"], file),
                .runtime_class_place = place_of(spec["runtimeClassName"], file)};
    for (const Value one : spec["initContainers"]) pod.containers.push_back(container_of(one, true, file));
    for (const Value one : spec["containers"]) pod.containers.push_back(container_of(one, false, file));
    for (const Value one : spec["tolerations"])
        pod.tolerations.push_back({{text_of(one["key"]), text_of(one["value"]), text_of(one["effect"])},
                                   one["operator"].text() == "Exists",
                                   text_of(one["tolerationSeconds"])});
    for (const Value one : spec["volumes"])
        pod.volumes[text_of(one["name"])] = text_of(one["emptyDir"]["sizeLimit"]);
    return pod;
}

std::vector<PodSpec> templates_in(Value workload_spec, const Place& file) {
    TemplateSearch search(file);
    search.search(workload_spec, "spec", 1, 0);
    return std::move(search.found);
}

}  // namespace cuwhy::kube
