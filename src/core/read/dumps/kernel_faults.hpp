#pragma once

#include <string_view>

#include "model/stack.hpp"

namespace cuwhy::read {

// Finds the kernel and line of the first fault that compute-sanitizer, cuda-memcheck or cuda-gdb reports.
class KernelFaultReader {
public:
    void read(std::string_view text, const Place& place);
    bool is_open() const { return lines_left_ > 0; }
    std::optional<CallStack> finish();

private:
    CallStack fault_;
    int lines_left_ = 0;
};

}  // namespace cuwhy::read
