#include "model/fact.hpp"

#include <algorithm>

#include "util/byte_size.hpp"

namespace cuwhy {
namespace {

bool more_trusted(const Fact& fact, const Fact* other) {
    if (other == nullptr) return true;
    return fact.origin != other->origin ? fact.origin > other->origin : fact.firm() && !other->firm();
}

}  // namespace

std::string_view name_of(Origin origin) {
    constexpr std::array kNames{"claimed", "inferred", "printed", "measured", "given"};
    return kNames.at(static_cast<std::size_t>(origin));
}

void Facts::add_all(const Facts& others) {
    facts_.insert(facts_.end(), others.begin(), others.end());
}

const Fact* Facts::best(const FactName& name) const {
    const Fact* found = nullptr;
    for (const auto& fact : facts_) {
        if (fact.name == name && more_trusted(fact, found)) found = &fact;
    }
    return found;
}

const Fact* Facts::best(const FactName& name, std::string_view subject) const {
    const Fact* found = nullptr;
    for (const auto& fact : facts_) {
        if (fact.name == name && fact.subject == subject && more_trusted(fact, found)) found = &fact;
    }
    return found;
}

std::vector<const Fact*> Facts::all(const FactName& name) const {
    std::vector<const Fact*> found;
    for (const auto& fact : facts_) {
        if (fact.name == name) found.push_back(&fact);
    }
    return found;
}

std::vector<const Fact*> Facts::most_trusted(const FactName& name) const {
    auto found = all(name);
    const Fact* top = best(name);
    std::erase_if(found, [&](const Fact* fact) {
        return top->origin == Origin::given ? fact->origin != Origin::given : top->firm() && !fact->firm();
    });
    return found;
}

const Fact* Facts::with(const FactName& name, std::string_view value) const {
    const auto found = std::find_if(
        begin(), end(), [&](const Fact& fact) { return fact.name == name && fact.value == value; });
    return found == end() ? nullptr : &*found;
}

std::string_view Facts::value(const FactName& name) const {
    const Fact* fact = best(name);
    return fact != nullptr ? std::string_view(fact->value) : std::string_view{};
}

std::optional<double> Facts::bytes(const FactName& name) const {
    return parse_bytes(value(name));
}

}  // namespace cuwhy
