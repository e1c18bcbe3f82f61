#include "app/prescribe.hpp"

#include <algorithm>
#include <span>

#include "advise/prescribe/installing.hpp"
#include "advise/prescribe/requested.hpp"
#include "app/check.hpp"
#include "inspect/inspect.hpp"
#include "inspect/project_manager.hpp"
#include "util/pattern.hpp"
#include "util/text.hpp"

namespace cuwhy::app {
namespace {

// Each would have a stranger's package installed.
std::string slip_in(const std::string& text) {
    static const Pattern version(R"(^(?:v|cu)?\d[\d.]*$)");
    static const Pattern of_machine(R"(^(?:cuda|cudnn|(python)|driver)(?:[\d<>=~]|$))", Pattern::Case::any);
    if (version.found_in(text))
        return "'" + text + "' is a version; join it to its package, as in torch==2.8";
    const auto match = of_machine.search(text);
    if (!match) return {};
    return "'" + text + "' is no package to prescribe; " +
           ((*match)[1].empty() ? "CUDA is chosen for --gpu and --driver" : "give it as --python X.Y");
}

Result<std::vector<advise::Requirement>> parsed(std::span<const std::string> texts) {
    if (texts.size() >= 2 && texts[0].starts_with("pip") && texts[1] == "install") texts = texts.subspan(2);
    if (texts.empty()) return Error{"name the packages, as in `cuwhy prescribe torch xformers`"};
    std::vector<advise::Requirement> requirements;
    for (const auto& text : texts) {
        if (text.ends_with(".txt") || text.ends_with(".toml") || text.ends_with(".lock") ||
            text.ends_with(".yml"))
            return Error{"'" + text + "' is a file's name; `cuwhy check` takes those"};
        if (auto slip = slip_in(text); !slip.empty()) return Error{std::move(slip)};
        auto requirement = advise::Requirement::parse(text);
        if (!requirement) return Error{"'" + text + "' is no requirement such as vllm or 'torch>=2.7'"};
        const auto same =
            std::ranges::find(requirements, requirement->package, &advise::Requirement::package);
        if (same == requirements.end()) {
            requirements.push_back(std::move(*requirement));
            continue;
        }
        same->versions +=
            (same->versions.empty() || requirement->versions.empty() ? "" : ",") + requirement->versions;
        if (same->extras.empty()) same->extras = requirement->extras;
    }
    return requirements;
}

Facts with_new_environment(const Facts& facts, const std::string& python) {
    auto kept = facts.where([](const Fact& fact) {
        return inspect::is_about_hardware(fact) ||
               fact.name.starts_with_any({"os", "installer", "project.", "site."});
    });
    kept.add({"python.version", python, Origin::given});
    return kept;
}

std::string machine_in_words(const Setup& setup) {
    std::vector<std::string> parts;
    parts.reserve(setup.gpus.size() + 2);
    for (const auto& gpu : setup.gpus)
        parts.push_back(gpu.label.starts_with("this") ? gpu.capability.sm() : gpu.label);
    if (setup.driver.version != nullptr) parts.push_back("driver " + setup.driver.version->value);
    if (const Fact* jetpack = setup.facts.best("jetpack.version")) {
        parts.push_back("JetPack " + jetpack->value);
    } else if (setup.platform.arm()) {
        parts.emplace_back("on Arm");
    }
    if (const Fact* os = setup.facts.with("os=windows"); os != nullptr && os->origin == Origin::given)
        parts.emplace_back(setup.facts.holds("shell=cmd") ? "Windows with cmd" : "Windows with PowerShell");
    if (const auto python = setup.facts.version("python.version"))
        parts.push_back("Python " + python->first(2).str());
    return join(parts, ", ");
}

}  // namespace

Result<Prescription> prescribe(const std::vector<std::string>& requirements, MachineOptions options,
                               const std::string& python, const host::Host& host) {
    const auto wanted = parsed(requirements);
    if (!wanted) return wanted.error();
    static const Pattern is_a_python(R"(^[23]\.\d{1,2}(?:\.\d+)?$)");
    if (!python.empty() && !is_a_python.found_in(python))
        return Error{"--python takes a version such as 3.12, not '" + python + "'"};
    options.here = options.system.empty() && options.jetpack.empty();
    const auto snapshot = describe_machine(options, {}, host);
    if (!snapshot) return snapshot.error();

    inspect::Survey project(host);
    if (options.here && options.env.empty() && options.snapshot.empty())
        inspect::note_project_manager(project, ".", inspect::Evident::by_any_file);
    Facts facts = project.facts();
    facts.add_all(snapshot->facts);
    const auto own_python = facts.version("python.version").value_or(Version{}).first(2);
    const bool is_new = !python.empty() && own_python != Version::parse(python)->first(2);
    if (is_new) facts = with_new_environment(facts, python);

    const Setup setup(facts);
    auto prescription = advise::prescribe_requested(*wanted, setup);
    if (!prescription) return prescription;
    if (auto& fix = prescription->fix; fix && is_new && fix->code.empty())
        fix->note = advise::sentences({"Run it in a new environment with Python " + python + ".", fix->note});
    prescription->machine = machine_in_words(setup);
    warn_of_unknown_gpus(setup.facts, prescription->warnings);
    return prescription;
}

}  // namespace cuwhy::app
