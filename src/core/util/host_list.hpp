#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "util/result.hpp"

// Slurm's notation for many hosts: "gpu[01-03,07],login".
namespace cuwhy {

inline constexpr std::size_t kLongestHostName = 255;

Result<std::vector<std::string>> expand_hosts(std::string_view list);
// Sorts the hosts, and drops repeats.
std::string fold_hosts(std::vector<std::string> hosts);
// By stem and then by number, so that n9 comes before n10.
bool host_precedes(std::string_view a, std::string_view b);
// The name less its final number.
std::string_view host_stem(std::string_view host);
// The name less its domain; an address stays whole.
std::string_view short_host(std::string_view host);

// "0-3,7" as numbers; empty if it is malformed or stands for over a million.
std::vector<int> expand_numbers(std::string_view ranges);
// Ascending numbers as "0-2, 4, 6-63".
std::string rank_ranges(const std::vector<int>& ranks);
// "rank 3" or "ranks 0-2, 4".
std::string name_ranks(const std::vector<int>& ranks);

}  // namespace cuwhy
