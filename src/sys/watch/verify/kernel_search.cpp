#include "watch/verify/kernel_search.hpp"

#include <algorithm>

#include "util/path.hpp"
#include "util/pattern.hpp"

namespace cuwhy::watch {
namespace {

std::optional<std::string> toolkit_program(const host::Host& host, const Facts& machine,
                                           const std::string& name) {
    if (auto found = host.which(name)) return found;
    const auto path = std::string(machine.value("toolkit.path")) + "/bin/" + name;
    return machine.has("toolkit.path") && host.access(path, host::Access::execute) ? std::optional(path)
                                                                                   : std::nullopt;
}

}  // namespace

bool calls_for_a_kernel_search(const Report& report) {
    static const Pattern bad_access(
        R"(illegal.?(?:memory access|address)|misaligned.?address|launch.?fail(?:ure|ed))",
        Pattern::Case::any);
    return report.failure && bad_access.found_in(report.failure->text) &&
           std::ranges::none_of(report.stacks, &StackGroup::is_kernel);
}

std::optional<KernelSearch> plan_kernel_search(const host::Host& host, const Facts& machine, Job job,
                                               const std::string& folder) {
    if (const auto sanitizer = toolkit_program(host, machine, "compute-sanitizer")) {
        // Inside PyTorch's pool, an overrun only reaches the next tensor.
        job.variables.emplace("PYTORCH_NO_CUDA_MEMORY_CACHING", "1");
        job.command.insert(job.command.begin(),
                           {*sanitizer, "--target-processes", "all", "--report-api-errors", "no"});
        return KernelSearch{"under compute-sanitizer", std::move(job)};
    }
    const auto debugger = toolkit_program(host, machine, "cuda-gdb");
    if (!debugger || folder.empty()) return std::nullopt;
    job.variables["CUDA_ENABLE_COREDUMP_ON_EXCEPTION"] = "1";
    job.variables["CUDA_COREDUMP_FILE"] = folder + "/core.%p";
    // Or the dump would hold all of the GPU's memory. Older drivers know only the first.
    job.variables["CUDA_ENABLE_LIGHTWEIGHT_COREDUMP"] = "1";
    job.variables["CUDA_COREDUMP_GENERATION_FLAGS"] =
        "skip_nonrelocated_elf_images,skip_global_memory,skip_shared_memory,skip_local_memory";
    return KernelSearch{"with a CUDA core dump", std::move(job), *debugger, folder};
}

std::string read_core_dump(const host::Host& host, const KernelSearch& search) {
    const auto cores = host.list(search.core_folder).value_or({});
    if (search.debugger.empty() || cores.empty()) return {};
    const auto open = "target cudacore " + join_path(search.core_folder, cores.front().name);
    return host.run({{search.debugger, "-nx", "-batch", "-ex", open}, {}, std::chrono::seconds(60)})
        .value_or({})
        .out;
}

}  // namespace cuwhy::watch
