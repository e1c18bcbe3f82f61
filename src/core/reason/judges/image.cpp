// The driver against what an image asks of it, which NVIDIA's container toolkit tests before it starts one.
#include <fmt/core.h>

#include <algorithm>

#include "reason/judges/judges.hpp"
#include "util/pattern.hpp"
#include "util/text.hpp"

namespace cuwhy::reason {
namespace {

// A condition of NVIDIA_REQUIRE_CUDA. Of brands, only GeForce can be told from a GPU's name.
bool may_hold(std::string_view condition, const Facts& facts) {
    static const Pattern bound(R"(^(cuda|driver)(>=|<)([\d.]+)$)");
    if (condition.starts_with("brand=")) return !is_geforce(facts) || condition.starts_with("brand=geforce");
    const auto match = bound.search(condition);
    if (!match) return true;
    const auto own = (*match)[1] == "cuda" ? facts.version("driver.cuda") : facts.version("driver.version");
    return !own || (own >= Version::parse((*match)[3])) == ((*match)[2] == ">=");
}

// Spaces part the alternatives, and commas the conditions of one (libnvidia-container, src/cli/dsl.c).
bool may_start(std::string_view requirement, const Facts& facts) {
    return std::ranges::any_of(words(requirement), [&](std::string_view alternative) {
        return std::ranges::all_of(words(alternative, ","),
                                   [&](std::string_view condition) { return may_hold(condition, facts); });
    });
}

}  // namespace

bool is_geforce(const Facts& facts) {
    return contains(facts.value("gpu.name"), "GeForce");
}

void judge_image(const Setup& setup, Findings& findings) {
    const Facts& facts = setup.facts;
    const auto images = facts.all("image.cuda");
    const auto ceiling = facts.version("driver.cuda");
    if (images.empty() || !ceiling) return;
    // A project with several Dockerfiles leaves the choice to its user.
    const Fact* image =
        *std::ranges::min_element(images, {}, [](const Fact* one) { return Version::parse(one->value); });
    const auto wanted = Version::parse(image->value).value_or(Version());
    if (wanted <= *ceiling) return;

    // A tag does not tell which older drivers are let in as well. From 12.6, no GeForce's is.
    const bool stated = facts.has("image.path");
    const bool major_behind = wanted.part(0) > ceiling->part(0);
    const bool refused = stated ? !may_start(facts.value("env.NVIDIA_REQUIRE_CUDA"), facts)
                                : is_geforce(facts) && wanted >= Version{12, 6};
    if (!refused && (stated || !major_behind)) return;
    // Lets the fix tell a base image that is too new from a framework that is.
    const Fact foreseen{.name = "symptom",
                        .value = "container-needs-newer-driver",
                        .origin = Origin::inferred,
                        .reasoning = "the container toolkit compares the two before it starts the image"};
    findings.push_back(
        {.name = "driver-below-image",
         .statement = fmt::format("the driver implements CUDA up to {}, and the image asks for {}",
                                  ceiling->str(), image->value),
         .support = support_of({image, setup.driver.cuda, &foreseen}),
         .cause = "driver-too-old",
         .at_most = refused ? Confidence::likely : Confidence::possible,
         .detail = refused ? "NVIDIA's container toolkit will not start it"
                           : "it runs only through forward compatibility, on a data-centre GPU"});
}

}  // namespace cuwhy::reason
