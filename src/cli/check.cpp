#include "app/check.hpp"

#include <memory>

#include "app/live.hpp"
#include "cli/commands.hpp"
#include "cli/kubernetes.hpp"
#include "cli/machine_options.hpp"
#include "cli/node_check.hpp"
#include "cli/output.hpp"

namespace cuwhy::cli {

Command check_command() {
    struct Arguments {
        std::vector<std::string> paths;
        app::MachineOptions machine;
        NodeCheck node;
        OutputOptions output;
        kubectl::Reach reach;
        bool no_cluster = false;
        bool strict = false;
        bool live = false;
        std::string live_limit = "60s";
    };
    const auto arguments = std::make_shared<Arguments>();
    Command command{
        .name = "check",
        .summary = "Predict failures of this machine and environment, or of the given files",
        .examples = {"cuwhy check", "cuwhy check --live", "cuwhy check --gpu 'RTX 5090' --driver 570",
                     "cuwhy check --gpu sm_90 build/ext.so dist/pkg.whl", "cuwhy check requirements.txt",
                     "cuwhy check job.yaml"},
        .options = {{"PATH", "PATH",
                     "Binaries, wheels, a project's files, Caffe models, Kubernetes manifests, folders, or a "
                     "saved image",
                     &arguments->paths},
                    {"--strict", "", "Exit with status 2 if no fault is found but there is a warning",
                     &arguments->strict},
                    {"--live", "", "Also try the GPUs with real calls, from the driver up to the framework",
                     &arguments->live},
                    {"--live-limit", "TIME", "The longest that one step of --live may take; 60s by default",
                     &arguments->live_limit}},
        .run = [arguments] {
            if (is_asked_for(arguments->node, arguments->output))
                return arguments->live ? print_error({"give either --node or --live, not both"})
                                       : run_node_check(arguments->node, arguments->machine, arguments->paths,
                                                        arguments->output);
            using enum app::ClusterUse::Wish;
            const app::ClusterUse cluster{arguments->no_cluster ? refused : wanted, arguments->reach};
            const auto report =
                arguments->live ? app::check_live(arguments->machine, arguments->paths, arguments->live_limit)
                                : app::check(arguments->machine, arguments->paths, host::real(), cluster);
            if (!report) return print_error(report.error());
            const int status = print_faults(*report, arguments->output, app::all_well(*report));
            if (status != kExitDone) return status;
            // A call that really failed is a fault, however unsure its cause.
            if (report->failure) return kExitFault;
            return arguments->strict && !report->warnings.empty() ? kExitBadCall : kExitDone;
        }};
    add_machine_options(command, arguments->machine);
    add_root_option(command, arguments->machine);
    command.options.push_back({"--no-cluster", "",
                               "Judge manifests without asking kubectl for nodes and quotas",
                               &arguments->no_cluster});
    add_kubectl_options(command, arguments->reach);
    add_node_options(command, arguments->node);
    add_report_options(command, arguments->output, {"text", "json", "markdown", "html", "prometheus"});
    return command;
}

}  // namespace cuwhy::cli
