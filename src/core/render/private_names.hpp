#pragma once

#include <map>
#include <string>
#include <string_view>

namespace cuwhy::render {

// The names of people, their groups and their machines that a report must not show.
class PrivateNames {
public:
    void add_user(std::string_view name);
    // Each host keeps a number of its own.
    void add_host(std::string_view name);
    // Adds the names that the text gives away.
    void learn_from(std::string_view text);

    std::string hide(std::string_view original) const;

private:
    std::map<std::string, std::string, std::less<>> placeholders_;
    int hosts_ = 0;
};

}  // namespace cuwhy::render
