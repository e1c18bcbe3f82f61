#include "formats/binary/fatbin.hpp"

#include <set>

#include "formats/binary/byte_view.hpp"

namespace cuwhy::formats {
namespace {

constexpr std::uint32_t kFatbinMagic = 0xBA55ED50;
constexpr std::size_t kContainerHeaderSize = 16;
constexpr std::size_t kEntryPrefixSize = 48;  // of an entry's header, all that we need

GpuTarget target_of(ByteView entry) {
    constexpr std::uint64_t kExactGpu = 0x100000, kFamily = 0x200000;
    const auto flags = entry.u64(40);
    return {entry.u16(0) == 1, entry.u32(28),
            (flags & kExactGpu) != 0 ? 'a'
            : (flags & kFamily) != 0 ? 'f'
                                     : '\0'};
}

// `header` is the first entry's, which came with the container's own.
void add_container(GpuCode& code, const Region& entries, std::string header) {
    std::set<GpuTarget> seen;
    for (std::uint64_t at = 0; at < entries.size(); header = entries.read(at, kEntryPrefixSize)) {
        const ByteView entry(header);
        const std::uint64_t header_size = entry.u32(4);
        if (header_size < kEntryPrefixSize || !entries.holds(at, header_size) ||
            !entries.holds(at + header_size, entry.u64(8))) {
            code.damaged = true;
            break;
        }
        at += header_size + entry.u64(8);
        // 1 is PTX and 2 machine code; the rest, such as link-time IR, runs on no GPU.
        if (entry.u16(0) != 1 && entry.u16(0) != 2) continue;
        const auto target = target_of(entry);
        if (seen.insert(target).second) ++code.targets[target];
        if (target.ptx) code.ptx_isa = std::max(code.ptx_isa, Version{entry.u16(26), entry.u16(24)});
    }
    if (!seen.empty()) ++code.containers;
}

}  // namespace

std::string GpuTarget::name() const {
    auto name = (ptx ? "compute_" : "sm_") + std::to_string(number);
    if (variant != 0) name += variant;
    return name;
}

bool is_fatbin(std::string_view head) {
    return ByteView(head).u32(0) == kFatbinMagic;
}

void GpuCode::add(const Region& bytes) {
    for (std::uint64_t at = 0; at < bytes.size();) {
        const auto head = bytes.read(at, kContainerHeaderSize + kEntryPrefixSize);
        if (head.starts_with('\0')) {  // the linker's padding
            at += std::min(head.find_first_not_of('\0'), head.size());
            continue;
        }
        const ByteView header(head);
        if (!is_fatbin(head) || header.u16(6) != kContainerHeaderSize ||
            !bytes.holds(at + kContainerHeaderSize, header.u64(8))) {
            damaged = true;
            return;
        }
        add_container(*this, bytes.part(at + kContainerHeaderSize, header.u64(8)),
                      head.substr(kContainerHeaderSize));
        at += kContainerHeaderSize + header.u64(8);
    }
}

void GpuCode::add(const Elf& elf) {
    for (const auto& section : elf.sections()) {
        // A linked file may keep the relocatable code that went into it, but never runs that.
        if (section.name == ".nv_fatbin" || (section.name == "__nv_relfatbin" && elf.kind == ElfKind::object))
            add(section.bytes);
    }
}

std::vector<std::string> GpuCode::names(bool ptx) const {
    std::vector<std::string> names;
    for (const auto& [target, tally] : targets) {
        if (target.ptx == ptx) names.push_back(target.name());
    }
    return names;
}

std::vector<std::string> GpuCode::usual_names() const {
    std::size_t most = 0;
    for (const auto& [target, tally] : targets) most = std::max(most, tally);
    std::vector<std::string> names;
    for (const auto& [target, tally] : targets) {
        if (tally * 2 > most) names.push_back(target.name());
    }
    return names;
}

}  // namespace cuwhy::formats
