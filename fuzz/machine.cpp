// A whole machine, written as `head` prints several files: the line "==> NAME <==", and then the content.
// NAME is a path, $VARIABLE, or !PROGRAM for what that prints.
#include "app/check.hpp"
#include "host/memory_host.hpp"
#include "inspect/inventory.hpp"
#include "inspect/python/environment.hpp"
#include "inspect/python/windows_layout.hpp"
#include "slurm/job_info.hpp"
#include "target.hpp"
#include "util/path.hpp"
#include "util/text.hpp"
#include "watch/witness/lookout.hpp"
#include "watch/witness/oom_counters.hpp"

namespace cuwhy::fuzz {
namespace {

using Parts = std::map<std::string, std::string>;

Parts parts_of(std::string_view bytes) {
    Parts parts;
    std::string name;
    for (const auto line : split(bytes, '\n')) {
        if (line.size() > 8 && line.starts_with("==> ") && line.ends_with(" <==")) {
            name = line.substr(4, line.size() - 8);
        } else {
            parts[name].append(line).push_back('\n');
        }
    }
    return parts;
}

// A file cannot also be a folder.
bool has_room_for(const host::MemoryHost& host, const std::string& path) {
    for (auto folder = parent_path(path); folder != "/"; folder = parent_path(folder)) {
        if (host.is(folder, host::Kind::file)) return false;
    }
    return !host.exists(path);
}

void furnish(host::MemoryHost& host, const Parts& parts) {
    host.environment["PATH"] = "/bin";
    for (const auto& [name, content] : parts) {
        if (name.starts_with('$')) host.environment[name.substr(1)] = trim(content);
        const auto path = normal_path(name.starts_with('!') ? "/bin/" + name.substr(1) : name);
        if (path.starts_with('/') && has_room_for(host, path)) host.add_file(path, content, 0755);
    }
    host.programs = [&parts](const host::Child& child) -> Result<host::Outcome> {
        const bool asks_nvml =
            child.arguments.front().starts_with('/') && !child.arguments.front().starts_with("/bin/");
        const auto found =
            parts.find(asks_nvml ? "!nvml" : "!" + std::string(base_name(child.arguments.front())));
        if (found == parts.end()) return Error{"no such program"};
        return host::Outcome{.out = found->second};
    };
}

}  // namespace

void test_one(std::string_view bytes) {
    const auto parts = parts_of(bytes);
    host::MemoryHost host;
    furnish(host, parts);

    const auto report =
        host.exists("/project") ? app::check({}, {"/project"}, host) : app::check({}, {}, host);
    if (report) require_clean_output(*report);
    inspect::Survey survey(host);
    if (const auto environment = inspect::named_environment(survey, "/env"))
        (void)inspect::take_inventory(host, *environment);
    (void)inspect::windows_layout(survey, "/env");
    if (const auto job = slurm::look_up_job("7", host)) (void)slurm::files_of_job(*job, host);
    (void)watch::OomCounters::read(host);
    (void)watch::gpu_libraries_of(host, 7);
}

}  // namespace cuwhy::fuzz
