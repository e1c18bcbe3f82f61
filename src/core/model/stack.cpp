#include "model/stack.hpp"

#include <algorithm>

#include "util/pattern.hpp"
#include "util/text.hpp"

namespace cuwhy {

bool same_calls(const std::vector<Frame>& a, const std::vector<Frame>& b) {
    return std::ranges::equal(a, b, [](const Frame& one, const Frame& other) {
        return one.line == other.line && one.function == other.function && one.file == other.file;
    });
}

std::string in_short(const Frame& frame) {
    constexpr std::string_view kPackages = "-packages/";
    const std::string_view file = frame.file;
    auto name = base_name(file);
    if (const auto packages = file.rfind(kPackages); packages != std::string_view::npos)
        name = file.substr(packages + kPackages.size());
    else if (name == "__init__.py" && name != file)
        name = file.substr(file.size() - name.size() - 1 -
                           base_name(file.substr(0, file.size() - name.size() - 1)).size());
    auto where = std::string(name) + (frame.line > 0 ? ":" + std::to_string(frame.line) : "");
    if (frame.function.empty() || frame.function == "<module>") return where;
    return "`" + frame.function + "`" + (where.empty() ? "" : ", " + where);
}

CallStack::Pace pace_between(const CallStack& earlier, const CallStack& later) {
    using enum CallStack::Pace;
    if (!same_calls(earlier.frames, later.frames)) return moving;
    return later.pace == unknown ? busy : later.pace == asleep ? stuck : later.pace;
}

std::string crashed_library(const CallStack& crash) {
    static const Pattern runtime(R"(^(?:lib(?:c|m|pthread|stdc\+\+|gcc_s)[.-]|ld-|linux-vdso))");
    const auto& libraries = crash.libraries;
    const auto found =
        std::ranges::find_if(libraries, [](const auto& path) { return !runtime.found_in(base_name(path)); });
    return found != libraries.end() ? *found : libraries.empty() ? "" : libraries.front();
}

}  // namespace cuwhy
