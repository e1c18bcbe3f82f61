#include "app/fleet.hpp"

#include <memory>

#include "cli/commands.hpp"
#include "cli/interview.hpp"
#include "cli/kubernetes.hpp"
#include "cli/output.hpp"
#include "cli/progress.hpp"
#include "render/screen.hpp"

namespace cuwhy::cli {
namespace {

struct FleetArguments {
    std::vector<std::string> snapshots;
    app::NodeRequest request;
    std::string seconds;
    app::SlurmOptions slurm;
    bool on_kubernetes = false;
    app::KubernetesOptions kubernetes;
    bool yes = false;
    OutputOptions output;
};

Result<Done> check_fleet_arguments(const FleetArguments& given) {
    const auto& pods = given.kubernetes;
    const bool for_slurm = !given.slurm.partition.empty() || !given.slurm.srun_options.empty();
    const bool for_either = !(given.request.node_list + given.request.env + given.request.program).empty();
    if (!given.on_kubernetes &&
        (is_given(pods.reach) || !(pods.image + pods.selector + pods.runtime_class).empty() ||
         pods.is_privileged))
        return Error{
            "--namespace, --context, --kubeconfig, --image, --selector, --runtime-class and --privileged go "
            "with --kubernetes"};
    if (given.on_kubernetes && (for_slurm || !given.snapshots.empty()))
        return Error{"--kubernetes goes with neither snapshots nor options for Slurm"};
    if (!given.snapshots.empty() && (for_slurm || for_either))
        return Error{"give either snapshots or options for Slurm, not both"};
    return Done{};
}

void tell_user(std::string_view label, const std::string& text) {
    render::Screen screen(style_of(Stream::err));
    screen.paragraph(label, text);
    print(screen.str(), kExitDone, Stream::err);
}

bool allows_plan(const std::string& plan, bool yes) {
    tell_user("note", plan);
    return yes || !can_interview() || user_agrees("Go on?");
}

Result<Report> compare_fleet(FleetArguments given) {
    if (const auto usable = check_fleet_arguments(given); !usable) return usable.error();
    if (!given.snapshots.empty()) return app::compare_snapshots(given.snapshots);
    const auto limit = app::time_limit_of(given.seconds, std::chrono::seconds(60));
    if (!limit) return limit.error();
    given.request.limit = *limit;
    ProgressBar bar;
    auto onlooker = onlooker_at(bar);
    onlooker.allows = [&](const std::string& plan) { return allows_plan(plan, given.yes); };
    onlooker.warns = [&](const std::string& warning) {
        bar.clear();
        tell_user("warning", warning);
    };
    if (given.kubernetes.image.empty()) given.kubernetes.image = "cuwhy:" CUWHY_VERSION;
    const auto scheduler = given.on_kubernetes ? app::kubernetes_scheduler(given.kubernetes, onlooker)
                                               : app::slurm_scheduler(given.slurm, onlooker);
    return app::survey_fleet(*scheduler, given.request);
}

}  // namespace

Command fleet_command() {
    const auto arguments = std::make_shared<FleetArguments>();
    auto& request = arguments->request;
    auto& pods = arguments->kubernetes;
    Command command{
        .name = "fleet",
        .summary = "Compare a cluster's nodes, through Slurm or Kubernetes or from their snapshots",
        .examples = {"cuwhy fleet --partition gpu", "salloc -N 16 --gpus-per-node 8 cuwhy fleet",
                     "cuwhy fleet --nodelist 'gpu[01-16]' --srun=--account=lab",
                     ("cuwhy fleet --kubernetes --image example.org/cuwhy:" CUWHY_VERSION),
                     "cuwhy fleet snapshots/"},
        .options =
            {{"SNAPSHOT", "", "Files from `cuwhy inspect --json`, or folders of them", &arguments->snapshots},
             {"--partition", "NAME", "Ask the nodes of this partition", &arguments->slurm.partition},
             {"--nodelist", "HOSTS", "Ask these nodes, as in gpu[01-16]", &request.node_list},
             {"--timeout", "SECONDS", "Give up on nodes after this long; 60 by default", &arguments->seconds},
             {"--env", "DIR", "The Python environment to inspect on each node", &request.env},
             {"--program", "PATH", "Where cuwhy is on the nodes, or in the image", &request.program},
             {"--srun", "OPTION", "An option for srun, as in --srun=--gpus-per-node=8; may be repeated",
              &arguments->slurm.srun_options},
             {"--kubernetes", "", "Ask the GPU nodes of a Kubernetes cluster, with a short-lived pod on each",
              &arguments->on_kubernetes},
             {"--image", "IMAGE", "The image of those pods, which holds cuwhy", &pods.image},
             {"--selector", "LABELS", "Ask the nodes with these labels, as in pool=a100", &pods.selector},
             {"--runtime-class", "NAME",
              "The pods' runtime class, or none; by default nvidia, if there is one", &pods.runtime_class},
             {"--privileged", "", "Make the pods privileged, where they get no GPUs otherwise",
              &pods.is_privileged},
             {.name = "--yes",
              .help = "Do not ask before creating the pods",
              .target = &arguments->yes,
              .short_name = "-y"}},
        .run = [arguments] {
            const auto report = compare_fleet(*arguments);
            return report ? print_faults(*report, arguments->output) : print_error(report.error());
        }};
    add_kubectl_options(command, pods.reach);
    add_report_options(command, arguments->output);
    return command;
}

}  // namespace cuwhy::cli
