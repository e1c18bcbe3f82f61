#include "setup/culprit.hpp"

#include <algorithm>
#include <set>

#include "knowledge/programs.hpp"
#include "setup/frames.hpp"
#include "setup/installed.hpp"
#include "util/pattern.hpp"

namespace cuwhy {
namespace {

// In the order in which they are suspected: TensorFlow's banners show in many jobs that only import it.
constexpr ProgramId kFrameworks[] = {"torch", "jax", "tensorflow", "caffe"};

using knowledge::is_kind;
using knowledge::ProgramKind;

// PyTorch only hands these calls on to an extension's kernel.
bool only_dispatches(const Frame& frame) {
    static const Pattern dispatcher(R"(\btorch[/\\](?:_ops\.py|_library[/\\]|library\.py|_compile\.py))");
    return dispatcher.found_in(frame.file);
}

// The owner of the deepest frame, or else of the binary that failed to load.
ProgramId deepest_owner(const Incident& incident, const Facts& facts) {
    if (!incident.package_at_fault.empty()) return program_of_package(incident.package_at_fault);
    for (const Fact* user : facts.all("symbol.user")) {
        // A snapshot tells what would fail to load, and not what this job loaded.
        if (user->origin == Origin::measured && incident.signature != nullptr) continue;
        if (const auto binary = owner_of(user->value); is_kind(binary, ProgramKind::extension)) return binary;
        break;
    }
    const auto& frames = incident.frames;
    const auto deepest = std::find_if_not(frames.rbegin(), frames.rend(), only_dispatches);
    return frames.empty() ? ProgramId{}
                          : owner_of((deepest == frames.rend() ? frames.back() : *deepest).file);
}

void add_programs_seen(const Facts& facts, std::vector<ProgramId>& involved) {
    std::set<ProgramId> named;
    for (const Fact* seen : facts.all("uses")) {
        const auto program = ProgramId::find(seen->value);
        if (program.empty()) continue;
        if (seen->firm()) {
            involved.push_back(program);
        } else {
            named.insert(program);
        }
    }
    // People also name what they compare it with, or have tried instead.
    const auto is_outermost = [](ProgramId one) { return knowledge::program_of(one).runs_the_job(); };
    if (named.size() == 1 && std::ranges::none_of(involved, is_outermost)) involved.push_back(*named.begin());
}

// From innermost first, with repeats.
std::vector<ProgramId> reachable(const std::vector<ProgramId>& involved, ProgramId framework) {
    std::vector<ProgramId> programs;
    for (auto one = involved.rbegin(); one != involved.rend(); ++one) {
        const auto wraps_it = [&](ProgramId outer) {
            return std::ranges::count(knowledge::program_of(outer).wraps, *one) > 0;
        };
        if (std::ranges::count(programs, *one) == 0 && std::ranges::none_of(involved, wraps_it) &&
            !is_kind(*one, ProgramKind::framework))
            programs.push_back(*one);
    }
    std::ranges::stable_partition(programs, [&](ProgramId one) {
        return std::ranges::none_of(involved, [&](ProgramId other) {
            return std::ranges::count(knowledge::program_of(other).extends, one) > 0;
        });
    });
    std::ranges::stable_partition(programs,
                                  [](ProgramId one) { return is_kind(one, ProgramKind::application); });
    if (!framework.empty()) programs.push_back(framework);
    return programs;
}

ProgramId framework_by_facts(const Facts& facts) {
    if (const auto loaded = loaded_frameworks(facts); !loaded.empty()) return loaded.front();
    if (facts.has("framework")) return ProgramId::find(facts.value("framework"));
    for (const auto framework : kFrameworks) {
        const auto is_its = [&](const Fact& fact) { return framework_of(fact.name) == framework; };
        if (std::any_of(facts.begin(), facts.end(), is_its)) return framework;
    }
    return {};
}

}  // namespace

std::vector<ProgramId> loaded_frameworks(const Facts& facts) {
    std::vector<ProgramId> loaded;
    const auto shown = facts.all("framework");
    for (const auto framework : kFrameworks) {
        const auto shows_it = [&](const Fact* fact) {
            return fact->value == framework.view() && fact->from.empty();
        };
        if (std::any_of(shown.begin(), shown.end(), shows_it)) loaded.push_back(framework);
    }
    return loaded;
}

ProgramId framework_of(const FactName& name) {
    const auto stem = name.view().substr(0, name.view().find('.'));
    const auto* found = std::find_if(std::begin(kFrameworks), std::end(kFrameworks),
                                     [&](ProgramId one) { return one.view() == stem; });
    return found == std::end(kFrameworks) ? ProgramId{} : *found;
}

ProgramId Culprit::stock() const {
    const auto found = std::find_if(programs.rbegin(), programs.rend(), [](ProgramId name) {
        const auto& program = knowledge::program_of(name);
        // Triton, CuPy and their like run the kernels that they are given.
        return program.runs_the_job() ||
               (program.kind == ProgramKind::extension && !program.framework.empty());
    });
    return found == programs.rend() ? ProgramId{} : *found;
}

Culprit culprit_of(const Incident& incident, const Facts& facts) {
    const auto& frames = incident.frames;
    const ProgramId printer = incident.signature != nullptr ? incident.signature->printed_by : ProgramId{};
    const ProgramId deepest = deepest_owner(incident, facts);
    // Innermost first. Frameworks share messages, so the frames know better which one printed it.
    std::vector<ProgramId> involved{deepest};
    for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame)
        involved.push_back(owner_of(frame->file));
    const bool frames_know_better = is_kind(printer, ProgramKind::framework);
    involved.insert(frames_know_better ? involved.end() : involved.begin(), printer);
    std::erase(involved, ProgramId{});
    const auto gpu_user = ProgramId::find(facts.value("gpu.user"));
    if (involved.empty() && !gpu_user.empty() && loaded_frameworks(facts).empty()) involved = {gpu_user};

    const Frame* own = users_frame(frames);
    Culprit culprit{.framework = incident.framework_at_fault, .has_users_frame = own != nullptr};
    // A job can start a program and then fail in code of its own.
    if (own == nullptr) add_programs_seen(facts, involved);
    involved.insert(involved.end(), incident.also_printed_by.begin(), incident.also_printed_by.end());
    for (const auto program : involved) {
        if (!culprit.framework.empty() || culprit.stands_alone) break;
        const auto runs_on = knowledge::program_of(program).framework;
        culprit.framework = ProgramId::find(runs_on);
        culprit.stands_alone = runs_on == "none";
    }
    if (culprit.framework.empty() && !culprit.stands_alone) culprit.framework = framework_by_facts(facts);
    culprit.programs = reachable(involved, culprit.framework);
    if (!culprit.programs.empty() && is_kind(culprit.programs.front(), ProgramKind::application))
        culprit.application = culprit.programs.front();
    // An extension fails in its framework's words.
    const bool in_extension = frames_know_better && is_kind(deepest, ProgramKind::extension) &&
                              incident.signature->stage != knowledge::Stage::alloc;
    culprit.raised_by = printer.empty() || in_extension               ? deepest
                        : frames_know_better && !culprit.stands_alone ? culprit.framework
                                                                      : printer;
    if (deepest.empty() && !frames.empty()) culprit.unknown_package = package_of(frames.back().file);
    culprit.is_users_code = culprit.raised_by.empty() && own != nullptr && own == &frames.back();
    return culprit;
}

}  // namespace cuwhy
