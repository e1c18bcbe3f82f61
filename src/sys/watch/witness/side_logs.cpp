#include "watch/witness/side_logs.hpp"

#include <algorithm>
#include <ctime>

#include "host/writing.hpp"
#include "read/log_reader.hpp"
#include "util/text.hpp"

namespace cuwhy::watch {
namespace {

constexpr std::uint64_t kLargestLog = std::uint64_t{1} << 20;
constexpr std::size_t kMostLogs = 256;
constexpr std::size_t kLogsRead = 8;
constexpr std::size_t kTailSize = 2048;

struct LogSwitch {
    std::string_view library;
    std::string_view family;  // the start of the variables that belong to it
    std::vector<std::pair<const char*, const char*>> settings;
    const char* file_variable;
    const char* file;
};

const std::vector<LogSwitch>& log_switches() {
    // cuDNN 8 knows only LOGERR. It and NCCL truncate their file, so each process needs its own.
    static const std::vector<LogSwitch> switches{
        {"cuda", "CUDA_LOG_", {}, "CUDA_LOG_FILE", "cuda.log"},
        {"cudnn",
         "CUDNN_LOG",
         {{"CUDNN_LOGLEVEL_DBG", "1"}, {"CUDNN_LOGERR_DBG", "1"}},
         "CUDNN_LOGDEST_DBG",
         "cudnn.%i.log"},
        {"nccl", "NCCL_DEBUG", {{"NCCL_DEBUG", "WARN"}}, "NCCL_DEBUG_FILE", "nccl.%p.log"}};
    return switches;
}

struct SideLog {
    std::string path;
    host::FileInfo info;
};

// Newest first.
std::vector<SideLog> side_logs_in(const std::string& folder) {
    std::vector<SideLog> logs;
    for (const auto& entry : host::real().list(folder).value_or({})) {
        const auto path = folder + "/" + entry.name;
        const auto info = host::real().stat(path);
        if (info && entry.kind == host::Kind::file) logs.push_back({path, *info});
    }
    std::stable_sort(logs.begin(), logs.end(),
                     [](const auto& a, const auto& b) { return a.info.modified > b.info.modified; });
    return logs;
}

std::string tail_of(const SideLog& log) {
    const auto file = host::real().open_random(log.path);
    if (!file) return {};
    const auto size = std::min<std::uint64_t>(log.info.size, kTailSize);
    std::string tail = (*file)->read_at(log.info.size - size, size).value_or("");
    if (size < log.info.size) tail.erase(0, tail.find('\n'));
    std::erase(tail, '\0');  // the hole that trimming leaves
    return tail;
}

}  // namespace

Job with_side_logs(Job job, const std::vector<std::string>& libraries, const std::string& folder) {
    for (const auto& log : log_switches()) {
        const auto users_own = job.variables.lower_bound(log.family);
        if (users_own != job.variables.end() && users_own->first.starts_with(log.family)) continue;
        if (folder.empty() || std::find(libraries.begin(), libraries.end(), log.library) == libraries.end())
            continue;
        for (const auto& [name, value] : log.settings) job.variables[name] = value;
        job.variables[log.file_variable] = folder + "/" + log.file;
    }
    return job;
}

bool starts_elsewhere(const Job& job) {
    constexpr std::string_view kLaunchers[] = {"srun",   "sbatch",    "salloc",      "mpirun",   "mpiexec",
                                               "docker", "apptainer", "singularity", "deepspeed"};
    const auto nodes = job.variables.find("SLURM_JOB_NUM_NODES");
    // Within a step, srun has already brought us to the node.
    const bool in_batch_script =
        nodes != job.variables.end() && nodes->second != "1" && !job.variables.contains("SLURM_STEP_ID");
    return in_batch_script || std::find(std::begin(kLaunchers), std::end(kLaunchers),
                                        base_name(job.command[0])) != std::end(kLaunchers);
}

void trim_side_logs(const std::string& folder) {
    const auto logs = side_logs_in(folder);
    const auto now = std::time(nullptr);
    for (std::size_t i = 0; i < logs.size(); ++i) {
        if (i >= kMostLogs && now - logs[i].info.modified > 60) host::remove_tree(logs[i].path);
        if (logs[i].info.size > kLargestLog && !host::empty_file(logs[i].path))
            host::remove_tree(logs[i].path);
    }
}

Evidence read_side_logs(const std::string& folder, Duration period) {
    auto logs = side_logs_in(folder);
    const auto oldest = std::time(nullptr) - period.count() / 1000 - 1;
    std::erase_if(logs, [&](const SideLog& log) { return log.info.size == 0 || log.info.modified < oldest; });
    logs.resize(std::min(logs.size(), kLogsRead));
    Evidence evidence;
    std::reverse(logs.begin(), logs.end());
    for (const auto& log : logs) {
        read::LogReader reader(std::string(words(base_name(log.path), ".")[0]) + " log");
        reader.write(tail_of(log));
        evidence.merge(reader.finish());
    }
    return evidence;
}

}  // namespace cuwhy::watch
