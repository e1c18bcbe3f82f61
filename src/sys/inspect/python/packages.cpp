#include "inspect/python/packages.hpp"

#include <algorithm>
#include <set>

#include "inspect/dlls/names.hpp"
#include "inspect/files/walk.hpp"
#include "util/path.hpp"
#include "util/text.hpp"

namespace cuwhy::inspect {
namespace {

constexpr std::size_t kMostLibraries = 10'000;
// Whole licences may stand before the requirements.
constexpr std::size_t kLongestMetadata = std::size_t{1} << 20;

// A RECORD lists `path,hash,size`. Reading it is much cheaper than walking the package's folders.
void read_record(Survey& survey, const std::string& site, const std::string& record, Package& package,
                 std::set<std::string, std::less<>>& covered) {
    const auto text = survey.read(record).value_or("");
    std::string_view last_top;  // with its slash
    for (std::string_view rest = text; !rest.empty();) {
        const auto line = rest.substr(0, rest.find('\n'));
        rest.remove_prefix(std::min(rest.size(), line.size() + 1));
        const auto path = line.substr(0, line.find(','));
        if (last_top.empty() || !path.starts_with(last_top)) {
            const auto top = path.substr(0, path.find('/'));
            covered.emplace(top);
            last_top = path.substr(0, top.size() < path.size() ? top.size() + 1 : 0);
        }
        if (!is_library_name(path) && !is_dll_name(path)) continue;
        if (package.libraries.size() == kMostLibraries)
            return survey.warn(record + ": only its first 10,000 libraries were read");
        package.libraries.push_back(
            {normal_path(join_path(site, path)), parse_integer(trim(line.substr(line.rfind(',') + 1)))});
    }
}

void add_unrecorded(Survey& survey, Packages& packages, const std::string& path, bool folder) {
    const auto name = base_name(path);
    Package package{package_name(name.substr(0, name.find_first_of(".-")))};
    constexpr WalkLimits kLimits{.depth = 5, .folders = 400, .quiet = true};
    for (auto& file : folder ? walk_files(survey, path, kLimits) : std::vector{path}) {
        if (is_library_name(file) || is_dll_name(file)) package.libraries.push_back({std::move(file)});
    }
    if (package.libraries.empty()) return;
    const auto known = std::find_if(packages.begin(), packages.end(),
                                    [&](const Package& old) { return old.name == package.name; });
    if (known == packages.end()) return packages.push_back(std::move(package));
    if (known->libraries.empty()) known->libraries = std::move(package.libraries);
}

void add_site_packages(Survey& survey, const std::string& site, Packages& packages) {
    const auto entries = survey.list(site);
    std::set<std::string, std::less<>> covered;
    for (const auto& entry : entries) {
        const bool wheel = entry.name.ends_with(".dist-info");
        if (!wheel && !entry.name.ends_with(".egg-info")) continue;
        const auto parts = split(std::string_view(entry.name).substr(0, entry.name.rfind('.')), '-');
        const auto folder = join_path(site, entry.name);
        Package package{package_name(parts[0]), std::string(parts.size() > 1 ? parts[1] : ""),
                        folder + (wheel ? "/METADATA" : "/PKG-INFO")};
        read_record(survey, site, folder + "/RECORD", package, covered);
        if (find_package(packages, package.name) == nullptr) packages.push_back(std::move(package));
    }
    // Any other folder on the import path may be someone's whole home.
    const bool is_site = site.ends_with("-packages") || !covered.empty();
    for (const auto& entry : entries) {
        if (covered.contains(entry.name) || entry.name.ends_with("-info")) continue;
        const auto path = join_path(site, entry.name);
        const bool folder = entry.kind != host::Kind::file && !is_library_name(entry.name);
        if (!folder || is_site || survey.host.exists(path + "/__init__.py"))
            add_unrecorded(survey, packages, path, folder);
    }
}

bool bears_on_gpus(std::string_view name) {
    static const auto prefixes = words(
        "accelerate apex bitsandbytes caffe ctranslate2 cuda cupy deepspeed detectron2 faiss faster-whisper "
        "flash-attn flashinfer jax keras llama-cpp mmcv mxnet numba numpy nvidia onnxruntime paddle pytorch "
        "tensorflow tensorrt tf-nightly torch transformer-engine transformers triton vllm xformers");
    return std::any_of(prefixes.begin(), prefixes.end(),
                       [name](auto prefix) { return name.starts_with(prefix); });
}

using Claims = std::vector<std::pair<const Package*, const PackageFile*>>;

// pip lets the later install overwrite the earlier, and goes on listing both.
void note_shared_file(Survey& survey, const std::string& path, const Claims& claims) {
    const auto info = survey.host.stat(path);
    std::vector<std::string> owners, losers;
    for (const auto& [package, file] : claims) {
        (info && file->size == static_cast<std::int64_t>(info->size) ? owners : losers)
            .push_back(package->name);
    }
    if (owners.size() != 1) return;
    survey.quote("library.overwritten", owners[0], path, {},
                 path + " is the copy of " + owners[0] + ", which replaced that of " + join(losers, " and "));
}

}  // namespace

std::string package_name(std::string_view name) {
    auto normal = lower(name);
    std::replace_if(normal.begin(), normal.end(), [](char c) { return c == '_' || c == '.'; }, '-');
    return normal;
}

bool is_library_name(std::string_view path) {
    while (!path.empty() && (is_digit(path.back()) || path.back() == '.')) path.remove_suffix(1);
    return path.ends_with(".so");
}

Packages installed_packages(Survey& survey, const Environment& environment) {
    Packages packages;
    for (const auto& site : environment.sites) add_site_packages(survey, site, packages);
    for (const auto& project : environment.projects) {
        if (std::count(environment.sites.begin(), environment.sites.end(), project) == 0)
            add_unrecorded(survey, packages, project, true);
    }
    // Some packages carry DLLs to Linux too, where they are only data.
    for (auto& package : packages) {
        if (environment.home.empty())
            std::erase_if(package.libraries, [](const auto& file) { return is_dll_name(file.path); });
    }
    return packages;
}

const Package* find_package(const Packages& packages, std::string_view name) {
    const auto found = std::find_if(packages.begin(), packages.end(),
                                    [name](const Package& package) { return package.name == name; });
    return found == packages.end() ? nullptr : &*found;
}

void note_packages(Survey& survey, const Packages& packages) {
    std::map<std::string, Claims> claims;
    std::map<std::string, std::vector<std::string>> rivals;
    for (const auto& package : packages) {
        if (package.version.empty() || !bears_on_gpus(package.name)) continue;
        survey.note(FactName::of("package.", package.name), package.version);
        for (const auto& file : package.libraries) claims[file.path].emplace_back(&package, &file);
        if (package.name == "cupy" || package.name.starts_with("cupy-cuda"))
            rivals["cupy"].push_back(package.name);
        if (package.name == "onnxruntime" || package.name == "onnxruntime-gpu")
            rivals["onnxruntime"].push_back(package.name);
    }
    for (const auto& [path, claimed] : claims) {
        const auto name = name_on_linux(path);
        // ONNX Runtime's module alone decides which of its providers exist.
        const bool matters = name.starts_with("onnxruntime_pybind") ||
                             (name.starts_with("lib") && !name.starts_with("libonnxruntime"));
        if (claimed.size() > 1 && matters) note_shared_file(survey, path, claimed);
    }
    for (const auto& [module, names] : rivals) {
        if (names.size() > 1) survey.note("package.conflict", join(names, " and "), {}, module);
    }
}

void note_version(Survey& survey, const Package& package) {
    const auto name = FactName::of("package.", package.name);
    if (!package.version.empty() && !survey.facts().has(name)) survey.note(name, package.version);
}

void note_wanted_torch(Survey& survey, const Package& package) {
    const auto wanted = required_versions(survey.host, package, "torch").value_or("");
    if (!wanted.empty())
        survey.quote("extension.torch", wanted, package.name, package.metadata,
                     "Requires-Dist: torch" + wanted);
}

const std::vector<Need>& needs_of(const host::Host& host, const Package& package) {
    constexpr std::string_view kField = "\nRequires-Dist: ";
    if (package.known_needs) return *package.known_needs;
    auto& needs = package.known_needs.emplace();
    const auto metadata = host.head(package.metadata, kLongestMetadata);
    const auto end_of_header = metadata.find("\n\n");
    for (auto at = metadata.find(kField); at != metadata.npos; at = metadata.find(kField, at + 1)) {
        auto line = std::string_view(metadata).substr(at + kField.size());
        line = line.substr(0, line.find_first_of("\r\n"));
        auto name = package_name(line.substr(0, line.find_first_of(" (<>=!~[;")));
        std::string versions(line.substr(0, line.find(';')).substr(name.size()));
        std::erase_if(versions, [](char c) { return c == ' ' || c == '(' || c == ')'; });
        needs.push_back({std::move(name), std::move(versions), std::string(line), at < end_of_header});
    }
    return needs;
}

std::optional<std::string> required_versions(const host::Host& host, const Package& package,
                                             std::string_view name) {
    for (const auto& need : needs_of(host, package)) {
        if (need.name == name || (name.ends_with('-') && need.name.starts_with(name))) return need.versions;
    }
    return std::nullopt;
}

}  // namespace cuwhy::inspect
