#include "util/dlls.hpp"

#include "util/pattern.hpp"
#include "util/text.hpp"

namespace cuwhy {

bool is_vc_runtime(std::string_view path) {
    static const Pattern runtime(R"(^(?:vcruntime|msvcp|vcomp|concrt)140\w*\.dll$)", Pattern::Case::any);
    return runtime.found_in(base_name(path));
}

bool is_pythons_dll(std::string_view path) {
    static const Pattern interpreter(R"(^python3\d+t?\.dll$)", Pattern::Case::any);
    return interpreter.found_in(base_name(path));
}

bool tells_of_a_refused_dll(std::string_view line) {
    static const Pattern code(R"(WinError (?:126|127|193|1114)\]|0xC0000(?:07B|135|139|142))",
                              Pattern::Case::any);
    return code.found_in(line);
}

}  // namespace cuwhy
