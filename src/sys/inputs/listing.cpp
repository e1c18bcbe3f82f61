#include "inputs/listing.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "formats/file_names.hpp"
#include "util/path.hpp"
#include "util/pattern.hpp"
#include "util/text.hpp"

namespace cuwhy::inputs {
namespace {

constexpr int kDeepestFolder = 16;
constexpr std::int64_t kHour = 3600;
constexpr std::int64_t kDay = 24 * kHour;
// A rank may fall silent days before its job ends.
constexpr std::int64_t kLongestJob = 7 * kDay;

class FolderWalk {
public:
    FolderWalk(const host::Host& host, std::vector<std::string>& warnings)
        : host_(host), warnings_(warnings) {}

    Result<std::vector<InputFile>> files_in(const std::string& folder) {
        if (const auto listed = add(folder, 0); !listed) return listed.error();
        // Last, so that a folder and a link to it are read once, under the folder's own name.
        while (!links_.empty()) {
            for (const auto& [path, depth] : std::exchange(links_, {})) add_inner(path, depth);
        }
        return std::move(files_);
    }

private:
    Result<Done> add(const std::string& folder, int depth) {
        if (depth > kDeepestFolder) return Error{folder + ": folders nested this deep are not read"};
        if (!seen_.insert(host_.real_path(folder).value_or(folder)).second) return Done{};
        const auto entries = host_.list(folder);
        if (!entries) return entries.error();
        // An application's own Python.
        if (depth > 0 && std::ranges::count(*entries, "python.exe", &host::Entry::name) > 0) return Done{};
        for (const auto& entry : *entries) {
            if (!could_be_a_log(entry)) continue;
            const auto path = join_path(folder, entry.name);
            if (entry.kind == host::Kind::folder) {
                add_inner(path, depth + 1);
            } else if (const auto info = host_.stat(path); !info) {
                warnings_.push_back(info.error().message);
            } else if (info->kind == host::Kind::file) {
                files_.push_back({path, false, info->size, info->modified});
            } else if (info->kind == host::Kind::folder) {
                links_.emplace_back(path, depth + 1);
            }
        }
        return Done{};
    }

    void add_inner(const std::string& folder, int depth) {
        if (const auto listed = add(folder, depth); !listed) warnings_.push_back(listed.error().message);
    }

    const host::Host& host_;
    std::vector<std::string>& warnings_;
    std::vector<InputFile> files_;
    std::vector<std::pair<std::string, int>> links_;
    std::set<std::string> seen_;
};

// As Slurm and PBS name output. A number in a .log's name is more often a process or a rank.
std::optional<std::int64_t> job_id_in(std::string_view path) {
    static const Pattern id(
        R"(^slurm-(\d{1,12})\b|^(?:.*?\D)??([1-9]\d{4,11})(?:\D.*)?\.(?:out|err)(?:\.gz)?$|\.[oe](\d{3,12})$)");
    static const Pattern other_number(R"(^worker-|(?:pid|seed|step|iter|port)\W?_?\d{5})");
    const auto match = id.search(base_name(path));
    if (!match || other_number.found_in(base_name(path))) return std::nullopt;
    return parse_integer(std::string((*match)[1]).append((*match)[2]).append((*match)[3]));
}

// Numbers the jobs from the newest. A file without a job's id goes with the newest, unless it is far older.
void sort_into_jobs(std::vector<InputFile>& files) {
    std::int64_t newest = 0;
    std::vector<std::optional<std::int64_t>> ids;
    std::map<std::int64_t, std::int64_t> end_of_job;
    for (const auto& file : files) {
        newest = std::max(newest, file.modified);
        if (const auto id = ids.emplace_back(job_id_in(file.path)))
            end_of_job[*id] = std::max(end_of_job[*id], file.modified);
    }
    // A copied folder has new times in any order, so within a day the ids decide.
    using Age = std::pair<std::int64_t, std::int64_t>;
    const auto age_of = [&](std::int64_t id) { return Age((newest - end_of_job[id]) / kDay, -id); };
    Age of_newest_job(kLongestJob / kDay, 0);
    for (const auto& [id, end] : end_of_job) of_newest_job = std::min(of_newest_job, age_of(id));
    if (of_newest_job.second == 0) of_newest_job = Age();

    std::vector<Age> ages;
    for (std::size_t index = 0; index < files.size(); ++index) {
        files[index].has_job_id = ids[index].has_value();
        const auto age = newest - files[index].modified;
        ages.push_back(ids[index]          ? age_of(*ids[index])
                       : age > kLongestJob ? Age(age / kDay, 0)
                                           : of_newest_job);
    }
    auto order = ages;
    std::sort(order.begin(), order.end());
    order.erase(std::unique(order.begin(), order.end()), order.end());
    for (std::size_t index = 0; index < files.size(); ++index)
        files[index].job = std::lower_bound(order.begin(), order.end(), ages[index]) - order.begin();
    std::stable_sort(files.begin(), files.end(), [&](const InputFile& a, const InputFile& b) {
        return std::pair(a.job, (newest - a.modified) / kHour) <
               std::pair(b.job, (newest - b.modified) / kHour);
    });
}

}  // namespace

bool could_be_a_log(const host::Entry& entry) {
    return formats::may_hold_logs(entry.name) &&
           (entry.kind == host::Kind::folder || formats::named_as(entry.name) != formats::Named::other);
}

bool holds_logs(const std::string& folder, const host::Host& host) {
    std::vector<std::string> warnings;
    const auto files = FolderWalk(host, warnings).files_in(folder);
    return files && !files->empty();
}

Result<std::vector<InputFile>> list_inputs(const std::vector<std::string>& paths, const host::Host& host,
                                           std::vector<std::string>& warnings) {
    if (paths.empty()) return std::vector<InputFile>{{"-"}};
    std::vector<InputFile> files;
    bool has_standard_input = false;
    for (const auto& path : paths) {
        // Files are read side by side, and two threads cannot share a stream.
        if (path == "-" && std::exchange(has_standard_input, true)) continue;
        const auto info = path == "-" ? host::FileInfo{} : host.stat(path);
        if (!info) return info.error();
        if (info->kind != host::Kind::folder) {
            files.push_back(
                {path, true, info->kind == host::Kind::file ? std::optional(info->size) : std::nullopt});
            continue;
        }
        const auto earlier_warnings = warnings.size();
        auto found = FolderWalk(host, warnings).files_in(path);
        if (!found) return found.error();
        if (found->empty() && warnings.size() > earlier_warnings)
            return Error{path + ": no log file in it can be read; " + warnings.back()};
        if (found->empty())
            return Error{
                path + ": the folder holds no log files; `cuwhy check` judges what is installed in a folder"};
        sort_into_jobs(*found);
        files.insert(files.end(), found->begin(), found->end());
    }
    return files;
}

}  // namespace cuwhy::inputs
