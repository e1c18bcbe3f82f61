#include "inspect/projects/sources.hpp"

#include <algorithm>
#include <deque>
#include <set>
#include <span>

#include "inspect/projects/build_files.hpp"
#include "inspect/projects/source_text.hpp"
#include "knowledge/tables.hpp"
#include "util/path.hpp"
#include "util/text.hpp"

namespace cuwhy::inspect {
namespace {

constexpr std::size_t kLargestSource = std::size_t{1} << 20;
constexpr std::size_t kMostBuilds = 16;
constexpr int kDeepestBuild = 6;  // one that lies deeper came with a copy of another project
constexpr std::size_t kMostBuildFiles = 500;
constexpr std::size_t kMostSources = 1000;
constexpr std::size_t kMostFacts = 500;
constexpr std::size_t kLongestLine = 1000;

struct SourceFile {
    std::string path;
    std::string text;
    std::string code;  // what is always compiled or run, line for line
};

struct ProjectBuild {
    SourceFile script;
    std::vector<ArchitectureLine> architectures;
    bool extends_torch = false;
    std::vector<std::string> sources;
    BuildLanguage language = BuildLanguage::python;
};

struct Interface {
    const knowledge::RemovedInterfacesRow& row;
    std::string source = "(?m)" + std::string((row.context.text().empty() ? row.pattern : row.context).raw);
    Pattern use{source};

    explicit Interface(const knowledge::RemovedInterfacesRow& of) : row(of) {}
};

const std::deque<Interface>& removed_interfaces() {
    const auto table = knowledge::removed_interfaces_table();
    static const std::deque<Interface> all(table.begin(), table.end());
    return all;
}

// Whether the script names the file, or gathers the files of its folder.
bool compiles(const std::string& script, const std::set<std::string_view>& names, std::string_view path) {
    static const Pattern gathers(R"(\*\.c|listdir)");
    static const Pattern descends(R"(\*\*["'/]|rglob|os\.walk|GLOB_RECURSE)");
    const auto name = base_name(path);
    if (names.contains(name) || names.contains(std::string(name.substr(0, name.rfind('.'))) + ".o"))
        return true;
    const auto folder = parent_path(path);
    return (folder == "." || names.contains(base_name(folder))) ? gathers.found_in(script)
                                                                : descends.found_in(script);
}

class SourceReader {
public:
    SourceReader(Survey& survey, std::string top) : survey_(survey), top_(std::move(top)) {}

    std::optional<ProjectBuild> read_build(const std::string& path, BuildLanguage language,
                                           const std::vector<std::string>& sources) {
        static const Pattern torch(
            R"(CUDAExtension|torch\.utils\.ffi|find_package\(\s*Torch\b|TORCH_CUDA_ARCH_LIST)");
        const auto folder = path.substr(0, path.size() - base_name(path).size());
        const auto is_cuda = [&](const std::string& one) {
            return one.starts_with(folder) && one.ends_with(".cu");
        };
        if (std::ranges::none_of(sources, is_cuda)) return std::nullopt;
        ProjectBuild build{read(path)};
        const auto lines = read_build_file(build.script.text, language);
        std::string whole;
        for (const auto& line : lines) {
            whole += line.text + "\n";
            build.script.code += (line.conditional ? "" : line.text) + "\n";
        }
        build.architectures = fixed_architectures(lines);
        build.extends_torch = torch.found_in(whole) && contains_caseless(whole, "torch");
        build.language = language;
        const auto pieces = words(build.script.code, " \t\n\"'/,()[]{}=:;\\");
        const std::set<std::string_view> names(pieces.begin(), pieces.end());
        for (const auto& one : sources) {
            if (one.starts_with(folder) && compiles(build.script.code, names, one.substr(folder.size())))
                build.sources.push_back(one);
        }
        // A script that mentions several standards chooses among them.
        static const Pattern standard(R"(std=c\+\+(\d+))");
        std::set<std::string_view> standards;
        for (const auto& match : standard.search_all(whole)) standards.insert(match[1]);
        if (standards.size() > 1) build.script.code = standard.replace_all(build.script.code, "");
        if (!build.extends_torch && build.architectures.empty() &&
            std::ranges::none_of(build.sources, is_cuda))
            return std::nullopt;
        return build;
    }

    void note_build(const ProjectBuild& build) {
        survey_.note("source.build", build.extends_torch ? "torch" : "nvcc", build.script.path);
        for (const auto& [index, names] : build.architectures)
            note_line("source.archs", names, build.script, index);
        std::vector<SourceFile> files;
        std::string definitions = build.script.text;
        for (const auto& path : build.sources) {
            // PyTorch's replacements are C++, so an extension in C has to be ported whole.
            if (!build.extends_torch || !path.ends_with(".c")) gather(path, files, definitions);
        }
        note_uses(build.script, "build", build.extends_torch, "");
        for (const auto& file : files) note_uses(file, "source", build.extends_torch, definitions);
    }

    bool stopped_early() const { return seen_.size() > kMostSources || noted_ > kMostFacts; }

private:
    SourceFile read(const std::string& path) {
        const auto bytes = survey_.host.read(path, kLargestSource);
        if (!bytes) survey_.warn(bytes.error().message);
        return {path, plain_text(bytes.value_or(""))};
    }

    // A header lies beside its user, or in or under `include` in a folder above.
    std::string header_path(std::string_view name, std::string folder) const {
        for (; folder.size() >= top_.size(); folder = parent_path(folder)) {
            for (const auto* below : {"/", "/include/"}) {
                auto path = folder + below + std::string(name);
                if (survey_.host.is(path, host::Kind::file)) return path;
            }
            if (folder == parent_path(folder)) break;
        }
        return {};
    }

    // The file, and the project's headers that it includes.
    void gather(const std::string& path, std::vector<SourceFile>& files, std::string& definitions) {
        static const Pattern include(R"x(#\s*include\s*"([^"\n/][^"\n]*)")x");
        static const Pattern defines(
            R"((?m)^[ \t]*#[ \t]*define[ \t]+((?:AT_|TH|cuda)\w+)|\w[ \t]+(TH\w+)\([^;{}()]*\)\s*\{)");
        if (seen_.size() > kMostSources || !seen_.insert(survey_.host.real_path(path).value_or(path)).second)
            return;
        auto file = read(path);
        const auto code = without_cxx_remarks(file.text);
        for (const auto& match : defines.search_all(code))
            definitions.append(" -D").append(match[1]).append(match[2]);
        file.code = unguarded_cxx(code);
        for (const auto& match : include.search_all(file.code)) {
            const auto header = header_path(match[1], parent_path(path));
            if (!header.empty()) gather(header, files, definitions);
        }
        files.push_back(std::move(file));
    }

    // A name that the project defines for itself is its own.
    void note_uses(const SourceFile& file, std::string_view kind, bool extends_torch,
                   std::string_view definitions) {
        std::set<std::pair<std::size_t, std::string_view>> uses;
        for (const auto& one : removed_interfaces()) {
            if (one.row.file.raw != kind || (one.row.of.raw == "torch" && !extends_torch)) continue;
            const auto matches = one.use.search_all(file.code);
            if (matches.empty() || contains(definitions, "-D" + std::string(one.row.name.raw))) continue;
            std::size_t index = 0;
            const char* counted = file.code.data();
            for (const auto& match : matches) {
                // A context ends at the line to edit; any other use starts on it.
                const auto use = trim(match[0]);
                const char* place = one.row.context.text().empty() ? use.data() : &use.back();
                index += static_cast<std::size_t>(std::count(counted, place, '\n'));
                counted = place;
                uses.emplace(index, one.row.name.raw);
            }
        }
        for (const auto& [index, name] : uses) note_line("source.uses", std::string(name), file, index);
    }

    void note_line(FactName name, std::string value, const SourceFile& file, std::size_t index) {
        if (++noted_ > kMostFacts) return;
        const auto line = trim(split(file.text, '\n').at(index));
        if (line.size() > kLongestLine)
            return survey_.warn(file.path + ": a line of over 1,000 bytes is not judged");
        survey_.snapshot.facts.add({.name = std::move(name),
                                    .value = std::move(value),
                                    .origin = Origin::measured,
                                    .place = {.source = file.path, .line = index + 1},
                                    .text = std::string(line)});
    }

    Survey& survey_;
    std::string top_;
    std::set<std::string> seen_;
    std::size_t noted_ = 0;
};

}  // namespace

bool survey_sources(Survey& survey, const std::string& folder, const std::vector<std::string>& paths) {
    static const Pattern is_source(R"(\.(?:cu|cpp|cc|c)$)");
    std::vector<std::string> sources;
    std::vector<std::pair<std::string, BuildLanguage>> scripts;
    for (const auto& path : paths) {
        if (is_source.found_in(path)) sources.push_back(path);
        const bool is_a_copy = std::ranges::count(path.substr(folder.size() + 1), '/') > kDeepestBuild;
        if (const auto language = build_language_of(path); language && !is_a_copy)
            scripts.emplace_back(path, *language);
    }
    SourceReader reader(survey,
                        folder.size() > 1 && folder.ends_with('/') ? parent_path(folder + "x") : folder);
    std::vector<ProjectBuild> builds;
    for (const auto& [path, language] : std::span(scripts).first(std::min(scripts.size(), kMostBuildFiles))) {
        if (auto build = reader.read_build(path, language, sources)) builds.push_back(std::move(*build));
        if (builds.size() <= kMostBuilds) continue;
        survey.warn(folder +
                    ": it has more than 16 CUDA builds, so no sources are judged; check one build's folder");
        return false;
    }
    // Beside an extension that pip builds, a Makefile or CMake's list is for those who develop its kernels.
    if (std::ranges::any_of(builds, &ProjectBuild::extends_torch))
        std::erase_if(builds, [](const ProjectBuild& build) {
            return !build.extends_torch && build.language != BuildLanguage::shell;
        });
    for (const auto& build : builds) reader.note_build(build);
    if (reader.stopped_early() || scripts.size() > kMostBuildFiles)
        survey.warn(folder + ": it is too large for all its sources to be judged; check one build's folder");
    return !builds.empty();
}

}  // namespace cuwhy::inspect
