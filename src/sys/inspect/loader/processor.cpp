#include "inspect/loader/processor.hpp"

#include <algorithm>

#include "util/text.hpp"

namespace cuwhy::inspect {

Processor read_processor(const host::Host& host, const std::string& cpu) {
    Processor processor{.platform = cpu};
    if (cpu != "x86_64") return processor;
    // The first processor is enough, and the kernel is slow to describe hundreds.
    const auto description = host.head("/proc/cpuinfo", 4096);
    const auto present = words(description);
    const auto has = [&present](std::string_view flags) {
        const auto wanted = words(flags);
        return std::all_of(wanted.begin(), wanted.end(),
                           [&](auto flag) { return std::count(present.begin(), present.end(), flag) > 0; });
    };
    const std::pair<const char*, const char*> levels[] = {
        {"x86-64-v2", "cx16 lahf_lm popcnt pni ssse3 sse4_1 sse4_2"},
        {"x86-64-v3", "avx avx2 bmi1 bmi2 f16c fma abm movbe"},
        {"x86-64-v4", "avx512f avx512bw avx512cd avx512dq avx512vl"},
    };
    for (const auto& [name, flags] : levels) {
        if (!has(flags)) break;
        processor.levels.insert(processor.levels.begin(), name);
    }
    if (has("GenuineIntel") && processor.levels.size() >= 2) processor.platform = "haswell";
    processor.avx512 = has("GenuineIntel") && processor.levels.size() == 3;
    return processor;
}

}  // namespace cuwhy::inspect
