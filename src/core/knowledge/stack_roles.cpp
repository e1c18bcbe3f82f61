#include "knowledge/stack_roles.hpp"

#include <array>

#include "knowledge/tables.hpp"
#include "util/text.hpp"

namespace cuwhy::knowledge {

const Frame* frame_in_role(const std::vector<Frame>& frames, StackRole role) {
    constexpr std::array<std::string_view, 6> kNames{"collective", "transfer", "gpu",
                                                     "loader",     "worker",   "bystander"};
    const auto name = kNames.at(static_cast<std::size_t>(role));
    for (const Frame& frame : frames) {
        for (const auto& row : stack_roles_table()) {
            if (row.role.raw == name && base_name(frame.file) == base_name(row.file.raw) &&
                replace_all(frame.file, "\\", "/").ends_with(row.file.raw) &&
                contains(" " + std::string(row.functions.raw) + " ", " " + frame.function + " "))
                return &frame;
        }
    }
    return nullptr;
}

}  // namespace cuwhy::knowledge
