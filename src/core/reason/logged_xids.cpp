#include "reason/logged_xids.hpp"

#include <fmt/core.h>

#include "knowledge/tables.hpp"
#include "read/rule_matcher.hpp"
#include "util/text.hpp"

namespace cuwhy::reason {
namespace {

const knowledge::Signature* signature_of(std::string_view line) {
    const knowledge::Signature* found = nullptr;
    for (const auto& signature : knowledge::signatures()) {
        if (signature.among_ranks != knowledge::AmongRanks::kernel || !read::triggers(signature, line))
            continue;
        if (found == nullptr || signature.role == knowledge::Role::noise) found = &signature;
    }
    return found;
}

template <typename Row>
std::string label_of(std::string_view kind, const Fact& fact, const Row* row) {
    return fmt::format("{} {}{}", kind, fact.value,
                       row == nullptr ? "" : fmt::format(" ({})", row->name.text()));
}

}  // namespace

std::vector<LoggedXid> xids_in(const Facts& facts) {
    std::vector<LoggedXid> reports;
    for (const Fact& fact : facts) {
        if (!fact.name.is_any({"xid", "sxid"})) continue;
        const bool of_switch = fact.name == "sxid";
        const auto line =
            contains(fact.text, "Xid")
                ? fact.text
                : fmt::format("{} (PCI:{}): {}", of_switch ? "SXid" : "Xid", fact.subject, fact.value);
        reports.push_back({&fact,
                           of_switch ? label_of("SXid", fact, knowledge::find_sxid(fact.value))
                                     : label_of("Xid", fact, knowledge::find_xid(fact.value)),
                           signature_of(line)});
    }
    return reports;
}

}  // namespace cuwhy::reason
