#include "formats/binary/ar.hpp"

#include "util/text.hpp"

namespace cuwhy::formats {

bool is_static_library(std::string_view head) {
    return head.starts_with("!<arch>\n") || head.starts_with("!<thin>\n");
}

Result<std::vector<NamedRegion>> static_library_members(const Region& file) {
    constexpr std::size_t kMagicSize = 8, kHeaderSize = 60;
    if (file.read(0, kMagicSize) == "!<thin>\n")
        return Error{"a thin archive holds no code: give its objects instead"};
    std::vector<NamedRegion> members;
    std::string long_names;
    for (std::uint64_t at = kMagicSize; at < file.size();) {
        const auto header = file.read(at, kHeaderSize);
        const auto size = header.size() == kHeaderSize && header.ends_with("`\n")
                              ? parse_integer(trim(header.substr(48, 10)))
                              : std::nullopt;
        if (!size || *size < 0 || !file.holds(at + kHeaderSize, *size))
            return Error{"it is damaged or cut short at byte " + std::to_string(at)};
        const auto bytes = file.part(at + kHeaderSize, *size);
        at += kHeaderSize + *size + *size % 2;

        auto name = trim(std::string_view(header).substr(0, 16));
        if (name == "//") long_names = bytes.read();
        if (name.starts_with('/')) {
            const auto offset = parse_integer(name.substr(1));
            if (!offset || static_cast<std::uint64_t>(*offset) >= long_names.size()) continue;
            name = std::string_view(long_names).substr(*offset, 255);
        }
        members.push_back({std::string(name.substr(0, name.find_first_of("/\n"))), bytes});
    }
    return members;
}

}  // namespace cuwhy::formats
