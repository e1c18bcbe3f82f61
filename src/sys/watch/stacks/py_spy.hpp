#pragma once

#include "host/host.hpp"
#include "model/stack.hpp"

namespace cuwhy::watch {

// On PATH, beside cuwhy, or in the environment of that process.
std::optional<std::string> find_py_spy(const host::Host& host, int pid);

// Reads the process's memory through that py-spy, without stopping it. An error says what to allow.
Result<CallStack> ask_py_spy(const host::Host& host, const std::string& program, int pid);

}  // namespace cuwhy::watch
