#pragma once

#include <map>

#include "formats/binary/pe.hpp"
#include "model/version.hpp"

// What a Windows binary asks for, offers and says of itself. Views last as long as its `Pe`.
namespace cuwhy::formats {

struct DllImport {
    std::string_view library;
    std::vector<std::string_view> symbols;
    std::size_t by_number = 0;  // symbols that it asks for without a name
    bool is_delayed = false;    // the DLL is loaded only on the first call into it
};

// These two fail if a table is damaged, or past the limits.
Result<std::vector<DllImport>> imports_of(const Pe& pe);
// The address of each symbol that has a name.
Result<std::map<std::string_view, std::uint32_t>> exports_of(const Pe& pe);

struct VersionResource {
    Version file_version;
    std::string description;
};

std::optional<VersionResource> version_resource_of(const Pe& pe);

}  // namespace cuwhy::formats
