#pragma once

#include <algorithm>
#include <iterator>
#include <optional>
#include <string>
#include <string_view>

#include "names/causes.hpp"
#include "names/programs.hpp"

// Typed names. The build lists what knowledge/ declares, and a literal that is not among it does not compile.
namespace cuwhy {

// Not constexpr, so the compiler names this function when a literal is wrong.
void knowledge_declares_no_such_name();

// The first declared name that is not before `name`; empty if there is none.
template <typename Names>
constexpr std::string_view declared_from(std::string_view name) {
    const auto* found = std::lower_bound(std::begin(Names::kSorted), std::end(Names::kSorted), name);
    return found == std::end(Names::kSorted) ? std::string_view{} : *found;
}

template <typename Names>
class Id {
public:
    constexpr Id() = default;
    template <std::size_t size>
    consteval Id(const char (&name)[size]) : name_(name, size - 1) {
        if (name_.empty() || declared_from<Names>(name_) != name_) knowledge_declares_no_such_name();
    }
    // For text from outside; empty if it is no such name.
    static Id find(std::string_view text) {
        Id id;
        if (const auto declared = declared_from<Names>(text); declared == text) id.name_ = declared;
        return id;
    }

    constexpr bool empty() const { return name_.empty(); }
    constexpr std::string_view view() const { return name_; }
    constexpr operator std::string_view() const { return name_; }
    std::string str() const { return std::string(name_); }
    friend constexpr bool operator==(Id a, Id b) { return a.name_ == b.name_; }
    friend constexpr bool operator<(Id a, Id b) { return a.name_ < b.name_; }
    friend std::string_view format_as(Id id) { return id.name_; }

private:
    std::string_view name_;
};

using CauseId = Id<CauseNames>;
using ProgramId = Id<ProgramNames>;
// These change often, so only a file that spells one out includes its list, such as names/cues.hpp.
using CueId = Id<struct CueNames>;
using FindingId = Id<struct FindingNames>;
using SignatureId = Id<struct SignatureNames>;

}  // namespace cuwhy
