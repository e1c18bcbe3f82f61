#include "cli/kubernetes.hpp"

#include <algorithm>

#include "util/pattern.hpp"
#include "util/text.hpp"

namespace cuwhy::cli {
namespace {

using Words = std::vector<std::string>;

bool is_there(const std::string& word) {
    return host::real().exists(word);
}

bool is_a_command(const std::string& word) {
    return word == "help" || std::ranges::count(all_commands(), word, &Command::name) > 0;
}

// kubectl takes its own options anywhere, also before the command.
Words take_out_reach(Words& arguments) {
    static const Pattern option("^(?:--(namespace|context|kubeconfig)(?:=|$)|-n=?)");
    Words reach;
    Words rest;
    for (auto word = arguments.begin(); word != arguments.end(); ++word) {
        const auto match = option.search(*word);
        const bool takes_the_next = match && match->rest.empty() && word + 1 != arguments.end();
        if (!match || (match->rest.empty() && !takes_the_next)) {
            rest.push_back(*word);
            continue;
        }
        reach.push_back("--" + std::string((*match)[1].empty() ? "namespace" : (*match)[1]));
        reach.emplace_back(takes_the_next ? *++word : match->rest);
    }
    arguments = std::move(rest);
    return reach;
}

// `job train` is `job/train`.
void join_kind_and_name(Words& arguments, std::size_t at) {
    static const Pattern kind("^[A-Za-z][A-Za-z0-9.]*$");
    if (at + 1 >= arguments.size() || !kind.found_in(arguments[at]) || is_there(arguments[at]) ||
        arguments[at + 1].starts_with('-'))
        return;
    arguments[at] += "/" + arguments[at + 1];
    arguments.erase(arguments.begin() + static_cast<std::ptrdiff_t>(at) + 1);
}

void add_kubernetes_flag(Words& arguments) {
    static const Pattern object(R"(^[A-Za-z][A-Za-z0-9.]*/[a-z0-9][a-z0-9.-]*$)");
    const auto is_the_flag = [](const std::string& word) { return word.starts_with("--kubernetes"); };
    if (arguments.empty() || std::ranges::any_of(arguments, is_the_flag)) return;
    if (arguments.front() == "fleet") {
        if (arguments.size() == 1 || !is_there(arguments[1]))
            arguments.insert(arguments.begin() + 1, "--kubernetes");
        return;
    }
    const bool explains = arguments.front() == "explain";
    if (!explains && is_a_command(arguments.front())) return;
    join_kind_and_name(arguments, explains ? 1 : 0);
    const auto target = std::ranges::find_if(
        arguments, [](const std::string& word) { return object.found_in(word) && !is_there(word); });
    if (target != arguments.end()) arguments.insert(target, "--kubernetes");
}

}  // namespace

void add_kubectl_options(Command& command, kubectl::Reach& reach) {
    command.options.push_back({.name = "--namespace",
                               .value_name = "NAME",
                               .help = "The Kubernetes namespace; by default kubectl's",
                               .target = &reach.space,
                               .short_name = "-n"});
    command.options.push_back({"--context", "NAME", "The context of kubectl to use", &reach.context});
    command.options.push_back(
        {"--kubeconfig", "FILE", "The configuration of kubectl to use", &reach.kubeconfig});
}

bool is_given(const kubectl::Reach& reach) {
    return !(reach.space + reach.context + reach.kubeconfig).empty();
}

std::vector<std::string> with_kubectls_habits(std::vector<std::string> arguments, std::string_view program) {
    if (!base_name(program).starts_with("kubectl-cuwhy")) return arguments;
    if (arguments.empty()) return {"explain", "--help"};
    if (arguments.front() == "run") return arguments;
    const auto reach = take_out_reach(arguments);
    add_kubernetes_flag(arguments);
    arguments.insert(arguments.end(), reach.begin(), reach.end());
    return arguments;
}

}  // namespace cuwhy::cli
