#pragma once

#include "model/job.hpp"
#include "read/dumps/kernel_faults.hpp"
#include "read/dumps/python_stacks.hpp"
#include "read/dumps/ras_report.hpp"

namespace cuwhy::read {

// Gathers the dumps among a document's lines, less those that the job outlived.
class DumpLines {
public:
    void read(std::string_view text, const Place& place);
    void note_progress() { ++progress_; }
    bool is_open() const { return python_.is_open() || kernel_.is_open() || ras_.is_open(); }
    JobRecord finish(std::vector<std::string>& warnings);

private:
    void keep(std::vector<CallStack> stacks);

    PythonStackReader python_;
    KernelFaultReader kernel_;
    RasReader ras_;
    std::uint64_t progress_ = 0;
    std::uint64_t progress_at_report_ = 0;
    std::vector<std::pair<std::uint64_t, CallStack>> stacks_;  // with the progress before each
    std::map<std::pair<int, int>, std::size_t> look_at_;       // by rank and process
    bool is_full_ = false;
};

}  // namespace cuwhy::read
