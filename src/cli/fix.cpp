#include "app/fix.hpp"

#include <algorithm>
#include <memory>

#include "app/check.hpp"
#include "app/into/into.hpp"
#include "cli/commands.hpp"
#include "cli/interview.hpp"
#include "cli/machine_options.hpp"
#include "cli/output.hpp"
#include "render/new_environment.hpp"
#include "render/repairs.hpp"
#include "util/text.hpp"

namespace cuwhy::cli {
namespace {

// No argument can hold it, so `--into "$UNSET"` is not taken for a plain fix.
constexpr std::string_view kNotGiven("\0", 1);

struct FixArguments {
    std::vector<std::string> paths;
    app::ExplainOptions options;
    app::IntoRequest into{std::string(kNotGiven)};
    OutputOptions output;
    bool yes = false;
    bool dry_run = false;
    bool all_layers = false;
};

int fix_status(const app::FixPlan& plan) {
    const auto& steps = plan.report.steps;
    const bool failed = std::any_of(steps.begin(), steps.end(), [](const RepairStep& step) {
        return step.state == RepairStep::State::failed;
    });
    return plan.bad_input ? kExitBadCall : failed || !plan.report.problems.empty() ? kExitFault : kExitDone;
}

int into_status(const NewEnvironment& made) {
    using enum NewEnvironment::State;
    if (made.state == unneeded) return app::has_fault(made.before) ? kExitFault : kExitDone;
    return made.state == failed || made.state == faulty ? kExitFault : kExitDone;
}

int run_fix_into(const FixArguments& arguments) {
    if (arguments.all_layers) return print_error({"give either --into or --all-layers, not both"});
    auto plan = app::plan_into(arguments.into, arguments.paths, arguments.options);
    if (!plan) return print_error(plan.error());
    const auto& made = plan->made;
    const bool is_planned = made.state == NewEnvironment::State::planned;
    if (arguments.output.format() == Format::json) {
        if (is_planned && arguments.yes && !arguments.dry_run) app::build_into(*plan);
        return print(render::json(made), into_status(made));
    }

    const auto style = style_of(Stream::out);
    if (const int status = print(render::plan_text(made, style)); status != kExitDone) return status;
    if (!is_planned) return into_status(made);
    if (arguments.dry_run) return print("Dry run: nothing was built.\n");
    if (!arguments.yes && !user_agrees("Build it?"))
        return print("Nothing was built; --yes builds it without asking.\n");
    app::build_into(*plan);
    return print(render::outcome_text(made, style), into_status(made));
}

int run_fix(const FixArguments& arguments) {
    if (arguments.into.folder != kNotGiven) return run_fix_into(arguments);
    if (!arguments.into.without.empty()) return print_error({"--without goes only with --into DIR"});
    auto plan = app::plan_fix(arguments.paths, arguments.options, arguments.all_layers);
    if (!plan) return print_error(plan.error());
    for (const auto& problem : plan->report.problems) print_error({problem});
    const bool may_change = !plan->changes.empty() && !arguments.dry_run;
    if (arguments.output.format() == Format::json) {
        if (may_change && arguments.yes) app::carry_out(*plan);
        return print(render::json(plan->report), fix_status(*plan));
    }

    const render::Options options{
        .style = style_of(Stream::out),
        .mode = plan->report.from_log ? render::Mode::rivals : render::Mode::independent,
        .every_fix = true};
    // No change is made whose plan could not be shown.
    if (const int status = print(render::plan_text(plan->report, options)); status != kExitDone)
        return status;
    if (plan->changes.empty()) return fix_status(*plan);
    if (!may_change) return print("Dry run: nothing was changed.\n", fix_status(*plan));
    if (!arguments.yes && !user_agrees("Make these changes?"))
        return print("Nothing was changed; --yes applies the plan without asking.\n", fix_status(*plan));
    app::carry_out(*plan);
    return print(render::outcome_text(plan->report, options.style), fix_status(*plan));
}

}  // namespace

Command fix_command() {
    const auto arguments = std::make_shared<FixArguments>();
    Command command{
        .name = "fix",
        .summary = "Make the safe repairs, after showing them; print the commands for the rest",
        .examples = {"cuwhy fix", "cuwhy fix --dry-run train.log", "cuwhy fix --yes deploy.prototxt",
                     "cuwhy fix --all-layers models/", "cuwhy fix --into .venv-new"},
        .options = {{"PATH", "", "Logs, Caffe models, solvers, folders or binaries; with none, this machine",
                     &arguments->paths},
                    {"--into", "DIR", "Build the prescribed environment in this new folder, and test it",
                     &arguments->into.folder},
                    {"--without", "PACKAGE", "With --into: do not carry this package over; may be repeated",
                     &arguments->into.without},
                    {.name = "--yes",
                     .help = "Apply the safe fixes, or build, without asking",
                     .target = &arguments->yes,
                     .short_name = "-y"},
                    {"--dry-run", "", "Show the plan, and touch nothing", &arguments->dry_run},
                    {"--all-layers", "", "Set engine: CAFFE on every layer that has an engine",
                     &arguments->all_layers},
                    {"--here", "", "The log's job ran on this machine: use its facts too",
                     &arguments->options.machine.here},
                    {"--tried", "CAUSE", "Leave out a cause whose fix did not help; may be repeated",
                     &arguments->options.tried}},
        .run = [arguments] { return run_fix(*arguments); }};
    add_machine_options(command, arguments->options.machine);
    add_format_options(command, arguments->output, {"text", "json"});
    return command;
}

}  // namespace cuwhy::cli
