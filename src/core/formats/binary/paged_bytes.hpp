#pragma once

#include <string_view>
#include <vector>

#include "formats/binary/region.hpp"

namespace cuwhy::formats {

// A table of which only the parts that are looked at get read: a library may export 30 MB of names, and
// be asked for ten. Views last as long as the table.
class PagedBytes {
public:
    PagedBytes() = default;
    explicit PagedBytes(const Region& bytes);

    std::size_t size() const { return bytes_.size(); }
    // Empty unless all of it is inside.
    std::string_view text(std::uint64_t offset, std::size_t count) const;
    std::string_view c_string(std::uint64_t offset) const;

private:
    Region bytes_;
    std::unique_ptr<char[]> memory_;  // untouched pages cost nothing
    mutable std::vector<bool> loaded_;
};

}  // namespace cuwhy::formats
