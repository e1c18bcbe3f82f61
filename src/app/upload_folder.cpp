#include "app/upload_folder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "app/line_counts.hpp"
#include "formats/text/wide_text.hpp"
#include "util/text.hpp"

namespace cuwhy::app {
namespace {

constexpr std::size_t kLongestUploadName = 200;
constexpr std::size_t kDeepestUpload = 64;

std::string free_name(const std::string& folder, std::string_view wanted, const host::Host& host) {
    std::string stem(wanted.substr(0, kLongestUploadName));
    if (stem.find_first_not_of(".-") == std::string::npos) stem = "<upload>";
    auto path = folder + stem;
    for (int copy = 2; host.exists(path); ++copy) path = fmt::format("{}{} ({})", folder, stem, copy);
    return path;
}

// A copy from a terminal or a post has other text around it, which stays under the file's name, as a log.
std::string cut_out_snapshot(UploadFolder& laid, const std::string& path, std::vector<std::string>& logs) {
    const auto bytes = laid.host.read(path);
    if (!bytes) return path;
    const auto text = formats::as_utf8(*bytes);
    const auto start = text.find('{');
    const auto end = std::min(text.find("\n}", start), text.size() - 2) + 2;
    const auto around = text.substr(0, start) + text.substr(end);
    const auto rest = trim(around);
    auto own = rest.empty() ? path : free_name("", "<snapshot>", laid.host);
    laid.host.add_file("/" + own, text.substr(start, end - start));
    if (rest.empty()) return own;
    laid.host.add_file("/" + path, std::string(rest));
    logs.push_back(path);
    return own;
}

// Empty unless it has snapshots, and beside them only the empty files that dead nodes leave.
std::vector<std::string> snapshots_in(const host::Host& host, const std::string& folder) {
    std::vector<std::string> files;
    bool has_one = false;
    for (const auto& entry : host.list(folder).value_or({})) {
        if (entry.name.starts_with('.')) continue;
        const auto& path = files.emplace_back(folder + "/" + entry.name);
        if (entry.kind == host::Kind::file && host.stat(path)->size == 0) continue;
        if (!is_snapshot(host, path)) return {};
        has_one = true;
    }
    return has_one ? files : std::vector<std::string>();
}

}  // namespace

Result<UploadFolder> lay_out(const std::vector<Upload>& uploads) {
    UploadFolder laid;
    std::map<std::string, std::string> folders;
    for (const auto& upload : uploads) {
        auto steps = split(upload.path, '/');
        if (steps.size() > kDeepestUpload)
            return Error{fmt::format("folders nested more than {} deep are not read", kDeepestUpload)};
        if (upload.path.starts_with('/')) steps = {steps.back()};
        std::string folder;
        for (std::size_t step = 0; step + 1 < steps.size(); ++step) {
            auto& known = folders[folder + std::string(steps[step])];
            if (known.empty()) {
                laid.host.add_folder("/" + (known = free_name(folder, steps[step], laid.host)));
                if (folder.empty()) laid.given.push_back(known);
            }
            folder = known + "/";
        }
        const auto path = free_name(folder, steps.empty() ? "" : steps.back(), laid.host);
        laid.host.add_file("/" + path, std::make_shared<LineCounts>(upload.bytes)).info.modified =
            upload.modified;
        laid.files.push_back(path);
        if (folder.empty()) laid.given.push_back(path);
    }
    return laid;
}

void set_snapshots_apart(UploadFolder& laid) {
    std::vector<std::string> others;
    for (const auto& path : laid.given) {
        if (const auto inside = snapshots_in(laid.host, path); !inside.empty()) {
            laid.snapshots.insert(laid.snapshots.end(), inside.begin(), inside.end());
        } else if (is_snapshot(laid.host, path)) {
            laid.snapshots.push_back(cut_out_snapshot(laid, path, others));
        } else {
            others.push_back(path);
        }
    }
    const auto is_empty = [&](const std::string& path) {
        return laid.host.is(path, host::Kind::file) && laid.host.stat(path)->size == 0;
    };
    if (!laid.snapshots.empty() && std::ranges::all_of(others, is_empty)) {
        laid.snapshots.insert(laid.snapshots.end(), others.begin(), others.end());
        others.clear();
    }
    laid.given = std::move(others);
}

std::size_t remove_binaries(UploadFolder& laid) {
    const auto count = std::erase_if(laid.files, [&](const std::string& path) {
        return laid.host.head(path, 4) == "\177ELF" && laid.host.nodes.erase("/" + path) > 0;
    });
    std::erase_if(laid.given, [&](const std::string& path) { return !laid.host.exists(path); });
    return count;
}

}  // namespace cuwhy::app
