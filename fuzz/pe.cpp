// The reader of Windows binaries by itself, then all that `check FILE` does.
#include "formats/binary/pe_tables.hpp"
#include "target.hpp"

void cuwhy::fuzz::test_one(std::string_view bytes) {
    if (const auto pe = formats::Pe::open(region_of(bytes))) {
        const auto is_in_the_file = [&](std::string_view name) { return bytes.find(name) != bytes.npos; };
        for (const auto& import : formats::imports_of(*pe).value_or({}))
            require(is_in_the_file(import.library), "a DLL's name comes from the file");
        for (const auto& [name, address] : formats::exports_of(*pe).value_or({}))
            require(is_in_the_file(name), "a symbol's name comes from the file");
    }
    check_binary("/cudnn_ops64_9.dll", bytes);
}
