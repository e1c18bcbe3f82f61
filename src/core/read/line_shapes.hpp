#pragma once

#include <cstdint>
#include <string_view>
#include <unordered_map>

namespace cuwhy::read {

// Tells what a log repeats from what it says once. Lines that differ only in their numbers have one shape.
class LineShapes {
public:
    // Counts the line, and says whether its shape has been seen only a few times.
    bool is_novel(std::string_view line);

private:
    std::unordered_map<std::uint64_t, std::uint32_t> counts_;
};

}  // namespace cuwhy::read
