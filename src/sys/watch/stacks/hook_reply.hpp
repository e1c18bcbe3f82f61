#pragma once

#include "host/host.hpp"
#include "model/stack.hpp"

namespace cuwhy::watch {

// What a hook wrote.
struct HookReply {
    CallStack stack;
    host::Variables variables;  // those that tell the rank

    static std::optional<HookReply> parse(std::string_view text, int pid);
};

}  // namespace cuwhy::watch
