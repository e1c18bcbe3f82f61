#include "watch/witness/lookout.hpp"

#include "host/windows/process.hpp"
#include "watch/witness/libraries.hpp"

namespace cuwhy::watch {
namespace {

// Nothing if the process is not ours to see.
std::optional<std::uint64_t> start_of(int pid) {
    const host::Handle process(OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, FALSE, pid));
    FILETIME start{};
    FILETIME unused{};
    if (GetProcessTimes(process.get(), &start, &unused, &unused, &unused) == 0) return std::nullopt;
    return std::uint64_t{start.dwHighDateTime} << 32 | start.dwLowDateTime;
}

class ListLookout final : public Lookout {
public:
    ListLookout(const host::Host& host, int root) : host_(host), starts_{{root, start_of(root)}} {}

    Observations look() override {
        Observations seen;
        const auto processes = host::list_processes();
        adopt_children(processes);
        for (const auto& [pid, start] : starts_) {
            if (!processes.contains(pid) || start_of(pid) != start) continue;
            seen.processes[pid] = processes.at(pid).name;
            auto libraries = gpu_libraries_of(host_, pid);
            seen.libraries.insert(libraries.begin(), libraries.end());
        }
        std::erase_if(starts_, [&](const auto& member) { return !seen.processes.contains(member.first); });
        return seen;
    }

private:
    // Ids are soon used again, so an older process may name one of ours as its parent.
    void adopt_children(const std::map<int, host::ListedProcess>& processes) {
        for (std::size_t known = 0; std::exchange(known, starts_.size()) != starts_.size();) {
            for (const auto& [pid, process] : processes) {
                if (starts_.contains(pid) || !starts_.contains(process.parent)) continue;
                if (const auto start = start_of(pid); start && start >= starts_[process.parent])
                    starts_[pid] = start;
            }
        }
    }

    const host::Host& host_;
    std::map<int, std::optional<std::uint64_t>> starts_;  // of the members
};

}  // namespace

std::unique_ptr<Lookout> Lookout::of(const host::Host& host, int root) {
    return std::make_unique<ListLookout>(host, root);
}

bool shows_our_processes(const host::Host&) {
    return true;
}

// Under WDDM the driver does not tell how much memory each process holds, so ids would only mislead.
bool ids_are_the_kernels(const host::Host&) {
    return false;
}

std::set<std::string> gpu_libraries_of(const host::Host&, int pid) {
    std::set<std::string> paths;
    for (auto& path : host::modules_of(pid)) {
        if (is_gpu_library(path)) paths.insert(std::move(path));
    }
    return paths;
}

host::Descriptor open_kernel_log() {
    return host::Descriptor();
}

bool is_ioctl(std::int64_t) {
    return false;
}

bool is_select(std::int64_t) {
    return false;
}

bool ask_for_stack(int, int) {
    return false;
}

}  // namespace cuwhy::watch
