#include "inputs/inputs.hpp"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <thread>

#include "read/log_reader.hpp"
#include "util/path.hpp"
#include "util/text.hpp"

namespace cuwhy::inputs {
namespace {

constexpr int kDeepestFolder = 16;
constexpr unsigned kMostThreads = 16;

struct InputFile {
    std::string path;
    bool named = true;
    std::optional<std::uint64_t> size;
};

Result<Done> add_folder(const std::string& folder, int depth, const host::Host& host,
                        std::vector<InputFile>& files, std::vector<std::string>& warnings) {
    const auto entries = host.list(folder);
    if (!entries) return entries.error();
    for (const auto& entry : *entries) {
        if (!could_be_a_log(entry)) continue;
        const auto path = join_path(folder, entry.name);
        if (entry.kind == host::Kind::folder) {
            const auto listed = depth < kDeepestFolder
                                    ? add_folder(path, depth + 1, host, files, warnings)
                                    : Error{path + ": folders nested this deep are not read"};
            if (!listed) warnings.push_back(listed.error().message);
        } else if (const auto info = host.stat(path); !info) {
            warnings.push_back(info.error().message);
        } else if (info->kind == host::Kind::file) {
            files.push_back({path, false, info->size});
        }
    }
    return Done{};
}

Result<std::vector<InputFile>> list_inputs(const std::vector<std::string>& paths, const host::Host& host,
                                           std::vector<std::string>& warnings) {
    if (paths.empty()) return std::vector<InputFile>{{"-"}};
    std::vector<InputFile> files;
    for (const auto& path : paths) {
        const auto info = path == "-" ? host::FileInfo{} : host.stat(path);
        if (!info) return info.error();
        if (info->kind != host::Kind::folder) {
            files.push_back(
                {path, true, info->kind == host::Kind::file ? std::optional(info->size) : std::nullopt});
            continue;
        }
        const auto before = files.size();
        if (const auto listed = add_folder(path, 0, host, files, warnings); !listed) return listed.error();
        if (files.size() == before) return Error{path + ": the folder holds no log files"};
    }
    return files;
}

class Tally {
public:
    Tally(const std::vector<InputFile>& files, const OnProgress& report) : report_(report) {
        for (const auto& file : files)
            total_ = total_ && file.size ? std::optional(*total_ + *file.size) : std::nullopt;
    }

    void add(std::string_view name, std::size_t bytes) {
        if (!report_) return;
        const std::lock_guard lock(mutex_);
        report_(name, done_ += bytes, total_);
    }

private:
    const OnProgress& report_;
    std::optional<std::uint64_t> total_ = 0;
    std::uint64_t done_ = 0;
    std::mutex mutex_;
};

class TalliedSource final : public ByteSource {
public:
    TalliedSource(ByteSource& source, std::string_view name, Tally& tally, std::string* copy)
        : source_(source), name_(name), tally_(tally), copy_(copy) {}

    Result<std::string_view> next() override {
        auto piece = source_.next();
        if (piece) tally_.add(name_, piece->size());
        if (piece && copy_ != nullptr && copy_->size() < host::kReadLimit) copy_->append(*piece);
        return piece;
    }

private:
    ByteSource& source_;
    std::string_view name_;
    Tally& tally_;
    std::string* copy_;
};

Result<Evidence> read_file(const std::string& path, Tally& tally, const host::Host& host,
                           std::string* typed) try {
    auto input = path == "-" ? host.standard_input() : host.open(path);
    if (!input) return input.error();
    const std::string name = path == "-" ? kStandardInput : path;
    TalliedSource source(*input->bytes, name, tally, path == "-" ? typed : nullptr);
    return read::read_log(source, name);
} catch (const std::exception& error) {  // it must not leave its thread
    return Error{path + ": " + error.what()};
}

}  // namespace

// Source code and documentation quote errors that never happened.
bool could_be_a_log(const host::Entry& entry) {
    constexpr std::string_view kOthers =
        " py pyc pyi c cc cpp cu cuh h hpp js ts rs go sh cmake md rst toml yaml yml so a o pt pth ckpt bin "
        "safetensors "
        "npy npz h5 pkl onnx gguf parquet arrow png jpg jpeg gif mp4 wav ";
    if (entry.name.starts_with('.') || entry.name == "site-packages" || entry.name == "node_modules")
        return false;
    const auto dot = entry.name.rfind('.');
    return entry.kind == host::Kind::folder || dot == std::string::npos ||
           !contains(kOthers, " " + lower(entry.name.substr(dot + 1)) + " ");
}

bool holds_logs(const std::string& folder, const host::Host& host) {
    std::vector<InputFile> files;
    std::vector<std::string> warnings;
    return add_folder(folder, 0, host, files, warnings) && !files.empty();
}

Result<Evidence> read_inputs(const std::vector<std::string>& paths, const OnProgress& on_progress,
                             const host::Host& host, std::string* typed) {
    Evidence all;
    const auto files = list_inputs(paths, host, all.warnings);
    if (!files) return files.error();

    Tally tally(*files, on_progress);
    std::vector<Result<Evidence>> results(files->size(), Evidence{});
    std::atomic<std::size_t> next = 0;
    const auto work = [&] {
        for (auto index = next++; index < files->size(); index = next++)
            results[index] = read_file((*files)[index].path, tally, host, typed);
    };
    std::vector<std::thread> helpers;
    try {
        while (helpers.size() + 1 <
               std::min<std::size_t>({files->size(), std::thread::hardware_concurrency(), kMostThreads})) {
            helpers.emplace_back(work);
        }
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): at the process limit, fewer threads
                                          // will do
    }
    work();
    for (auto& helper : helpers) helper.join();

    for (std::size_t index = 0; index < results.size(); ++index) {
        if (results[index]) {
            all.merge(std::move(*results[index]));
        } else if ((*files)[index].named) {
            return results[index].error();
        } else {
            all.warnings.push_back(results[index].error().message);
        }
    }
    return all;
}

}  // namespace cuwhy::inputs
