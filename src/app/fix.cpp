#include "app/fix.hpp"

#include <algorithm>

#include "advise/advise.hpp"
#include "app/check.hpp"
#include "app/fix_inputs.hpp"
#include "host/terminal.hpp"
#include "inspect/machine/machine.hpp"
#include "repair/journal.hpp"
#include "repair/plan.hpp"
#include "util/path.hpp"
#include "util/text.hpp"

namespace cuwhy::app {
namespace {

using formats::prototxt::Layers;

Layers layers_of(const FixPlan& plan) {
    return plan.all_layers ? Layers::all : Layers::many_groups;
}

void add_repair(FixPlan& plan, repair::Repair repair) {
    plan.changes.push_back(std::move(repair.change));
    plan.report.steps.push_back(std::move(repair.step));
}

Facts live_cache_facts(const host::Host& host) {
    inspect::Survey survey(host);
    inspect::survey_jit_cache(survey);
    return std::move(survey.snapshot.facts);
}

bool cache_is_broken(std::string_view state) {
    return state == "unwritable" || state == "not-a-folder" || state == "damaged";
}

bool cache_lacks_room(std::string_view state) {
    return state == "full" || state == "read-only" || state == "uncreatable";
}

// Only this machine's own state says what to move: no path comes from a log or a snapshot.
void plan_cache(FixPlan& plan, const host::Host& host) {
    auto& diagnoses = plan.report.rest.diagnoses;
    const auto suspect = std::find_if(diagnoses.begin(), diagnoses.end(),
                                      [](const Diagnosis& one) { return one.cause == "jit-cache"; });
    if (suspect == diagnoses.end()) return;
    const auto facts = live_cache_facts(host);
    const auto state = facts.value("jit_cache.state");
    // Corruption need not show from outside, so a log may convict a cache that looks sound.
    const bool convicted = suspect == diagnoses.begin() && suspect->confidence >= Confidence::likely &&
                           (state == "sound" || state == "partly-read");
    if (cache_is_broken(state) || convicted) {
        auto repair = repair::plan_cache_move(host, std::string(facts.value("jit_cache.path")));
        if (repair) return add_repair(plan, std::move(*repair));
        plan.report.notes.push_back(repair.error().message);
    } else if (!cache_lacks_room(state)) {
        if (state == "absent") plan.report.notes.emplace_back("this machine has no JIT cache to move aside");
        return;
    }
    const Facts stuck({{"jit_cache.state", "uncreatable"}, *facts.best("jit_cache.path")});
    suspect->fixes = advise::fixes_for(knowledge::cause_of("jit-cache"), Setup(stuck));
}

void plan_models(FixPlan& plan, const FixInputs& inputs, const host::Host& host) {
    ModelFinder finder(host);
    for (const auto& path : inputs.caffe) finder.add_given(path);
    auto& report = plan.report;
    if (report.from_log && (report.rest.verdict != Verdict::none || plan.all_layers)) {
        finder.add_named_in(report.rest.facts);
        const auto& diagnoses = report.rest.diagnoses;
        const bool about_models =
            plan.all_layers || (!diagnoses.empty() && diagnoses.front().cause == "caffe-grouped-convolution");
        if (about_models && finder.models().empty()) finder.add_given(".");
        if (about_models && finder.models().empty()) {
            report.notes.emplace_back(
                "no Caffe model was found in the working folder; name it: cuwhy fix MODEL");
        }
    }
    report.notes.insert(report.notes.end(), finder.warnings().begin(), finder.warnings().end());
    report.problems = finder.missing();
    plan.bad_input = !finder.missing().empty();
    for (const auto& model : finder.models()) {
        auto repair = repair::plan_engine(host, model.path, layers_of(plan));
        if (!repair && model.may_change) {
            report.problems.push_back(repair.error().message + "; the file is left untouched");
            plan.bad_input |= model.named_by_user;
        }
        if (repair && host.head(model.path, 3) == "\xEF\xBB\xBF") {
            report.notes.push_back(
                model.path + " starts with a byte order mark, which Caffe rejects; save it as plain UTF-8");
        }
        if (!repair || !*repair) continue;
        if (model.may_change) {
            add_repair(plan, std::move(**repair));
        } else {
            const auto& real = (*repair)->change.path;
            report.notes.push_back(
                real + " lies outside the working folder, and is left alone; to change it, run: cuwhy fix " +
                (plan.all_layers ? "--all-layers " : "") +
                shell_quote(shown_path(real), host::shell_in_use()));
        }
    }
}

// What the plan repairs needs no advice, and `cuwhy fix` is no advice to one who is running it.
void drop_what_is_planned(FixPlan& plan) {
    auto& report = plan.report;
    const auto is_planned = [&](const Diagnosis& diagnosis) {
        return std::any_of(report.steps.begin(), report.steps.end(),
                           [&](const RepairStep& step) { return step.cause == diagnosis.cause; });
    };
    auto& diagnoses = report.rest.diagnoses;
    if (report.from_log && !diagnoses.empty() && is_planned(diagnoses.front())) {
        std::erase_if(diagnoses, [](const Diagnosis& rival) { return !rival.failure; });
    }
    std::erase_if(diagnoses, is_planned);
    if (diagnoses.empty() && report.rest.verdict == Verdict::diagnosed)
        report.rest = {{.warnings = report.rest.warnings}};
    for (auto& diagnosis : diagnoses) {
        std::erase_if(diagnosis.fixes, [&](const Fix& fix) {
            return fix.safety == Safety::safe && (plan.all_layers || !contains(fix.command, "--all-layers"));
        });
    }
}

Result<Report> diagnose_inputs(const FixInputs& inputs, const ExplainOptions& options,
                               const host::Host& host) {
    Result<Report> report = Report{};
    if (!inputs.logs.empty()) report = explain(inputs.logs, options, {}, host);
    if (!report || (inputs.binaries.empty() && (!inputs.logs.empty() || !inputs.caffe.empty())))
        return report;
    auto faults = check(options.machine, inputs.binaries, host);
    if (!faults || report->verdict == Verdict::none) return faults;
    report->diagnoses.insert(report->diagnoses.end(), faults->diagnoses.begin(), faults->diagnoses.end());
    if (!report->diagnoses.empty()) report->verdict = Verdict::diagnosed;
    return report;
}

void look_again(RepairStep& step, const repair::Change& change, Layers layers) {
    if (change.kind == repair::Change::Kind::move) {
        const std::string state(live_cache_facts(host::real()).value("jit_cache.state"));
        step.cause_gone = !cache_is_broken(state) && !cache_lacks_room(state);
        step.outcome = step.cause_gone ? "the driver can make a new cache"
                                       : "the cache is still " + state + "; set CUDA_CACHE_PATH";
        return;
    }
    const auto again = repair::plan_engine(host::real(), change.path, layers);
    step.cause_gone = again && !*again;
    if (!step.cause_gone) {
        step.outcome = again ? "some layers still use cuDNN" : again.error().message;
    } else {
        step.outcome = layers == Layers::all ? "no layer uses cuDNN now"
                                             : "no convolution with many groups uses cuDNN now";
    }
}

}  // namespace

Result<FixPlan> plan_fix(const std::vector<std::string>& paths, const ExplainOptions& options,
                         bool all_layers, const host::Host& host) {
    if (all_layers && paths.empty()) return Error{"--all-layers needs a Caffe model, solver, log or folder"};
    const auto inputs = sort_inputs(paths, host);
    if (!inputs) return inputs.error();
    auto report = diagnose_inputs(*inputs, options, host);
    if (!report) return report.error();

    FixPlan plan{.all_layers = all_layers};
    plan.report.from_log = !inputs->logs.empty();
    plan.report.rest = std::move(*report);
    if (options.machine.snapshot.empty()) plan_cache(plan, host);
    plan_models(plan, *inputs, host);
    drop_what_is_planned(plan);
    return plan;
}

void carry_out(FixPlan& plan) {
    const auto results = repair::apply(plan.changes);
    for (std::size_t i = 0; i < plan.changes.size(); ++i) {
        auto& step = plan.report.steps[i];
        const auto result = results ? (*results)[i] : results.error();
        if (!result) {
            step.state = RepairStep::State::failed;
            step.outcome = result.error().message;
            if (step.cause == "jit-cache" && !kOnWindows)
                step.outcome += ". Or use another cache: export CUDA_CACHE_PATH=/tmp/cuda-cache-$(id -u)";
            continue;
        }
        step.state = *result == repair::Applied::now ? RepairStep::State::made : RepairStep::State::already;
        look_again(step, plan.changes[i], layers_of(plan));
    }
}

}  // namespace cuwhy::app
