#pragma once

#include "host/host.hpp"
#include "model/stack.hpp"

namespace cuwhy::watch {

// Reads the process's memory through py-spy, without stopping it. An error says what to install or allow.
Result<CallStack> ask_py_spy(const host::Host& host, int pid);

}  // namespace cuwhy::watch
