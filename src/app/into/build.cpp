#include <fmt/core.h>

#include <algorithm>

#include "app/check.hpp"
#include "app/into/into.hpp"
#include "app/live.hpp"
#include "app/site.hpp"
#include "host/user_folders.hpp"
#include "host/writing.hpp"
#include "repair/guarded_folder.hpp"
#include "util/text.hpp"
#include "watch/temporary_folder.hpp"

namespace cuwhy::app {
namespace {

// A first import on a network disk takes minutes.
constexpr std::chrono::minutes kImportLimit{5};
constexpr const char* kFirstRungLimit = "5m";

Result<host::Variables> installers_variables(const std::string& scratch, const host::Host& host) {
    auto variables = host.variables();
    // Each of these would have the installer look, or write, outside the new environment.
    for (const auto* name : {"PYTHONPATH", "PYTHONHOME", "VIRTUAL_ENV", "PIP_TARGET", "PIP_PREFIX",
                             "PIP_ROOT", "PIP_PYTHON", "UV_SYSTEM_PYTHON"})
        variables.erase(name);
    variables["PIP_USER"] = "0";
    variables["PYTHONNOUSERSITE"] = "1";
    variables["TMPDIR"] = scratch;

    // In a private file, as others can read a command line.
    const auto logins = inspect::read_site(host).value_or({}).logins;
    if (logins.empty()) return variables;
    const auto own = host.variable("NETRC").value_or(host::home_folder(host) + "/.netrc");
    variables["NETRC"] = scratch + "/netrc";
    const auto written =
        host::write_private(variables["NETRC"], logins + host.read(own).value_or(""), scratch + "/new");
    if (!written) return written.error();
    return variables;
}

// Empty if it imports.
std::string import_error(const std::string& python, const std::string& module) {
    const auto outcome = host::real().run({{python, "-I", "-B", "-c", "import " + module}, {}, kImportLimit});
    if (!outcome) return outcome.error().message;
    if (outcome->timed_out) return "it did not finish in time";
    if (outcome->status == 0) return {};
    const auto lines = words(outcome->err, "\r\n");
    return outcome->crashed() || lines.empty() ? fmt::format("Python ended with status {}", outcome->status)
                                               : std::string(lines.back());
}

// The prescribed packages, those that need one of them, and the other GPU packages.
Result<Done> try_imports(const std::string& python, const std::vector<inspect::PythonPackage>& packages,
                         NewEnvironment& made) {
    const auto is_prescribed = [&](const std::string& name) {
        return std::ranges::count(made.fix.install, name, &Install::package) > 0;
    };
    for (const auto& package : packages) {
        const bool uses_gpu = made.after.facts.has(FactName::of("package.", package.name)) &&
                              !package.name.starts_with("nvidia-");
        if (!is_prescribed(package.name) && !uses_gpu && std::ranges::none_of(package.needs, is_prescribed))
            continue;
        for (const auto& module : package.modules) {
            const auto error = import_error(python, module);
            if (error.empty()) {
                made.imported.push_back(module);
            } else if (is_prescribed(package.name)) {
                return Error{fmt::format("`import {}` fails in the new environment: {}", module, error)};
            } else {
                made.not_imported.push_back({module, error});
            }
        }
    }
    return Done{};
}

void note_changes(const inspect::Inventory& now, NewEnvironment& made) {
    for (const auto& old : made.carried) {
        const auto found = std::ranges::find(now.python, old.package, &inspect::PythonPackage::name);
        if (old.version.empty() || found == now.python.end() || found->version == old.version) continue;
        // One that pip had already put over conda's is carried twice.
        const auto is_same = [&](const Install& one) {
            return one.package == found->name && one.version == found->version;
        };
        if (std::ranges::none_of(made.carried, is_same))
            made.changed.push_back({old.package, old.version + " to " + found->version});
    }
}

// Against the GPUs that the prescription was for; with real calls too, if those are this machine's.
Result<Report> check_new_environment(const IntoPlan& plan) {
    MachineOptions machine = plan.machine;
    machine.env = plan.made.path;
    const auto here = describe_machine({.here = true, .hardware_only = true, .site = SiteUse::none});
    const bool has_gpu = here && shows_a_gpu(here->facts);
    if (has_gpu && machine.gpus.empty() && machine.driver.empty() && machine.snapshot.empty())
        return check_live(machine, {}, kFirstRungLimit);
    const auto& facts = plan.made.before.facts;
    if (plan.made.from_log && machine.gpus.empty() && machine.snapshot.empty()) {
        for (const Fact* gpu : facts.most_trusted("gpu.capability")) machine.gpus.push_back(gpu->value);
        if (machine.driver.empty()) machine.driver = facts.value("driver.version");
    }
    auto report = check(machine);
    if (report) {
        report->notes.push_back(
            fmt::format("nothing was run on a GPU, as {}; there, run `cuwhy check --live`",
                        has_gpu ? "the options describe another machine" : "this machine has none"));
    }
    return report;
}

Result<Done> test_new_environment(IntoPlan& plan) {
    auto& made = plan.made;
    inspect::Survey survey(host::real());
    const auto environment = inspect::named_environment(survey, made.path);
    const auto inventory =
        environment ? inspect::take_inventory(host::real(), *environment) : environment.error();
    if (!inventory) return inventory.error();
    auto report = check_new_environment(plan);
    if (!report) return report.error();
    made.after = std::move(*report);
    made.all_well = all_well(made.after);
    if (const auto imported = try_imports(environment->executable, inventory->all_python(), made); !imported)
        return imported;
    if (made.imported.empty()) return Error{"the installer put none of the prescribed packages there"};
    note_changes(*inventory, made);
    made.bytes = inspect::size_of(host::real(), *environment);
    return Done{};
}

Result<Done> build_and_test(IntoPlan& plan) {
    const watch::TemporaryFolder scratch;
    if (scratch.path().empty()) return Error{"no temporary folder could be made; set TMPDIR"};
    const auto folder = repair::GuardedFolder::open(plan.made.path, scratch.path());
    if (!folder) return folder.error();
    const auto variables = installers_variables(scratch.path(), host::real());
    if (!variables) return variables.error();
    for (const auto& [purpose, command] : plan.recipe.steps) {
        const auto status = (*folder)->run(command, *variables);
        if (!status) return status.error();
        if (*status == 0) continue;
        return Error{fmt::format("could not {}: the installer ended with status {}, and its output says why",
                                 purpose, *status)};
    }
    if (const auto tested = test_new_environment(plan); !tested) return tested;
    (*folder)->keep();
    return Done{};
}

}  // namespace

void build_into(IntoPlan& plan) {
    using enum NewEnvironment::State;
    auto& made = plan.made;
    if (const auto built = build_and_test(plan); !built) {
        made.state = failed;
        const bool is_clear = host::real().list(made.path).value_or({}).empty();
        made.failure =
            built.error().message + (is_clear ? ". Nothing was left behind." : ". The folder is not empty.");
        return;
    }
    made.state = has_fault(made.after) || made.after.failure || !made.not_imported.empty() ? faulty : ready;
}

}  // namespace cuwhy::app
