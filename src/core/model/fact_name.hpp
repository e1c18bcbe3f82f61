#pragma once

#include <initializer_list>
#include <vector>

#include "model/id.hpp"
#include "names/facts.hpp"
#include "names/values.hpp"

// The names and values of knowledge/tables/facts.tsv, checked as the code is compiled.
namespace cuwhy {

// facts.tsv writes a family of names as package.NAME.
constexpr bool is_fact_name(std::string_view name) {
    if (!name.empty() && declared_from<FactNames>(name) == name) return true;
    const auto stem = name.substr(0, name.find('.') + 1);
    const auto first = declared_from<FactNames>(stem);
    return !stem.empty() && first.starts_with(stem) && first.substr(stem.size()) == "NAME";
}

// The start of some names, such as "gpu.memory.".
struct FactPrefix {
    template <std::size_t size>
    consteval FactPrefix(const char (&start)[size]) : text(start, size - 1) {
        if (!declared_from<FactNames>(text).starts_with(text) && !is_fact_name(text))
            knowledge_declares_no_such_name();
    }

    std::string_view text;
};

class FactName {
public:
    constexpr FactName() = default;
    template <std::size_t size>
    consteval FactName(const char (&name)[size]) : literal_(name, size - 1) {
        if (!is_fact_name(literal_)) knowledge_declares_no_such_name();
    }
    // Any name, since a later release may have written the snapshot that holds it.
    static FactName read(std::string_view text) {
        FactName name;
        name.spelt_.assign(text.begin(), text.end());
        return name;
    }
    // A member of a family: of("package.", "numpy").
    static FactName of(FactPrefix family, std::string_view member) {
        return read(std::string(family.text).append(member));
    }
    // A framework's own fact: of("jax", ".version").
    static FactName of_framework(ProgramId framework, std::string_view ending) {
        return read(framework.str().append(ending));
    }

    std::string_view view() const {
        return spelt_.empty() ? literal_ : std::string_view(spelt_.data(), spelt_.size());
    }
    operator std::string_view() const { return view(); }
    std::string str() const { return std::string(view()); }
    bool starts_with(FactPrefix prefix) const { return view().starts_with(prefix.text); }
    bool starts_with_any(std::initializer_list<FactPrefix> prefixes) const {
        return std::any_of(prefixes.begin(), prefixes.end(), [&](auto one) { return starts_with(one); });
    }
    bool is_any(std::initializer_list<Id<FactNames>> names) const {
        return std::any_of(names.begin(), names.end(), [&](auto one) { return one.view() == view(); });
    }
    friend bool operator==(const FactName& a, const FactName& b) { return a.view() == b.view(); }
    friend bool operator<(const FactName& a, const FactName& b) { return a.view() < b.view(); }
    friend std::string_view format_as(const FactName& name) { return name.view(); }

private:
    friend class FactValue;

    std::string_view literal_;
    std::vector<char> spelt_;  // not a string, which no constant can hold
};

using FactNameList = std::initializer_list<FactName>;

// A fact with one of its values: "platform=wsl".
class FactValue {
public:
    template <std::size_t size>
    consteval FactValue(const char (&text)[size]) {
        const std::string_view pair(text, size - 1);
        const auto start = pair.substr(0, pair.find('=') + 1);
        const bool is_listed = declared_from<ValueNames>(start) == start;
        name_ = start.substr(0, start.size() - 1);
        value_ = pair.substr(start.size());
        if (!is_fact_name(name_) || (is_listed && declared_from<ValueNames>(pair) != pair))
            knowledge_declares_no_such_name();
    }

    FactName name() const {
        FactName name;
        name.literal_ = name_;
        return name;
    }
    std::string_view value() const { return value_; }
    friend bool operator==(FactValue a, FactValue b) { return a.name_ == b.name_ && a.value_ == b.value_; }

private:
    std::string_view name_;
    std::string_view value_;
};

}  // namespace cuwhy
