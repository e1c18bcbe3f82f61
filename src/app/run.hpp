#pragma once

#include <functional>

#include "app/machine.hpp"
#include "model/report.hpp"

namespace cuwhy::app {

// As for env.
inline constexpr int kExitOwnFault = 125;

// As the user typed them.
struct RunOptions {
    std::vector<std::string> command;
    MachineOptions machine;
    std::string stall;
    std::string side_logs;
    bool no_stacks = false;
    bool verify = false;
    std::string reruns = "6";
    std::string rerun_limit = "10m";
    bool report_success = false;
};

struct JobReport {
    Report report;
    std::string ending;  // "the job exited with status 1"
    bool failed = false;
    bool worth_showing = false;
};

// Called in the analysing process, never in the one that relays the job's output.
struct RunListener {
    std::function<void(const JobReport&)> report;  // a later one supersedes an earlier
    std::function<void(const std::string& line)> progress;
};

// Runs the job, and ends this process as the job ended. It returns only if the job could not be
// started, with the exit status as the error's code.
Error run(const RunOptions& options, const RunListener& listener);

// Writes in place, as the file may be a mount of its own. One that is also our output is only added to.
Result<Done> save_report(const std::string& path, std::string_view text);
// Empties the file before the job starts, so that a bad path is told at once and an earlier run's report
// cannot pass for this one's. Refuses a script or a program.
Result<Done> make_room_for_report(const std::string& path, const RunOptions& options);

}  // namespace cuwhy::app
