#include "app/machine.hpp"

#include <cerrno>
#include <utility>

#include "app/choices.hpp"
#include "app/site.hpp"
#include "app/systems.hpp"
#include "compat/arm.hpp"
#include "formats/text/wide_text.hpp"
#include "host/rooted_host.hpp"
#include "host/terminal.hpp"
#include "inspect/inspect.hpp"
#include "inspect/machine/nvml.hpp"
#include "inspect/python/environment.hpp"
#include "inspect/snapshot_json.hpp"
#include "inspect/stand_ins.hpp"
#include "util/pattern.hpp"

namespace cuwhy::app {
namespace {

Result<Snapshot> survey_machine(const MachineOptions& options, std::string_view cpu,
                                const std::vector<std::string>& paths, const host::Host& host) {
    const bool image = !options.root.empty();
    const bool live = options.here && !image && options.snapshot.empty();
    inspect::Request request{
        .hardware = live,
        .software = !options.env.empty() || (paths.empty() && !options.hardware_only && (live || image)),
        .env = options.env,
        .image = image,
        .paths = paths,
        .cpu = std::string(cpu)};
    if (options.gpus.empty() || options.driver.empty())
        request.nvml_command = {host::own_executable(), kNvmlCommand};
    if (!image) return inspect::take_snapshot(host, request);

    const auto root = host.real_path(options.root);
    if (!root) return Error{"--root: " + root.error().message};
    if (!host.is(*root, host::Kind::folder)) return Error{"--root: " + options.root + " is not a folder"};
    return inspect::take_snapshot(host::RootedHost(host, *root), request);
}

// A saved machine, under the software and files that were inspected now.
Snapshot lay_over(Snapshot saved, const Snapshot& fresh, bool own_software) {
    Facts facts = fresh.facts;
    for (const auto& fact : saved.facts) {
        if (!own_software || inspect::is_about_hardware(fact)) facts.add(fact);
    }
    saved.facts = std::move(facts);
    saved.choices = fresh.choices;
    if (own_software) saved.files = fresh.files;
    saved.warnings.insert(saved.warnings.end(), fresh.warnings.begin(), fresh.warnings.end());
    return saved;
}

}  // namespace

std::string snapshot_json(const Snapshot& snapshot) {
    return inspect::write_snapshot(snapshot);
}

void answer_for_nvml() {
    inspect::print_nvml_facts();
}

Result<Snapshot> load_snapshot(const std::string& path, const host::Host& host) {
    const auto json = host.read_whole(path);
    if (!json) return json.error().code == EFBIG ? Error{path + ": too large for a snapshot"} : json.error();
    auto snapshot = inspect::read_snapshot(formats::as_utf8(*json));
    if (!snapshot) return Error{path + ": " + snapshot.error().message};
    if (snapshot->facts.empty() && snapshot->files.empty())
        snapshot->warnings.push_back(path + ": the snapshot has no facts");
    // Only this machine's own settings choose an index or accept a fault.
    snapshot->facts = snapshot->facts.where([](const Fact& fact) { return !fact.name.starts_with("site."); });
    return snapshot;
}

bool is_snapshot(const host::Host& host, const std::string& path) {
    static const Pattern as_written(R"(^(?:[^{]*\n)?\s*\{[^{\[]*"kind"\s*:\s*"\s*snapshot)",
                                    Pattern::Case::any);
    static const Pattern with_sorted_keys(R"(^\s*\{\s*"facts"\s*:)");
    const auto head = formats::as_utf8(host.head(path, 1024));
    return as_written.found_in(head) || (with_sorted_keys.found_in(head) && load_snapshot(path, host));
}

Result<Snapshot> describe_machine(const MachineOptions& options, const std::vector<std::string>& paths,
                                  const host::Host& host) {
    // First, so that a mistyped option is told at once.
    const auto given = inspect::with_stand_ins({}, options.gpus, options.driver);
    if (!given) return given.error();
    const bool is_arm = compat::comes_only_with_arm(given->value("gpu.name"),
                                                    ComputeCapability::parse(given->value("gpu.capability")));
    const auto system = facts_of_system(options.system, options.jetpack);
    if (!system) return system.error();
    if (options.system == "windows" && is_arm)
        return Error{"--system: that GPU comes only in Arm machines, which cuwhy knows only with Linux"};
    const auto site = options.site == SiteUse::none ? inspect::Site{} : inspect::read_site(host);
    if (!site) return site.error();
    auto snapshot = survey_machine(options, is_arm ? "aarch64" : system->value("host.cpu"), paths, host);
    if (!snapshot) return snapshot;
    if (!options.snapshot.empty()) {
        auto saved = load_snapshot(options.snapshot, host);
        if (!saved) return saved;
        if (!paths.empty()) saved->facts = inspect::only_for_files(saved->facts);
        const bool own_software = !options.env.empty() || !options.root.empty() || !paths.empty();
        *snapshot = lay_over(std::move(*saved), *snapshot, own_software);
    }
    const bool is_login_node = options.site == SiteUse::all && options.here && options.snapshot.empty() &&
                               !shows_a_gpu(snapshot->facts);
    snapshot->facts = *inspect::with_stand_ins(snapshot->facts, options.gpus, options.driver);
    if (!system->empty()) snapshot->facts = on_system(snapshot->facts, *system);
    if (is_login_node) lend_sites_gpus(*site, options, *snapshot);
    snapshot->facts.add_all(site->rules);
    if (host.variable("COMSPEC") && host::shell_in_use() == Shell::cmd)
        snapshot->facts.add({"shell", "cmd", Origin::given});
    settle_choices(*snapshot);
    return snapshot;
}

Result<Done> check_options(MachineOptions options, const host::Host& host) {
    options.here = false;
    const auto env = options.root.empty() ? std::exchange(options.env, {}) : "";
    if (const auto rest = describe_machine(options, {}, host); !rest) return rest.error();
    if (env.empty()) return Done{};
    inspect::Survey survey(host);
    const auto named = inspect::named_environment(survey, env);
    return named ? Result<Done>(Done{}) : named.error();
}

}  // namespace cuwhy::app
