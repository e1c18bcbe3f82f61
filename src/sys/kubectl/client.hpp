#pragma once

#include <functional>

#include "host/host.hpp"
#include "kube/objects.hpp"

// Kubernetes, through the user's own kubectl: its contexts, credentials and proxies then just work.
namespace cuwhy::kubectl {

// Empty for kubectl's own choice.
struct Reach {
    std::string space;
    std::string context;
    std::string kubeconfig;
};

// Called from one thread at a time.
using OnSteps = std::function<void(std::string_view what, std::size_t done, std::size_t total)>;

// So many kubectls run at a time, each with one request open.
inline constexpr std::size_t kRequestsAtOnce = 8;
inline constexpr std::size_t kLongestReply = std::size_t{512} << 20;

class Client {
public:
    // No call lasts beyond `time` from now.
    Client(Reach reach, std::chrono::seconds time, const host::Host& host);

    // Fails only if kubectl did not answer. The code is then ETIMEDOUT if it was stopped, and ETIME if the
    // time was up before.
    Result<host::Outcome> run(std::vector<std::string> arguments,
                              std::size_t output_limit = kLongestReply) const;
    // What it prints. Further codes are ENOENT, and EACCES if permission is denied.
    Result<std::string> ask(std::vector<std::string> arguments,
                            std::size_t output_limit = kLongestReply) const;
    // The objects of `kubectl get`, each placed at its own name.
    Result<kube::Objects> get(std::vector<std::string> what) const;

    // A field of the context in use, unless `given` overrules it; empty if there is none. It asks no server.
    std::string setting(const std::string& field, const std::string& given = {}) const;

    // The namespace that was given, or else the context's; empty if neither names one.
    std::string space() const { return setting("contexts[0].context.namespace", reach_.space); }

    const Reach& reach() const { return reach_; }
    Client with_time(std::chrono::seconds time) const { return {reach_, time, host_}; }
    Client in_namespace(std::string space) const;
    bool has_time() const { return std::chrono::steady_clock::now() < deadline_; }
    // "kubectl --context lab", for a command that the user is to run.
    std::string as_command() const;

private:
    Reach reach_;
    std::chrono::steady_clock::time_point deadline_;
    const host::Host& host_;
};

// The gist of what a kubectl that failed has printed.
Error complaint_of(const host::Outcome& outcome);

// Calls `work` with each index, side by side, and tells of each that is done.
void for_each_step(std::string_view what, std::size_t count, const OnSteps& on_steps,
                   const std::function<void(std::size_t)>& work);

// Gathers like troubles into one warning each.
class Troubles {
public:
    // `sentence` has a {} for whom it is about.
    void add(std::string sentence, std::string pod) { pods_[std::move(sentence)].push_back(std::move(pod)); }
    std::vector<std::string> warnings() const;

private:
    std::map<std::string, std::vector<std::string>> pods_;
};

}  // namespace cuwhy::kubectl
