// The ELF reader by itself, then all that `check FILE` does, which opens wheels and static libraries too.
#include "formats/binary/elf.hpp"

#include "formats/binary/elf_symbols.hpp"
#include "target.hpp"

void cuwhy::fuzz::test_one(std::string_view bytes) {
    if (const auto elf = formats::Elf::open(region_of(bytes))) {
        for (const auto& section : elf->sections())
            require(section.bytes.size() <= bytes.size(), "a section lies in the file");
        const formats::DynamicSymbols symbols(*elf);
        for (const auto& query : symbols.wanted()) symbols.offers(query);
        symbols.satisfies("GLIBC_2.17");
        symbols.counts();
        symbols.body("cudnnGetVersion").read();
        formats::static_symbol_counts(*elf);
        formats::static_symbol_body(*elf, "cudaRuntimeGetVersion").read();
    }
    check_binary("/lib/libcudnn.so.9", bytes);
}
