#pragma once

#include "model/report.hpp"
#include "watch/job.hpp"

// The step after blocking launches: a rerun in which one of the toolkit's tools names the kernel that faults.
namespace cuwhy::watch {

struct KernelSearch {
    std::string description;
    Job job;
    std::string debugger;  // if the job is to leave a core dump, what reads that
    std::string core_folder;
};

// Whether the failure is an access of a kernel's, and nothing has named the kernel yet.
bool calls_for_a_kernel_search(const Report& report);

// With compute-sanitizer, or else with a core dump in `folder`. Nothing if the toolkit has neither tool.
std::optional<KernelSearch> plan_kernel_search(const host::Host& host, const Facts& machine, Job job,
                                               const std::string& folder);

// What the debugger prints about the first core dump; empty if there is none.
std::string read_core_dump(const host::Host& host, const KernelSearch& search);

}  // namespace cuwhy::watch
