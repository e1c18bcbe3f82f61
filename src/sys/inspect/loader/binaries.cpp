#include "inspect/loader/binaries.hpp"

namespace cuwhy::inspect {

const formats::DynamicSymbols& Binary::symbols() const {
    if (!symbols_) symbols_ = std::make_unique<formats::DynamicSymbols>(elf);
    return *symbols_;
}

Result<formats::Region> open_region(const host::Host& host, const std::string& path) {
    auto file = host.open_random(path);
    if (!file) return file.error();
    return formats::Region(std::move(*file));
}

Result<SharedBinary> Binaries::open(const std::string& path) {
    if (const auto known = absent_.find(path); known != absent_.end()) return known->second;
    const auto info = host_.stat(path);
    if (!info) return absent_.emplace(path, info.error()).first->second;
    if (info->kind != host::Kind::file) return Error{"cannot read file data"};
    auto& slot = open_[{info->device, info->inode}];
    if (auto known = slot.lock()) return known;
    const auto file = open_region(host_, path);
    if (!file) return file.error();
    auto elf = formats::Elf::open(*file);
    if (!elf) return elf.error();
    const auto binary = std::make_shared<const Binary>(std::move(*elf));
    slot = binary;
    return binary;
}

}  // namespace cuwhy::inspect
