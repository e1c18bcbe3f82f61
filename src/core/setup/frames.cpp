#include "setup/frames.hpp"

#include <algorithm>

#include "knowledge/programs.hpp"
#include "util/pattern.hpp"
#include "util/text.hpp"

namespace cuwhy {
namespace {

constexpr std::string_view kPackages = "-packages/";

std::string with_slashes(std::string_view file) {
    return replace_all(file, "\\", "/");
}

// On Windows its folder is only called Lib, and an embedded Python prints no folder at all. Nor does py-spy.
bool is_pythons_own(const std::string& path) {
    static const Pattern library(
        R"(/lib/python|(?:python[\d._]*|python_embed+ed|conda\d?|forge\d?|envs/[^/]+|cpython-[^/]+)/lib/)"
        R"(|(?:^|/lib/)(?:(?:runpy|threading|contextlib|subprocess|functools|queue|selectors|socket)\.py|(?:asyncio|concurrent|ctypes|importlib|multiprocessing)/))"
        R"(|^(?:(?:_compression|bz2|codecs|genericpath|glob|gzip|lzma|os|pathlib|pickle|posixpath|shutil|socketserver|ssl)"
        R"(|tarfile|tempfile|zipfile)\.py|(?:encodings|http|json|logging|pathlib|urllib|zipfile)/))"
        R"(|^<(?:frozen|string|eval_with_key)|\.exe/__main__\.py$|/bin/[\w-]+$|\.pyx$|/torchinductor_)",
        Pattern::Case::any);
    return library.found_in(path);
}

std::string_view path_below_packages(std::string_view path) {
    const auto packages = path.rfind(kPackages);
    return packages == std::string_view::npos ? path : path.substr(packages + kPackages.size());
}

// Those in which programs wait for a lock, a file or a server.
bool is_in_a_common_package(std::string_view path) {
    static const Pattern package(
        "^(?:aiohttp|boto3|botocore|fasteners|filelock|fsspec|httpcore|httpx|numpy|pandas|PIL|portalocker"
        "|requests|s3fs|tqdm|urllib3|zmq)/");
    return package.found_in(path_below_packages(path));
}

}  // namespace

// A file belongs to the first folder of its package, whatever the folders above that are called. People
// cut those off, so a relative path counts too.
ProgramId owner_of(std::string_view file) {
    const auto path = with_slashes(file);
    const auto inside = path_below_packages(path);
    const auto folder = inside.substr(0, inside.find('/'));
    for (const auto& program : knowledge::programs()) {
        if (folder != inside && knowledge::lists(program.modules, folder)) return program.name;
    }
    if (contains(path, kPackages) || is_pythons_own(path)) return {};
    // Forks keep their parent's layout, so the longest mark wins.
    std::pair<std::size_t, ProgramId> best;
    const auto rooted = "/" + path;
    for (const auto& program : knowledge::programs()) {
        for (const auto mark : program.paths) {
            if (mark.size() > best.first && contains_caseless(rooted, with_slashes(mark)))
                best = {mark.size(), program.name};
        }
    }
    return best.second;
}

std::string package_of(std::string_view file) {
    static const Pattern installed(R"(-packages[/\\](\w+)[/\\])");
    const auto match = installed.search(file);
    return match ? std::string((*match)[1]) : "";
}

bool is_everyday_library(std::string_view file) {
    const auto path = with_slashes(file);
    return is_in_a_common_package(path) || (!contains(path, kPackages) && is_pythons_own(path));
}

const Frame* users_frame(const std::vector<Frame>& frames) {
    const auto is_users = [](const Frame& frame) {
        const auto path = with_slashes(frame.file);
        return !contains(path, kPackages) && !is_everyday_library(path) && owner_of(path).empty();
    };
    const auto own = std::find_if(frames.rbegin(), frames.rend(), is_users);
    return own == frames.rend() ? nullptr : &*own;
}

std::pair<std::string_view, const Frame*> activity_in(const std::vector<Frame>& frames) {
    std::pair<std::string_view, const Frame*> found;
    for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame) {
        const auto owner = owner_of(frame->file);
        if (owner.empty()) continue;
        const auto& program = knowledge::program_of(owner);
        for (const auto& activity : program.activities) {
            if (!knowledge::lists(activity.functions, frame->function)) continue;
            if (program.kind != knowledge::ProgramKind::framework) return {activity.name, &*frame};
            // A framework knows only the call; the program above it knows what that was for.
            if (found.second == nullptr) found = {activity.name, &*frame};
        }
    }
    return found;
}

std::string interpreter_of(std::string_view file) {
    static const Pattern posix(R"(^((?:/[\w.+@-]*\w)*)/lib(?:64)?/(python\d\.\d+)/(?:site|dist)-packages/)");
    static const Pattern windows(R"(^([A-Z]:(?:\\[\w .+()-]*[\w)])*\\([\w .+-]*\w))\\lib\\site-packages\\)",
                                 Pattern::Case::any);
    static const Pattern with_scripts(R"(venv[^\\]*$|\\\.env$)", Pattern::Case::any);
    static const Pattern at_its_top(
        R"(\\(?:python[\d._-]*|python_embed+ed|(?:ana|mini)(?:conda|forge)\d?|envs\\[^\\]+|installer_files\\env)$)",
        Pattern::Case::any);
    if (const auto match = posix.search(file)) {
        const std::string prefix((*match)[1]);
        // These hold the packages of a Python that lives elsewhere.
        const bool is_shared = prefix.empty() || prefix.starts_with("/usr") || prefix.ends_with("/.local");
        return is_shared ? "" : prefix + "/bin/python";
    }
    const auto match = windows.search(file);
    if (!match) return {};
    const std::string prefix((*match)[1]);
    if (at_its_top.found_in(prefix)) return prefix + "\\python.exe";
    return with_scripts.found_in(prefix) ? prefix + "\\Scripts\\python.exe" : "";
}

}  // namespace cuwhy
