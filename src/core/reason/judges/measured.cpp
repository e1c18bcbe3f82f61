#include "reason/judges/measured.hpp"

namespace cuwhy::reason {

Facts measured_only(const Facts& facts) {
    return facts.where([](const Fact& fact) { return fact.origin >= Origin::measured; });
}

bool in_container(const Facts& facts) {
    return facts.holds("platform=docker") || facts.holds("platform=kubernetes") ||
           facts.holds("platform=apptainer");
}

Finding healthy(CauseId cause, std::string statement, std::initializer_list<const Fact*> support) {
    return {.name = "healthy",
            .statement = std::move(statement),
            .support = support_of(support),
            .rules_out = cause};
}

}  // namespace cuwhy::reason
