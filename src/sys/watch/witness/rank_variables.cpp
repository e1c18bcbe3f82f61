#include "watch/witness/rank_variables.hpp"

#include "util/text.hpp"

namespace cuwhy::watch {
namespace {

constexpr int kMostRanks = 1 << 20;

std::optional<int> first_number(const host::Variables& variables, std::initializer_list<const char*> names) {
    for (const char* name : names) {
        const auto value = variables.contains(name) ? parse_integer(variables.at(name)) : std::nullopt;
        if (value >= 0 && value <= kMostRanks) return static_cast<int>(*value);
    }
    return std::nullopt;
}

}  // namespace

std::optional<int> launched_rank_in(const host::Variables& variables) {
    return first_number(variables, {"RANK", "OMPI_COMM_WORLD_RANK", "PMI_RANK"});
}

std::optional<int> rank_in(const host::Variables& variables) {
    if (const auto rank = launched_rank_in(variables)) return rank;
    // Lightning gives a rank only its number within the node.
    if (first_number(variables, {"NODE_RANK"}) == 0)
        return first_number(variables, {"LOCAL_RANK", "SLURM_PROCID"});
    return first_number(variables, {"SLURM_PROCID"});
}

int world_size_in(const host::Variables& variables) {
    return first_number(variables, {"WORLD_SIZE", "OMPI_COMM_WORLD_SIZE"}).value_or(0);
}

}  // namespace cuwhy::watch
