#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

namespace cuwhy::render {

// The names of people, their groups and their machines that a report must not show.
class PrivateNames {
public:
    void add_user(std::string_view name);
    // Each host keeps a number of its own.
    void add_host(std::string_view name);
    // Not if it has a common stem: among a large job's nodes, h100 or gpu0 more often means something else.
    void add_possible_host(std::string_view name);
    // Adds the names that the text gives away.
    void learn_from(std::string_view text);

    std::string hide(std::string_view original) const;

private:
    using Placeholders = std::map<std::string, std::string, std::less<>>;

    const Placeholders::value_type* longest_name_at(std::string_view folded) const;
    std::string hide_host_lists(std::string_view text) const;

    Placeholders placeholders_;
    std::set<std::string> host_stems_;
    int hosts_ = 0;
};

}  // namespace cuwhy::render
