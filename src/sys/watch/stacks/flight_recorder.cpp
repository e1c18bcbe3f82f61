#include "watch/stacks/flight_recorder.hpp"

#include <ctime>

#include "util/path.hpp"
#include "util/text.hpp"

namespace cuwhy::watch {

// Only by its newer name: PyTorch warns of the older, in the job's output.
Job with_flight_recorder(Job job) {
    if (!job.variables.contains("TORCH_NCCL_TRACE_BUFFER_SIZE"))
        job.variables.emplace("TORCH_FR_BUFFER_SIZE", "2000");
    return job;
}

std::vector<std::string> flight_recorder_dumps(const host::Host& host, const host::Variables& variables,
                                               Duration period) {
    const auto value = [&](const char* name) { return variables.contains(name) ? variables.at(name) : ""; };
    std::vector<std::string> prefixes{value("TORCH_FR_DUMP_TEMP_FILE"),
                                      value("TORCH_NCCL_DEBUG_INFO_TEMP_FILE")};
    if (prefixes[0].empty() && prefixes[1].empty()) {
        const auto home = value("HOME") + "/.cache/torch/";
        prefixes = {home + "comm_lib_trace_rank_", home + "nccl_trace_rank_"};
        if (variables.contains("XDG_CACHE_HOME"))
            prefixes.push_back(value("XDG_CACHE_HOME") + "/torch/comm_lib_trace_rank_");
    }
    std::vector<std::string> dumps;
    for (const auto& prefix : prefixes) {
        if (prefix.empty()) continue;
        const auto folder = parent_path(prefix + "0");
        const auto start = base_name(prefix);
        for (const auto& entry : host.list(folder).value_or({})) {
            if (!entry.name.starts_with(start) || !parse_integer(entry.name.substr(start.size()))) continue;
            const auto path = join_path(folder, entry.name);
            const auto info = host.stat(path);
            if (info && info->kind == host::Kind::file &&
                std::time(nullptr) - info->modified <= period.count() / 1000 + 1)
                dumps.push_back(path);
        }
    }
    return dumps;
}

}  // namespace cuwhy::watch
