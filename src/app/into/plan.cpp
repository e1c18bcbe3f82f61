#include "app/check.hpp"
#include "app/fix_inputs.hpp"
#include "app/into/into.hpp"
#include "host/terminal.hpp"
#include "repair/guarded_folder.hpp"
#include "util/path.hpp"
#include "util/text.hpp"

namespace cuwhy::app {
namespace {

Result<inspect::Environment> old_environment(const FixInputs& inputs, std::string named,
                                             const host::Host& host) {
    auto others = inputs.caffe;
    for (const auto& path : inputs.binaries) {
        if (named.empty() && inspect::is_environment(host, path)) {
            named = path;
        } else {
            others.push_back(path);
        }
    }
    if (!others.empty())
        return Error{"--into takes logs and one environment, and cannot use " + others.front()};
    inspect::Survey survey(host);
    if (!named.empty()) return inspect::named_environment(survey, named);
    auto active = inspect::active_environment(survey, false);
    if (active.prefix.empty()) return Error{"--into: no Python environment is active; name one with --env"};
    return active;
}

Result<std::string> new_folder(const std::string& folder, const std::string& old, const host::Host& host) {
    if (folder.empty()) return Error{"--into: the folder's name is empty"};
    const auto path = normal_path(join_path(host.current_folder(), folder));
    const auto real = host.real_path(path).value_or(
        join_path(host.real_path(parent_path(path)).value_or(parent_path(path)), base_name(path)));
    if (inspect::is_environment(host, old) && is_within(real, host.real_path(old).value_or(old)))
        return Error{"--into: " + folder + " lies in the old environment, which is never touched"};
    if (const auto free = repair::can_build_in(host, path); !free)
        return Error{"--into: " + free.error().message};
    return path;
}

// A log's other diagnoses are only rivals of its first.
const Diagnosis* take_prescription(NewEnvironment& made) {
    for (const auto& diagnosis : made.before.diagnoses) {
        for (const auto& fix : diagnosis.fixes) {
            if (fix.install.empty() || fix.pip_arguments.empty()) continue;
            made.cause = diagnosis.cause;
            made.summary = diagnosis.summary;
            made.fix = fix;
            if (!other_python(fix).empty()) made.fix.note.clear();  // it tells how to do this by hand
            return &diagnosis;
        }
        if (made.from_log) break;
    }
    return nullptr;
}

void describe_plan(const Cargo& cargo, const Recipe& recipe, NewEnvironment& made) {
    const bool keeps_versions = other_python(made.fix).empty();
    const auto add = [&](const auto& packages) {
        for (const auto& one : packages)
            made.carried.push_back({one.name, keeps_versions ? one.version : ""});
    };
    add(cargo.conda);
    add(cargo.python);
    made.for_installer = cargo.for_installer;
    made.not_carried = cargo.not_carried;
    const auto shell = host::shell_in_use();
    for (auto step : recipe.steps) {
        for (auto& word : step.command) word = shell_quote(shown_path(word), shell);
        made.commands.push_back(as_program(join(step.command, " "), shell));
    }
    made.switch_command = recipe.switch_command;
    made.state = NewEnvironment::State::planned;
}

}  // namespace

Result<IntoPlan> plan_into(const IntoRequest& request, const std::vector<std::string>& paths,
                           ExplainOptions options, const host::Host& host) {
    const auto inputs = sort_inputs(paths, host);
    if (!inputs) return inputs.error();
    const auto old = old_environment(*inputs, options.machine.env, host);
    if (!old) return old.error();
    const auto path = new_folder(request.folder, old->prefix, host);
    if (!path) return path.error();

    options.machine.env = old->prefix;
    const bool from_log = !inputs->logs.empty();
    auto report = from_log ? explain(inputs->logs, options, {}, host) : check(options.machine, {}, host);
    if (!report) return report.error();
    IntoPlan plan{
        {.before = std::move(*report), .from_log = from_log, .old_path = old->prefix, .path = *path},
        {},
        options.machine};
    auto& made = plan.made;
    const Diagnosis* diagnosis = take_prescription(made);
    if (diagnosis == nullptr) return plan;

    const auto inventory = inspect::take_inventory(host, *old);
    if (!inventory) return inventory.error();
    const auto cargo = sort_cargo(*inventory, made.fix.install, made.before.facts, request.without);
    if (!cargo) return cargo.error();
    auto recipe = write_recipe(*old, *path, made.fix, *cargo, advise::Terminal(*diagnosis->setup), host);
    if (!recipe) return recipe.error();
    plan.recipe = std::move(*recipe);
    describe_plan(*cargo, plan.recipe, made);
    made.old_bytes = inspect::size_of(host, *old);
    if (const auto space = host.space(host.exists(*path) ? *path : parent_path(*path)))
        made.free_bytes = space->free;
    return plan;
}

}  // namespace cuwhy::app
