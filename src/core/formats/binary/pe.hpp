#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/binary/paged_bytes.hpp"
#include "model/version.hpp"

namespace cuwhy::formats {

bool is_pe(std::string_view head);

// The headers of a Windows program or DLL. Addresses are relative to where it is loaded.
class Pe {
public:
    enum class Table { exports = 0, imports = 1, resources = 2, delayed_imports = 13 };

    // Fails if this is no PE file at all. Lesser harm is told by `damage`.
    static Result<Pe> open(const Region& file);

    // Empty if there is none. A name has at most eight characters.
    Region section(std::string_view name) const;
    // 0 if the file has no such table.
    std::uint32_t address_of(Table table) const;
    // Empty unless the file holds all of it. Views last as long as this object.
    std::string_view at(std::uint64_t address, std::size_t count) const;
    std::string_view string_at(std::uint64_t address) const;

    std::string cpu;       // as `uname -m` would give it
    bool is_wide = false;  // its pointers have 64 bits
    bool is_library = false;
    Version linker;  // that of Visual C++, if it built the file
    std::string damage;

private:
    struct Section {
        std::string name;
        std::uint64_t address = 0;
        Region bytes;
        mutable std::optional<PagedBytes> pages;
    };

    // With the offset of that address in it; null if nothing is there.
    std::pair<const PagedBytes*, std::uint64_t> locate(std::uint64_t address) const;

    std::vector<Section> sections_;
    std::string tables_;
};

}  // namespace cuwhy::formats
