#pragma once

#include <string>
#include <vector>

#include "host/host.hpp"
#include "model/snapshot.hpp"

namespace cuwhy::app {

// How much of the site's settings counts. Its GPUs must not hide that a real job or node had none.
enum class SiteUse { all, without_gpus, none };

// Which machine a command is about.
struct MachineOptions {
    std::vector<std::string> gpus;
    std::string driver;
    std::string system;   // linux, linux-arm or windows
    std::string jetpack;  // the release on a Jetson
    std::string env;
    std::string snapshot;
    std::string root;            // an unpacked image
    bool here = false;           // read this machine and its active environment
    bool hardware_only = false;  // with `here`: leave that environment out
    SiteUse site = SiteUse::all;
};

// All that the options and the site's settings tell. `paths` are inspected in place of the active
// environment. Fails on an unknown GPU, a bad driver version, or unusable settings, snapshot, folder or path.
Result<Snapshot> describe_machine(const MachineOptions& options, const std::vector<std::string>& paths = {},
                                  const host::Host& host = host::real());

// Fails as describe_machine() would, but asks no driver and reads no packages of this machine.
Result<Done> check_options(MachineOptions options, const host::Host& host = host::real());

// One that is cut short counts too, so that it is not taken for a log without an error.
bool is_snapshot(const host::Host& host, const std::string& path);
// `-` is standard input. Errors name the file.
Result<Snapshot> load_snapshot(const std::string& path, const host::Host& host = host::real());

std::string snapshot_json(const Snapshot& snapshot);

// The hidden command through which a child of ours asks NVML.
inline constexpr const char* kNvmlCommand = "ask-nvml";
void answer_for_nvml();

}  // namespace cuwhy::app
