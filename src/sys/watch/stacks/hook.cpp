#include "watch/stacks/hook.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <thread>

#include "host/user_folders.hpp"
#include "host/writing.hpp"
#include "util/path.hpp"
#include "util/text.hpp"
#include "watch/witness/lookout.hpp"
#include "watch/witness/process_tree.hpp"

namespace cuwhy::watch {

std::string_view hook_start();
std::string_view hook_module();
std::string_view hook_handlers();

namespace {

constexpr const char* kFolderVariable = "CUWHY_STACKS";
constexpr const char* kNoPathVariable = "CUWHY_NO_PYTHONPATH";
constexpr std::string_view kHookFolderStart = "python-hook-";
constexpr std::string_view kHandlersFile = "_cuwhy_handlers.so";
constexpr std::size_t kLargestReply = std::size_t{4} << 20;
constexpr std::size_t kMostCrashes = 64;
constexpr Duration kPatienceForReplies(1000);

// Returns the hook's folder, or nothing if it could not be written.
std::string place_hook(const std::string& parent) {
    std::map<std::string_view, std::string_view> files{{"_cuwhy_hook.py", hook_module()},
                                                       {"sitecustomize.py", hook_start()}};
    if constexpr (!kOnWindows) files[kHandlersFile] = hook_handlers();
    std::size_t digest = 0;
    for (const auto& [name, bytes] : files) digest = digest * 31 + std::hash<std::string_view>{}(bytes);
    auto folder = fmt::format("{}/{}{:016x}", parent, kHookFolderStart, digest);
    if (!is_absolute(parent) || contains(parent, kPathListSeparator) || !host::make_private_folders(folder) ||
        host::real().stat(folder).value_or({}).uid != host::real().uid())
        return {};
    for (const auto& [name, bytes] : files) {
        const auto path = join_path(folder, name);
        if (host::real().read(path).value_or("") != bytes &&
            !host::write_private(path, bytes, path + "." + host::unique_token()))
            return {};
    }
    return folder;
}

std::optional<HookReply> read_reply(const std::string& path, int pid) {
    return HookReply::parse(host::real().read(path, kLargestReply).value_or(""), pid);
}

// A signal cuts a native sleep or poll short, but a wait for a lock is taken up again.
int calmest_thread(int pid) {
    const auto& host = host::real();
    for (const auto& entry : host.list(proc_path(pid, "task")).value_or({})) {
        const auto of_thread = [&](const char* file) {
            return host.read(proc_path(pid, "task/" + entry.name + "/" + file)).value_or("");
        };
        if (!contains(of_thread("wchan"), "futex")) continue;
        const auto blocked = from_hex(keyed_value(of_thread("status"), "SigBlk:"));
        if ((blocked >> (kSigUrg - 1) & 1) == 0)
            return static_cast<int>(parse_integer(entry.name).value_or(pid));
    }
    return pid;
}

// As in `signal.pause()`, which ours would end.
bool awaits_any_signal(int pid, int thread) {
    const auto wait = host::real().read(proc_path(pid, fmt::format("task/{}/wchan", thread))).value_or("");
    return contains(wait, "pause") || contains(wait, "sigsuspend");
}

// The process may be in a container, with other files and another id.
std::string reply_path(int pid, const std::string& folder) {
    const auto status = host::real().read(proc_path(pid, "status")).value_or("");
    const auto ids = words(keyed_value(status, "NSpid:"));
    return fmt::format("{}{}/{}.look", proc_path(pid, "root"), folder,
                       ids.empty() ? std::to_string(pid) : std::string(ids.back()));
}

void ask_through(int (*choose_thread)(int), const std::vector<int>& pids, const std::string& folder,
                 std::map<int, HookReply>& replies) {
    std::map<int, std::string> awaited;
    for (const int pid : pids) {
        const auto path = reply_path(pid, folder);
        const int thread = choose_thread(pid);
        if (awaits_any_signal(pid, thread)) continue;
        host::remove_tree(path);
        if (ask_for_stack(pid, thread)) awaited[pid] = path;
    }
    for (const auto start = Clock::now(); !awaited.empty() && since(start) < kPatienceForReplies;) {
        std::this_thread::sleep_for(Duration(10));
        std::erase_if(awaited, [&](const auto& one) {
            if (!host::real().exists(one.second)) return false;
            if (auto reply = read_reply(one.second, one.first)) replies[one.first] = std::move(*reply);
            return true;
        });
    }
}

}  // namespace

// A process can outlive the temporary folder, which another user could then make anew with code of their own.
// So the hook lies in the user's cache, if there is one.
Job with_hook(Job job, const std::string& folder) {
    if (folder.empty()) return job;
    auto hook = place_hook(host::cache_folder(host::real()));
    if (hook.empty()) hook = place_hook(folder);
    if (hook.empty()) return job;
    job.variables = without_hook(std::move(job.variables));
    auto& path = job.variables["PYTHONPATH"];
    if (path.empty()) job.variables[kNoPathVariable] = "1";
    path = shown_path(hook) + (path.empty() ? "" : std::string(kPathListSeparator) + path);
    job.variables[kFolderVariable] = folder;
    return job;
}

bool hook_fills_an_empty_path(const Job& job) {
    return job.variables.contains(kNoPathVariable) && job.command[0].ends_with("sh");
}

host::Variables without_hook(host::Variables variables) {
    variables.erase(kFolderVariable);
    variables.erase(kNoPathVariable);
    const auto path = variables.find("PYTHONPATH");
    if (path == variables.end()) return variables;
    std::vector<std::string> kept;
    for (const auto entry : split(path->second, kPathListSeparator[0])) {
        if (!base_name(entry).starts_with(kHookFolderStart)) kept.emplace_back(entry);
    }
    path->second = join(kept, kPathListSeparator);
    if (kept.empty()) variables.erase(path);
    return variables;
}

std::string hook_folder_in(const host::Variables& variables) {
    const auto folder = variables.find(kFolderVariable);
    return folder == variables.end() ? "" : folder->second;
}

bool has_hook(std::string_view maps) {
    return contains(maps, kHandlersFile);
}

std::map<int, HookReply> ask_hooks(const std::vector<int>& pids, const std::string& folder) {
    std::map<int, HookReply> replies;
    ask_through(calmest_thread, pids, folder, replies);
    // Without the GIL, Python shows only the thread that got the signal.
    std::vector<int> silent;
    std::ranges::copy_if(pids, std::back_inserter(silent), [&](int pid) { return !replies.contains(pid); });
    ask_through([](int pid) { return pid; }, silent, folder, replies);
    return replies;
}

std::vector<HookReply> read_crashes(const std::string& folder, Duration period) {
    constexpr std::string_view kEnding = ".crash";
    using FileTime = std::filesystem::file_time_type;
    std::multimap<FileTime, std::string> by_time;
    for (const auto& entry : host::real().list(folder).value_or({})) {
        std::error_code failure;
        const auto time = std::filesystem::last_write_time(join_path(folder, entry.name), failure);
        if (entry.name.ends_with(kEnding) && !failure && FileTime::clock::now() - time <= period)
            by_time.emplace(time, entry.name);
    }
    std::vector<HookReply> crashes;
    for (const auto& [time, name] : by_time) {
        const auto pid = parse_integer(std::string_view(name).substr(0, name.size() - kEnding.size()));
        if (auto reply = read_reply(join_path(folder, name), static_cast<int>(pid.value_or(0))))
            crashes.push_back(std::move(*reply));
        if (crashes.size() == kMostCrashes) break;
    }
    return crashes;
}

}  // namespace cuwhy::watch
