#pragma once

#include <optional>
#include <string_view>

#include "read/rule_matcher.hpp"

namespace cuwhy::read {

// Extractors in knowledge/extractors/launchers.toml report events, not facts: the name is `event.KIND`,
// and the value a list of `field=value`.
inline constexpr FactPrefix kEventPrefix = "event.";

class Event {
public:
    explicit Event(const Extracted& extracted)
        : kind(std::string_view(extracted.name).substr(kEventPrefix.text.size())), fields(extracted.value) {}

    // Empty if there is no such field.
    std::string_view text(std::string_view field) const;
    std::optional<int> number(std::string_view field) const;
    // The exit status, from the field `status` or `signal`, which may be a name. A signal is negative.
    std::optional<int> status() const;

    std::string_view kind;
    std::string_view fields;
};

// Whether a rule's literal, ending the text, is that of an event and in its exact case. A long log is
// read at every one, since each may be about another rank.
bool ends_with_event(unsigned rule, std::string_view text);

}  // namespace cuwhy::read
