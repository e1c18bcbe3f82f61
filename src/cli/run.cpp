#include "app/run.hpp"

#include <memory>

#include "cli/commands.hpp"
#include "cli/machine_options.hpp"
#include "cli/output.hpp"
#include "render/brief.hpp"
#include "render/report.hpp"

namespace cuwhy::cli {
namespace {

struct RunArguments {
    app::RunOptions job;
    OutputOptions output;
    std::string report;
    std::string termination_log;
};

void save_or_complain(const std::string& path, std::string_view text) {
    if (const auto saved = app::save_report(path, text); !saved) print_error(saved.error());
}

void show_job_report(const RunArguments& arguments, const app::JobReport& told) {
    if (!arguments.report.empty()) save_or_complain(arguments.report, render::json(told.report));
    if (!arguments.termination_log.empty())
        save_or_complain(arguments.termination_log,
                         told.failed ? render::brief(told.report, told.ending) : "");
    if (!told.worth_showing) return;
    const auto headline = arguments.output.format() == Format::text ? "\ncuwhy: " + told.ending + "\n" : "";
    print(headline + format_report(told.report, arguments.output, {.all_well = "no GPU failure was seen"},
                                   Stream::err),
          kExitDone, Stream::err);
}

int run_job(RunArguments& arguments) {
    for (const auto& path : {arguments.report, arguments.termination_log}) {
        if (const auto emptied = path.empty() ? Done{} : app::make_room_for_report(path, arguments.job);
            !emptied)
            return print_error(emptied.error(), app::kExitOwnFault);
    }
    arguments.job.report_success = !arguments.report.empty() || !arguments.termination_log.empty();
    const Error error =
        app::run(arguments.job, {[&](const app::JobReport& told) { show_job_report(arguments, told); },
                                 [](const std::string& line) { print_error({line}); }});
    return print_error(error, error.code);
}

}  // namespace

Command run_command() {
    const auto arguments = std::make_shared<RunArguments>();
    auto& job = arguments->job;
    Command command{
        .name = "run",
        .summary = "Run the command that follows `--`; if it fails or hangs, diagnose it",
        .examples = {"cuwhy run -- python train.py", "cuwhy run --verify -- python train.py --steps 10",
                     "cuwhy run --stall 10m --report why.json -- torchrun --nproc-per-node 8 train.py"},
        .options = {{"--verify", "", "If it fails, rerun it with one change at a time to prove the cause",
                     &job.verify},
                    {"--reruns", "N", "The most reruns, the control included; 6 by default", &job.reruns},
                    {"--rerun-limit", "TIME", "The longest that one rerun may take; 10m by default",
                     &job.rerun_limit},
                    {"--stall", "TIME", "Report, without killing, when it has printed nothing that long",
                     &job.stall},
                    {"--report", "FILE", "Write the JSON report there too", &arguments->report},
                    {"--termination-log", "FILE", "Write a short summary there, for Kubernetes",
                     &arguments->termination_log},
                    {"--side-logs", "LIST",
                     "The libraries whose error logs to collect: cuda,cudnn by default; nccl; none",
                     &job.side_logs},
                    {"--no-stacks", "",
                     "Put no hook into the job's Python, and leave its flight recorder alone",
                     &job.no_stacks}},
        .run = [arguments] { return run_job(*arguments); },
        .wrapped = &job.command,
        .bad_call_status = app::kExitOwnFault};
    add_machine_options(command, job.machine);
    add_report_options(command, arguments->output);
    return command;
}

}  // namespace cuwhy::cli
