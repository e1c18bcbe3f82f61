#include "formats/binary/elf.hpp"

#include <fmt/core.h>

#include "formats/binary/byte_view.hpp"

// Offsets and numbers are those of the System V ABI; <elf.h> is not on every platform that we build for.
namespace cuwhy::formats {
namespace {

constexpr std::size_t kElfHeaderSize = 64;
constexpr std::size_t kSegmentHeaderSize = 56;
constexpr std::size_t kSectionHeaderSize = 64;

enum SegmentType : std::uint32_t { kLoad = 1, kDynamic = 2, kInterpreter = 3 };
enum DynamicTag : std::int64_t {
    kNeeded = 1,
    kStrings = 5,
    kSoname = 14,
    kRpath = 15,
    kBindNow = 24,
    kRunpath = 29,
    kFlags = 30,
    kFlags1 = 0x6ffffffb,
};

std::string cpu_name(ByteView header) {
    const bool wide = header.u8(4) == 2;
    const bool little = header.u8(5) == 1;
    switch (const int machine = little ? header.u16(18) : header.u8(18) * 256 + header.u8(19)) {
        case 3:
            return "i686";
        case 21:
            return little ? "ppc64le" : "ppc64";
        case 40:
            return "arm";
        case 62:
            return wide ? "x86_64" : "x32";
        case 183:
            return wide ? "aarch64" : "aarch64_ilp32";
        case 190:
            return "cuda";
        case 243:
            return wide ? "riscv64" : "riscv32";
        default:
            return fmt::format("ELF machine {}", machine);
    }
}

// Reads strings that tend to lie side by side, as the names of the needed libraries do.
class NearbyStrings {
public:
    explicit NearbyStrings(Region bytes) : bytes_(std::move(bytes)) {}

    std::string at(std::uint64_t offset) {
        for (const std::uint64_t count : {1 << 10, 1 << 16}) {
            if (offset >= start_ && window_.find('\0', offset - start_) != std::string::npos) break;
            start_ = offset;
            window_ = bytes_.read(offset, count);
        }
        return std::string(ByteView(window_).c_string(offset - start_));
    }

private:
    Region bytes_;
    std::uint64_t start_ = 0;
    std::string window_;
};

}  // namespace

Result<Elf> Elf::open(Region file) {
    const auto bytes = file.read(0, kElfHeaderSize);
    if (bytes.size() < kElfHeaderSize) return Error{"file too short"};
    if (!bytes.starts_with("\177ELF")) return Error{"invalid ELF header"};
    const ByteView header(bytes);
    Elf elf;
    elf.file_ = std::move(file);
    elf.cpu = cpu_name(header);
    elf.understood = header.u8(4) == 2 && header.u8(5) == 1;
    if (!elf.understood) return elf;

    const auto type = header.u16(16);
    elf.kind = type == 1   ? ElfKind::object
               : type == 2 ? ElfKind::executable
               : type == 3 ? ElfKind::library
                           : ElfKind::other;
    elf.read_segments(bytes);
    elf.loadable = elf.damage.empty() && !elf.segments_.empty();
    if (elf.damage.empty() && !elf.file_.holds(header.u64(40), header.u16(60) * kSectionHeaderSize)) {
        elf.damage =
            fmt::format("it is cut short: its sections are listed past its {} bytes", elf.file_.size());
    }
    return elf;
}

void Elf::read_segments(std::string_view header_bytes) {
    const ByteView header(header_bytes);
    const std::size_t table_size = header.u16(56) * kSegmentHeaderSize;
    const auto table = file_.read(header.u64(32), table_size);
    if (table.size() != table_size || (table_size != 0 && header.u16(54) != kSegmentHeaderSize)) {
        damage = "its program headers are damaged or cut short";
        return;
    }
    Region dynamic_table;
    for (std::size_t at = 0; at < table.size(); at += kSegmentHeaderSize) {
        const auto entry = ByteView(table).part(at, kSegmentHeaderSize);
        const auto bytes = file_.part(entry.u64(8), entry.u64(32));
        if (entry.u32(0) == kDynamic) dynamic_table = bytes;
        if (entry.u32(0) == kInterpreter) interpreter = NearbyStrings(bytes).at(0);
        if (entry.u32(0) != kLoad) continue;
        segments_.push_back({entry.u64(16), bytes});
        if (bytes.size() != entry.u64(32)) {
            damage = fmt::format("it is cut short: {} bytes of at least {}", file_.size(),
                                 entry.u64(8) + entry.u64(32));
        }
    }
    read_dynamic(dynamic_table);
}

void Elf::read_dynamic(const Region& region) {
    constexpr std::size_t kEntrySize = 16;
    const auto bytes = region.read(0, 2048 * kEntrySize);
    const ByteView table(bytes);
    std::vector<std::uint64_t> needed_names;
    for (std::size_t at = 0; table.u64(at) != 0; at += kEntrySize) {
        const auto tag = static_cast<std::int64_t>(table.u64(at));
        dynamic_[tag] = table.u64(at + 8);
        if (tag == kNeeded) needed_names.push_back(table.u64(at + 8));
    }
    if (!dynamic(kStrings)) return;
    NearbyStrings strings(mapped(*dynamic(kStrings)));
    for (const auto offset : needed_names) {
        needed.push_back(strings.at(offset));
        if (!needed.back().empty()) continue;
        needed.pop_back();
        if (damage.empty()) damage = "its list of needed libraries is damaged";
    }
    if (const auto offset = dynamic(kSoname)) soname = strings.at(*offset);
    if (const auto offset = dynamic(kRpath)) rpath = strings.at(*offset);
    if (const auto offset = dynamic(kRunpath)) runpath = strings.at(*offset);

    constexpr std::uint64_t kFlagBindNow = 0x8, kFlag1Now = 0x1, kFlag1NoDefault = 0x800,
                            kFlag1Pie = 0x8000000;
    const auto flags1 = dynamic(kFlags1).value_or(0);
    binds_now =
        dynamic(kBindNow) || (dynamic(kFlags).value_or(0) & kFlagBindNow) != 0 || (flags1 & kFlag1Now) != 0;
    shuns_default_folders = (flags1 & kFlag1NoDefault) != 0;
    // Older linkers leave the flag out; libc has an interpreter too, but also a name.
    if ((flags1 & kFlag1Pie) != 0 || (!interpreter.empty() && soname.empty())) kind = ElfKind::executable;
}

const std::vector<ElfSection>& Elf::sections() const {
    if (sections_) return *sections_;
    auto& sections = sections_.emplace();
    const auto header_bytes = file_.read(0, kElfHeaderSize);
    const ByteView header(header_bytes);
    if (!understood || header.u64(40) == 0) return sections;

    // Counts too large for the header are kept in the first section.
    constexpr std::uint32_t kEscape = 0xffff, kNoBits = 8, kMostSections = 1 << 20;
    const bool extended = header.u16(60) == 0 || header.u16(62) == kEscape;
    const auto first = extended ? file_.read(header.u64(40), kSectionHeaderSize) : std::string();
    const std::uint64_t count = header.u16(60) != 0 ? header.u16(60) : ByteView(first).u64(32);
    const std::uint64_t names_at = header.u16(62) != kEscape ? header.u16(62) : ByteView(first).u32(40);

    const auto table_bytes =
        file_.read(header.u64(40), std::min<std::uint64_t>(count, kMostSections) * kSectionHeaderSize);
    const ByteView table(table_bytes);
    const auto names_entry = table.part(names_at * kSectionHeaderSize, kSectionHeaderSize);
    const auto names = file_.read(names_entry.u64(24), names_entry.u64(32));
    for (std::size_t at = 0; table.holds(at, kSectionHeaderSize); at += kSectionHeaderSize) {
        const auto entry = table.part(at, kSectionHeaderSize);
        sections.push_back({std::string(ByteView(names).c_string(entry.u32(0)).substr(0, 64)), entry.u32(4),
                            entry.u32(40),
                            file_.part(entry.u64(24), entry.u32(4) == kNoBits ? 0 : entry.u64(32))});
    }
    return sections;
}

const ElfSection* Elf::section(std::string_view name) const {
    for (const auto& section : sections()) {
        if (section.name == name) return &section;
    }
    return nullptr;
}

Region Elf::mapped(std::uint64_t address) const {
    for (const auto& [start, bytes] : segments_) {
        if (address >= start && address - start < bytes.size())
            return bytes.part(address - start, bytes.size());
    }
    return {};
}

std::optional<std::uint64_t> Elf::dynamic(std::int64_t tag) const {
    const auto found = dynamic_.find(tag);
    return found == dynamic_.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace cuwhy::formats
