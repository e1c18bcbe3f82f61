#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "formats/binary/region.hpp"

namespace cuwhy::formats {

enum class ElfKind { object, executable, library, other };

struct ElfSection {
    std::string name;
    std::uint32_t type = 0;
    std::uint32_t link = 0;
    Region bytes;
};

// An ELF file's headers. CUDA needs 64 bits and little-endian; of any other file only `cpu` is read.
class Elf {
public:
    // Fails, in the loader's words, if this is no ELF file at all. Lesser harm is told by `damage`.
    static Result<Elf> open(Region file);

    const std::vector<ElfSection>& sections() const;
    const ElfSection* section(std::string_view name) const;
    // From a run-time address to the end of its segment; empty if nothing is mapped there.
    Region mapped(std::uint64_t address) const;
    // The value of an entry of the dynamic section.
    std::optional<std::uint64_t> dynamic(std::int64_t tag) const;

    ElfKind kind = ElfKind::other;
    std::string cpu;  // as `uname -m` would give it
    bool understood = false;
    std::string damage;
    bool loadable = false;  // damage may spare all that the loader reads

    std::string interpreter;
    std::string soname;
    std::vector<std::string> needed;
    std::optional<std::string> rpath;
    std::optional<std::string> runpath;
    bool binds_now = false;
    bool shuns_default_folders = false;

private:
    struct Segment {
        std::uint64_t address = 0;
        Region bytes;
    };

    void read_segments(std::string_view header);
    void read_dynamic(const Region& table);

    Region file_;
    std::vector<Segment> segments_;
    std::map<std::int64_t, std::uint64_t> dynamic_;
    mutable std::optional<std::vector<ElfSection>> sections_;
};

}  // namespace cuwhy::formats
