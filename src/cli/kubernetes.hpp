#pragma once

#include "cli/command.hpp"
#include "kubectl/client.hpp"

// What the commands that ask Kubernetes share, and cuwhy as a plug-in of kubectl.
namespace cuwhy::cli {

// Adds --namespace, --context and --kubeconfig. `reach` must live as long as the command.
void add_kubectl_options(Command& command, kubectl::Reach& reach);
bool is_given(const kubectl::Reach& reach);

// Under the name kubectl-cuwhy, KIND/NAME and `fleet` need no --kubernetes.
std::vector<std::string> with_kubectls_habits(std::vector<std::string> arguments, std::string_view program);

}  // namespace cuwhy::cli
