#pragma once

#include <iterator>
#include <vector>

namespace cuwhy {

template <typename T>
void move_to_end(std::vector<T>& from, std::vector<T>& to) {
    to.insert(to.end(), std::make_move_iterator(from.begin()), std::make_move_iterator(from.end()));
}

}  // namespace cuwhy
