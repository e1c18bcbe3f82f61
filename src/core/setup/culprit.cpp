#include "setup/culprit.hpp"

#include <algorithm>

#include "knowledge/tables.hpp"
#include "util/text.hpp"

namespace cuwhy {
namespace {

// In the order in which they are suspected: TensorFlow's banners show in many jobs that only import it.
constexpr ProgramId kFrameworks[] = {"torch", "jax", "tensorflow", "caffe"};

bool is_kind(ProgramId program, std::string_view kind) {
    return knowledge::program_of(program).kind.raw == kind;
}

// A file belongs to the first folder of its package, whatever the folders above that are called. People
// cut those off, so a relative path counts too.
ProgramId owner_of(const Frame& frame) {
    constexpr std::string_view kPackages = "-packages/";
    auto path = replace_all(frame.file, "\\", "/");
    if (const auto at = path.rfind(kPackages); at != std::string::npos) path.erase(0, at + kPackages.size());
    for (const auto& row : knowledge::programs_table()) {
        if (row.module.verified() && path.starts_with(std::string(row.module.raw) + "/"))
            return ProgramId::find(row.name.raw);
    }
    return {};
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

const Frame* users_frame(const std::vector<Frame>& frames) {
    const auto is_installed = [](const Frame& frame) {
        const auto path = lower(replace_all(frame.file, "\\", "/"));
        return contains(path, "-packages/") || contains(path, "/lib/python") || path.starts_with("<frozen") ||
               path.starts_with("torch/");
    };
    const auto own = std::find_if_not(frames.rbegin(), frames.rend(), is_installed);
    return own == frames.rend() ? nullptr : &*own;
}

Culprit culprit_of(const Incident& incident, const Facts& facts) {
    const auto& frames = incident.frames;
    const ProgramId printer = incident.signature != nullptr ? incident.signature->printed_by : ProgramId{};
    // Innermost first. Frameworks share messages, so the frames know better which one printed it.
    std::vector<ProgramId> involved;
    std::transform(frames.rbegin(), frames.rend(), std::back_inserter(involved), owner_of);
    const ProgramId deepest = involved.empty() ? ProgramId{} : involved.front();
    const bool frames_know_better = !printer.empty() && is_kind(printer, "framework");
    involved.insert(frames_know_better ? involved.end() : involved.begin(), printer);
    std::erase(involved, ProgramId{});
    const auto gpu_user = ProgramId::find(facts.value("gpu.user"));
    if (involved.empty() && !gpu_user.empty() && loaded_frameworks(facts).empty()) involved = {gpu_user};

    Culprit culprit{.framework = incident.framework_at_fault};
    for (const auto program : involved) {
        const auto runs_on = knowledge::program_of(program).framework;
        if (is_kind(program, "application")) culprit.application = program;
        if (!culprit.framework.empty() || culprit.stands_alone) continue;
        culprit.framework = ProgramId::find(runs_on.text());
        culprit.stands_alone = runs_on.verified() && culprit.framework.empty();
    }
    if (culprit.framework.empty() && !culprit.stands_alone) culprit.framework = framework_by_facts(facts);
    culprit.raised_by = printer.empty()                               ? deepest
                        : frames_know_better && !culprit.stands_alone ? culprit.framework
                                                                      : printer;
    culprit.is_users_code =
        culprit.raised_by.empty() && !frames.empty() && users_frame(frames) == &frames.back();
    return culprit;
}

}  // namespace cuwhy
