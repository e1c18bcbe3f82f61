#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "model/fact.hpp"

namespace cuwhy::read {

// Reads nvidia-smi's tables of GPUs and processes, in every layout, flattened onto one line or not,
// and its CSV output.
class GpuTableReader {
public:
    // Whether the line belongs to a table. Adds facts with a name, a value, and the GPU's number.
    bool read(std::string_view text, std::vector<Fact>& facts);
    bool is_open() const { return lines_left_ > 0; }

private:
    bool read_csv(std::string_view text, std::vector<Fact>& facts);

    int lines_left_ = 0;
    std::optional<int> gpu_;  // whose row is being read
    std::vector<std::string> csv_columns_;
};

}  // namespace cuwhy::read
