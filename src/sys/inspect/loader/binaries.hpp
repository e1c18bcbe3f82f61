#pragma once

#include <map>
#include <memory>

#include "formats/binary/elf_symbols.hpp"
#include "host/host.hpp"

namespace cuwhy::inspect {

// An open ELF file. Its symbols are read when first asked for.
class Binary {
public:
    explicit Binary(formats::Elf headers) : elf(std::move(headers)) {}
    const formats::DynamicSymbols& symbols() const;

    const formats::Elf elf;
    mutable std::optional<std::string> version;  // kept for version_of(), since reading it can take a search

private:
    mutable std::unique_ptr<formats::DynamicSymbols> symbols_;
};
using SharedBinary = std::shared_ptr<const Binary>;

// Opens each file once for as long as anyone holds it, so equal pointers mean the same file.
class Binaries {
public:
    explicit Binaries(const host::Host& host) : host_(host) {}
    // An error with no code is about the file's content, and does not name the file.
    Result<SharedBinary> open(const std::string& path);

private:
    const host::Host& host_;
    std::map<std::pair<std::uint64_t, std::uint64_t>, std::weak_ptr<const Binary>> open_;
    std::map<std::string, Error> absent_;  // the same search is made for many askers
};

Result<formats::Region> open_region(const host::Host& host, const std::string& path);

}  // namespace cuwhy::inspect
