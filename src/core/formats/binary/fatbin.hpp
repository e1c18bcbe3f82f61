#pragma once

#include <compare>
#include <map>
#include <string>
#include <vector>

#include "formats/binary/elf.hpp"
#include "model/version.hpp"

namespace cuwhy::formats {

struct GpuTarget {
    bool ptx = false;
    std::uint32_t number = 0;  // 90 for sm_90
    char variant = 0;          // 'a' or 'f'

    // "sm_90a" or "compute_90".
    std::string name() const;
    auto operator<=>(const GpuTarget&) const = default;
};

// The GPU code in a file. nvcc writes one container for each source file, with an entry for each target.
struct GpuCode {
    std::map<GpuTarget, std::size_t> targets;  // with how many containers have each
    std::size_t containers = 0;
    Version ptx_isa;  // the newest of any PTX
    bool damaged = false;

    // Reads only the headers of the containers that lie back to back in `bytes`.
    void add(const Region& bytes);
    void add(const Elf& elf);

    std::vector<std::string> names(bool ptx) const;
    // The targets that most containers have: a stray kernel for another GPU is no support for it.
    std::vector<std::string> usual_names() const;
};

bool is_fatbin(std::string_view head);

}  // namespace cuwhy::formats
