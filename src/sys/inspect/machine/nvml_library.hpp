#pragma once

#include <array>
#include <string>
#include <vector>

#include "host/shared_library.hpp"
#include "model/fact_name.hpp"

// For the child that asks NVML. The declarations follow nvml.h, which the build does not need.
namespace cuwhy::inspect {

inline constexpr int kNvmlSuccess = 0, kNvmlBadArgument = 2, kNvmlNoPermission = 4, kNvmlNoFunction = 13,
                     kNvmlGpuLost = 15, kNvmlResetRequired = 16;

class Nvml {
public:
    explicit Nvml(host::SharedLibrary library) : library_(library) {}

    template <typename... Arguments>
    int call(const char* name, Arguments... arguments) const {
        auto* const function = library_.function<int(Arguments...)>(name);
        return function == nullptr ? kNvmlNoFunction : function(arguments...);
    }
    template <typename... Arguments>
    bool ask(const char* name, Arguments... arguments) const {
        return call(name, arguments...) == kNvmlSuccess;
    }
    template <typename... Arguments>
    std::string text(const char* name, Arguments... arguments) const {
        std::array<char, 256> buffer{};
        return ask(name, arguments..., buffer.data(), static_cast<unsigned>(buffer.size() - 1))
                   ? buffer.data()
                   : "";
    }

private:
    host::SharedLibrary library_;
};

struct NvmlGpu {
    std::string number;
    void* handle = nullptr;
};

// Prints a fact at once, so that what was learnt before a hang is not lost. `gpu` is "-" for the driver's.
void say(const std::string& gpu, const FactName& name, const std::string& value,
         const std::string& subject = {});

// Memory errors, and the recovery that the driver asks for.
void say_damage(const Nvml& nvml, const NvmlGpu& gpu);
// The fabric, NVLinks and slowdown, which take many more calls.
void say_links_and_clocks(const Nvml& nvml, const std::vector<NvmlGpu>& gpus);

}  // namespace cuwhy::inspect
