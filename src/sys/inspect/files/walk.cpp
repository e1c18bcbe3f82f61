#include "inspect/files/walk.hpp"

#include <algorithm>

#include "util/path.hpp"

namespace cuwhy::inspect {

std::vector<std::string> walk_files(Survey& survey, const std::string& top, const WalkLimits& limits) {
    std::vector<std::string> files;
    std::vector<std::pair<std::string, int>> folders{{top, 0}};
    for (std::size_t next = 0; next < folders.size(); ++next) {
        const auto [folder, depth] = folders[next];
        if (next == limits.folders || depth > limits.depth) {
            if (!limits.quiet) survey.warn(top + ": too large to search in full; stopped at " + folder);
            break;
        }
        const auto entries = survey.list(folder);
        const auto marks_environment = [](const host::Entry& entry) {
            return entry.name == "pyvenv.cfg" || entry.name == "conda-meta";
        };
        if (std::any_of(entries.begin(), entries.end(), marks_environment)) continue;
        for (const auto& [name, kind] : entries) {
            if (kind == host::Kind::file || kind == host::Kind::link)
                files.push_back(join_path(folder, name));
            const bool skipped = name.starts_with('.') || name == "include" || name == "__pycache__" ||
                                 name == "node_modules" || name == "CMakeFiles";
            if (kind == host::Kind::folder && !skipped)
                folders.emplace_back(join_path(folder, name), depth + 1);
        }
    }
    return files;
}

}  // namespace cuwhy::inspect
