#include <fmt/core.h>

#include <algorithm>

#include "inspect/loader/process.hpp"

namespace cuwhy::inspect {
namespace {

// The loader binds a library after those that it needs.
void add_needs_first(const Process& process, int index, std::vector<bool>& seen, std::vector<int>& order) {
    if (seen[index]) return;
    seen[index] = true;
    for (const int need : process[index].needs) add_needs_first(process, need, seen, order);
    order.push_back(index);
}

void check_versions(const Process& process, int user, LoadProblems& problems) {
    for (const auto& [number, need] : process[user].binary->symbols().versions_needed()) {
        const int provider = process.find(need.library);
        if (need.weak || provider < 0 || process[provider].binary->symbols().satisfies(need.version))
            continue;
        problems.push_back(
            {LoadProblem::Kind::version,
             user,
             need.version,
             need.library,
             {},
             fmt::format("{}: version `{}' not found (required by {})", process[provider].location.path,
                         need.version, process[user].location.path)});
    }
}

void check_symbols(const Process& process, int user, const std::vector<int>& shared_scope,
                   LoadProblems& problems) {
    // Only whether a symbol exists matters here, so the places that served last can come first.
    std::vector<const formats::DynamicSymbols*> scope;
    for (const auto* part : {&process[user].needs, &shared_scope}) {
        for (const int index : *part) scope.push_back(&process[index].binary->symbols());
    }
    const auto& symbols = process[user].binary->symbols();
    auto unfound = symbols.wanted();
    std::erase_if(unfound, [&scope](const auto& query) {
        const auto found =
            std::ranges::find_if(scope, [&](const auto* table) { return table->offers(query); });
        if (found == scope.end()) return false;
        std::rotate(scope.begin(), found, found + 1);
        return true;
    });
    for (const auto& query : symbols.in_binding_order(unfound)) {
        auto message = fmt::format("{}: undefined symbol: {}", process[user].location.path, query.name);
        if (!query.version.empty()) message += fmt::format(", version {}", query.version);
        problems.push_back({LoadProblem::Kind::symbol, user, std::string(query.name),
                            std::string(query.library), std::string(query.version), std::move(message),
                            query.lazy});
    }
}

}  // namespace

LoadProblems binding_problems(const Process& process, int root, std::size_t first) {
    std::vector<bool> seen(process.objects().size());
    std::fill_n(seen.begin(), first, true);
    std::vector<int> order;
    add_needs_first(process, root, seen, order);

    auto scope = process.closure(root);
    for (std::size_t index = 0; index < first; ++index) {
        if (process.objects()[index].global) scope.push_back(static_cast<int>(index));
    }
    LoadProblems problems;
    for (const int user : order) check_versions(process, user, problems);
    for (const int user : order) check_symbols(process, user, scope, problems);
    return problems;
}

LoadProblems decisive(LoadProblems problems) {
    const auto of_driver = [](const LoadProblem& problem) {
        return problem.kind == LoadProblem::Kind::missing && is_driver_library(problem.name);
    };
    if (std::erase_if(problems, of_driver) != 0) {
        std::erase_if(problems, [](const LoadProblem& problem) {
            const auto& name = problem.name;
            const bool driver_call =
                name.size() > 2 && name.starts_with("cu") && name[2] >= 'A' && name[2] <= 'Z';
            return driver_call || name.starts_with("nvml") || name.starts_with("cuvid") ||
                   name.starts_with("NvEnc");
        });
    }
    if (std::any_of(problems.begin(), problems.end(), std::mem_fn(&LoadProblem::about_file))) {
        std::erase_if(problems, [](const LoadProblem& problem) { return !problem.about_file(); });
    }
    std::stable_partition(problems.begin(), problems.end(),
                          [](const LoadProblem& problem) { return !problem.lazy; });
    return problems;
}

}  // namespace cuwhy::inspect
