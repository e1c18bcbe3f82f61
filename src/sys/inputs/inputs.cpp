#include "inputs/inputs.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <thread>

#include "host/side_by_side.hpp"
#include "inputs/listing.hpp"
#include "inputs/scanning_ahead.hpp"
#include "names/cues.hpp"
#include "read/log_reader.hpp"
#include "util/text.hpp"

namespace cuwhy::inputs {
namespace {

constexpr unsigned kMostThreads = 16;
constexpr std::uint64_t kLongFile = std::uint64_t{16} << 20;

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

Result<Evidence> read_file(const InputFile& file, unsigned cores, Tally& tally, const host::Host& host,
                           std::string* typed) try {
    const std::string& path = file.path;
    auto input = path == "-" ? host.standard_input() : host.open(path);
    if (!input) return input.error();
    const std::string name = path == "-" ? kStandardInput : path;
    const auto ahead = cores > 1 && file.size >= kLongFile ? scanning_ahead(*input->bytes, cores) : nullptr;
    TalliedSource source(ahead ? *ahead : *input->bytes, name, tally, path == "-" ? typed : nullptr);
    return read::read_log(source, name, file.named ? "" : base_name(path));
} catch (const std::exception& error) {  // it must not leave its thread
    return Error{file.path + ": " + error.what()};
}

bool tells_of_a_job(const Evidence& evidence) {
    return !evidence.symptoms.empty() || !evidence.last_errors.empty() || !evidence.job.stops.empty() ||
           !evidence.kubernetes.empty() ||
           std::any_of(evidence.cues.begin(), evidence.cues.end(),
                       [](const Cue& cue) { return cue.name == "progress" || cue.name == "finished"; });
}

// What is of no job, such as a list of packages, goes with the newest however old it is.
Evidence join_jobs(const std::vector<InputFile>& files, std::vector<Result<Evidence>>& results) {
    std::map<std::size_t, std::string> name_of_job;
    for (std::size_t index = 0; index < files.size(); ++index) {
        const InputFile& file = files[index];
        if (results[index] && !file.named &&
            ((file.has_job_id && file.size > 0) || tells_of_a_job(*results[index])))
            name_of_job.try_emplace(file.job, file.path);
    }
    std::map<std::size_t, Evidence> jobs;
    const auto newest = name_of_job.empty() ? 0 : name_of_job.begin()->first;
    // Cues are by far the most, and a vector that grows would move them again and again.
    std::size_t cues = 0;
    for (const auto& result : results) cues += result ? result->cues.size() : 0;
    jobs[newest].cues.reserve(cues);
    for (std::size_t index = 0; index < files.size(); ++index) {
        const auto job = files[index].job;
        if (results[index]) jobs[name_of_job.contains(job) ? job : newest].merge(std::move(*results[index]));
    }
    Evidence all = std::move(jobs[newest]);
    all.name = name_of_job[newest];
    for (auto& [job, evidence] : jobs) {
        if (job != newest) all.earlier_jobs.push_back(std::move(evidence));
    }
    return all;
}

// A file that holds no text is only worth a warning beside others, and a folder's data none.
Result<Done> judge_errors(const std::vector<InputFile>& files, const std::vector<Result<Evidence>>& results,
                          std::vector<std::string>& warnings) {
    std::optional<Error> first;
    for (std::size_t index = 0; index < files.size(); ++index) {
        if (results[index]) continue;
        const Error& error = results[index].error();
        const bool is_whole = error.code == formats::kNoText || error.code == formats::kNoLog;
        const InputFile& file = files[index];
        if (file.named && !is_whole) return error;
        if (!file.named && is_whole && (error.code == formats::kNoLog || file.path.ends_with(".o"))) continue;
        warnings.push_back(error.message);
        if (!first) first = error;
    }
    if (std::any_of(results.begin(), results.end(), [](const auto& result) { return bool(result); }))
        return Done{};
    return first.value_or(Error{"the folder holds no log files", formats::kNoLog});
}

}  // namespace

Result<Evidence> read_inputs(const std::vector<std::string>& paths, const OnProgress& on_progress,
                             const host::Host& host, std::string* typed) {
    std::vector<std::string> warnings;
    const auto files = list_inputs(paths, host, warnings);
    if (!files) return files.error();

    Tally tally(*files, on_progress);
    std::vector<Result<Evidence>> results(files->size(), Evidence{});
    const auto cores = std::min(std::thread::hardware_concurrency(), kMostThreads);
    const auto cores_for_each = static_cast<unsigned>(cores / std::max<std::size_t>(files->size(), 1));
    host::side_by_side(files->size(), cores, [&](std::size_t index) {
        results[index] = read_file((*files)[index], cores_for_each, tally, host, typed);
    });
    if (const auto read = judge_errors(*files, results, warnings); !read) return read.error();
    Evidence all = join_jobs(*files, results);
    all.warnings.insert(all.warnings.begin(), warnings.begin(), warnings.end());
    return all;
}

}  // namespace cuwhy::inputs
