// The folder in which the driver keeps the kernels that it has compiled.
#include <fmt/core.h>

#include "reason/judges/judges.hpp"

namespace cuwhy::reason {

void judge_jit_cache(const Setup& setup, Findings& findings) {
    const Facts& facts = setup.facts;
    const Fact* state = facts.best("jit_cache.state");
    if (state == nullptr) return;
    const auto fault = [&](const std::string& statement, const std::string& shown, Confidence confidence) {
        findings.push_back({"jit-cache-unusable", statement, {*state}, "jit-cache", confidence});
        findings.back().support[0].text = shown;
    };
    if (state->is("jit_cache.state=unwritable")) {
        fault("this user cannot write to the CUDA JIT cache",
              fmt::format("belongs to {}, with mode {}", facts.value("jit_cache.owner"),
                          facts.value("jit_cache.mode")),
              Confidence::likely);
    } else if (state->is("jit_cache.state=not-a-folder")) {
        fault("something that is no folder stands where the CUDA JIT cache belongs", "is not a folder",
              Confidence::likely);
    } else if (state->is("jit_cache.state=full")) {
        fault("the disk that holds the CUDA JIT cache is full", "has no free space", Confidence::likely);
    } else if (state->is("jit_cache.state=damaged")) {
        fault("the CUDA JIT cache has an empty entry, as an interrupted write leaves", "is empty",
              Confidence::possible);
    } else if (state->is("jit_cache.state=sound") || state->is("jit_cache.state=absent") ||
               state->is("jit_cache.state=disabled")) {
        const auto* how = state->is("jit_cache.state=sound")    ? "is writable and sound"
                          : state->is("jit_cache.state=absent") ? "is empty, and can be made"
                                                                : "is switched off";
        findings.push_back(healthy("jit-cache", fmt::format("the JIT cache {}", how), {state}));
    }
}

}  // namespace cuwhy::reason
