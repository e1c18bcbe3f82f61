#include "formats/binary/pe.hpp"

#include <fmt/core.h>

#include "formats/binary/byte_view.hpp"

// Offsets and numbers are those of Microsoft's "PE Format".
namespace cuwhy::formats {
namespace {

constexpr std::size_t kDosHeaderSize = 64;
constexpr std::size_t kPeHeaderSize = 24;  // with its signature
constexpr std::size_t kPeSectionHeaderSize = 40;
constexpr std::size_t kMostPeSections = 96;
constexpr std::size_t kTableEntrySize = 8;
constexpr std::uint16_t kNarrowMagic = 0x10b;
constexpr std::uint16_t kWideMagic = 0x20b;
constexpr std::uint16_t kIsDll = 0x2000;

std::string name_of_machine(std::uint16_t machine) {
    switch (machine) {
        case 0x14c:
            return "i686";
        case 0x8664:
            return "x86_64";
        case 0xaa64:
            return "aarch64";
        default:
            return fmt::format("PE machine {:#x}", machine);
    }
}

}  // namespace

bool is_pe(std::string_view head) {
    return head.starts_with("MZ");
}

Result<Pe> Pe::open(const Region& file) {
    const auto stub = file.read(0, kDosHeaderSize);
    const std::uint64_t start = ByteView(stub).u32(0x3c);
    const auto header_bytes = file.read(start, kPeHeaderSize);
    if (!is_pe(stub)) return Error{"it is no Windows binary"};
    if (!header_bytes.starts_with(std::string_view("PE\0\0", 4)))
        return Error{"it starts as a Windows binary does, but its header is missing or cut off"};
    const ByteView header(header_bytes);
    const std::size_t optional_size = header.u16(20);
    const std::size_t table_size = header.u16(6) * kPeSectionHeaderSize;
    const auto optional_bytes = file.read(start + kPeHeaderSize, optional_size);
    const auto table = file.read(start + kPeHeaderSize + optional_size, table_size);
    const ByteView optional(optional_bytes);

    Pe pe;
    pe.cpu = name_of_machine(header.u16(4));
    pe.is_library = (header.u16(22) & kIsDll) != 0;
    pe.linker = Version{optional.u16(2) & 0xff, optional.u16(2) >> 8};
    pe.is_wide = optional.u16(0) == kWideMagic;
    if ((!pe.is_wide && optional.u16(0) != kNarrowMagic) || table.empty() || table.size() != table_size) {
        pe.damage = "its headers are damaged or cut short";
        return pe;
    }
    if (header.u16(6) > kMostPeSections)
        return Error{fmt::format("it has more than the {} sections that cuwhy reads", kMostPeSections)};
    const std::size_t count_at = pe.is_wide ? 108 : 92;
    pe.tables_ = optional_bytes.substr(std::min(count_at + 4, optional_bytes.size()),
                                       optional.u32(count_at) * kTableEntrySize);
    for (std::size_t offset = 0; offset < table.size(); offset += kPeSectionHeaderSize) {
        const auto entry = ByteView(table).part(offset, kPeSectionHeaderSize);
        const std::uint64_t stored = entry.u32(16);
        // In the file a section is padded, and in memory it may be longer.
        const auto used = entry.u32(8) == 0 ? stored : std::min<std::uint64_t>(stored, entry.u32(8));
        pe.sections_.push_back(
            {std::string(entry.part(0, 8).c_string(0)), entry.u32(12), file.part(entry.u32(20), used)});
        if (stored != 0 && !file.holds(entry.u32(20), stored))
            pe.damage =
                fmt::format("it is cut short: {} bytes of at least {}", file.size(), entry.u32(20) + stored);
    }
    return pe;
}

Region Pe::section(std::string_view name) const {
    const auto found = std::ranges::find(sections_, name, &Section::name);
    return found == sections_.end() ? Region() : found->bytes;
}

std::uint32_t Pe::address_of(Table table) const {
    return ByteView(tables_).u32(static_cast<std::size_t>(table) * kTableEntrySize);
}

std::pair<const PagedBytes*, std::uint64_t> Pe::locate(std::uint64_t address) const {
    for (const Section& section : sections_) {
        if (address < section.address || address - section.address >= section.bytes.size()) continue;
        if (!section.pages) section.pages.emplace(section.bytes);
        return {&*section.pages, address - section.address};
    }
    return {};
}

std::string_view Pe::at(std::uint64_t address, std::size_t count) const {
    const auto [pages, offset] = locate(address);
    return pages == nullptr ? std::string_view{} : pages->text(offset, count);
}

std::string_view Pe::string_at(std::uint64_t address) const {
    const auto [pages, offset] = locate(address);
    return pages == nullptr ? std::string_view{} : pages->c_string(offset);
}

}  // namespace cuwhy::formats
