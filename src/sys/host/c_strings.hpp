#pragma once

#include <string>
#include <vector>

namespace cuwhy::host {

// As exec takes its arguments and variables. It points into `strings`.
inline std::vector<char*> c_strings(std::vector<std::string>& strings) {
    std::vector<char*> pointers(strings.size() + 1, nullptr);
    for (std::size_t i = 0; i < strings.size(); ++i) pointers[i] = strings[i].data();
    return pointers;
}

}  // namespace cuwhy::host
