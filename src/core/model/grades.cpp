#include "model/grades.hpp"

#include <array>

namespace cuwhy {

std::string_view name_of(Verdict verdict) {
    return std::array{"none", "unknown", "diagnosed"}.at(static_cast<std::size_t>(verdict));
}

std::string_view name_of(Confidence confidence) {
    return std::array{"possible", "likely", "certain", "proved"}.at(static_cast<std::size_t>(confidence));
}

std::string_view name_of(Blame blame) {
    return std::array{"program", "environment", "machine"}.at(static_cast<std::size_t>(blame));
}

std::string_view name_of(Safety safety) {
    return std::array{"safe", "review", "manual"}.at(static_cast<std::size_t>(safety));
}

std::string_view name_of(Action action) {
    return std::array{"fix-program", "fix-environment", "retry", "exclude-node"}.at(
        static_cast<std::size_t>(action));
}

}  // namespace cuwhy
