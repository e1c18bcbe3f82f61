#pragma once

#include <string>
#include <vector>

#include "host/host.hpp"

namespace cuwhy::host {

// Each as NAME=value.
inline std::vector<std::string> settings_of(const Variables& variables) {
    std::vector<std::string> settings;
    for (const auto& [name, value] : variables) settings.push_back(name + "=" + value);
    return settings;
}

// As exec takes its arguments and variables. It points into `strings`.
inline std::vector<char*> c_strings(std::vector<std::string>& strings) {
    std::vector<char*> pointers(strings.size() + 1, nullptr);
    for (std::size_t i = 0; i < strings.size(); ++i) pointers[i] = strings[i].data();
    return pointers;
}

}  // namespace cuwhy::host
