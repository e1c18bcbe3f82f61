#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/fact_name.hpp"
#include "model/place.hpp"
#include "model/version.hpp"

namespace cuwhy {

// From least to most trusted.
enum class Origin { claimed, inferred, printed, measured, given };

std::string_view name_of(Origin origin);

// One named value. knowledge/tables/facts.tsv lists the names and the form of their values.
struct Fact {
    FactName name;
    std::string value;
    Origin origin = Origin::printed;
    std::string subject;  // the file, package or process that it is about, where there can be several
    Place place;
    std::string text;            // the line that it was read from
    std::vector<FactName> from;  // inferred: the names of the facts behind it
    std::string reasoning;       // inferred: the step, as a sentence
    bool assumed = false;        // rests on a guess, a claim or an unverified table cell

    // Only firm facts can make a diagnosis certain.
    bool firm() const { return origin != Origin::claimed && !assumed; }
    bool is(FactValue wanted) const { return name == wanted.name() && value == wanted.value(); }
};

// Conflicting values coexist. Pointers last until the next add().
class Facts {
public:
    Facts() = default;
    explicit Facts(std::vector<Fact> facts) : facts_(std::move(facts)) {}

    void add(Fact fact) { facts_.push_back(std::move(fact)); }
    void add_all(const Facts& others);

    // The most trusted fact of that name, the first among equals; null if there is none.
    const Fact* best(const FactName& name) const;
    const Fact* best(const FactName& name, std::string_view subject) const;
    std::vector<const Fact*> all(const FactName& name) const;
    bool has(const FactName& name) const { return best(name) != nullptr; }
    // Those that nothing overrules: a flag overrules the rest, and a firm fact a claim.
    std::vector<const Fact*> most_trusted(const FactName& name) const;

    // The first with that value; null if there is none. A literal value goes through FactValue.
    const Fact* with(const FactName& name, std::string_view value) const;
    const Fact* with(FactValue wanted) const { return with(wanted.name(), wanted.value()); }
    bool holds(const FactName& name, std::string_view value) const { return with(name, value) != nullptr; }
    bool holds(FactValue wanted) const { return with(wanted) != nullptr; }
    bool holds(const FactName& name, const char* value) const = delete;

    template <typename Test>
    Facts where(Test wanted) const {
        Facts kept;
        std::copy_if(begin(), end(), std::back_inserter(kept.facts_), wanted);
        return kept;
    }

    // The best value; empty if there is none.
    std::string_view value(const FactName& name) const;
    std::optional<Version> version(const FactName& name) const { return Version::parse(value(name)); }
    std::optional<double> bytes(const FactName& name) const;

    std::vector<Fact>::const_iterator begin() const { return facts_.begin(); }
    std::vector<Fact>::const_iterator end() const { return facts_.end(); }
    bool empty() const { return facts_.empty(); }
    std::size_t size() const { return facts_.size(); }

private:
    std::vector<Fact> facts_;
};

}  // namespace cuwhy
