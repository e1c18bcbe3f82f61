#pragma once

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "reason/judges/judges.hpp"
#include "support/inputs.hpp"

namespace cuwhy::tests {

// What one judge makes of each set of facts.
class JudgeTable {
public:
    using Judge = void (*)(const Setup&, reason::Findings&);
    struct Row {
        std::string facts;
        // Each is "name", "name: cause strength" or "healthy: not cause", with ", " between them.
        const char* findings;
        std::optional<Origin> origin;  // if not the table's
    };

    JudgeTable(Judge judge, Origin origin, std::vector<Row> rows)
        : judge_(judge), origin_(origin), rows_(std::move(rows)) {
        all().push_back(this);
    }

    // Tables are globals, so all are here whichever tests run.
    static std::vector<const JudgeTable*>& all() {
        static std::vector<const JudgeTable*> tables;
        return tables;
    }

    const std::vector<Row>& rows() const { return rows_; }

    reason::Findings findings_for(const Row& row) const {
        reason::Findings findings;
        judge_(Setup(facts_from(row.facts, row.origin.value_or(origin_))), findings);
        return findings;
    }

    void check() const {
        for (const auto& row : rows_) {
            std::vector<std::string> found;
            for (const auto& finding : findings_for(row)) found.push_back(described(finding));
            EXPECT_EQ(join(found, ", "), row.findings) << row.facts;
        }
    }

private:
    static std::string described(const reason::Finding& finding) {
        if (!finding.rules_out.empty()) return fmt::format("{}: not {}", finding.name, finding.rules_out);
        if (finding.cause.empty()) return finding.name.str();
        return fmt::format("{}: {} {}", finding.name, finding.cause, name_of(finding.strength()));
    }

    Judge judge_;
    Origin origin_;
    std::vector<Row> rows_;
};

}  // namespace cuwhy::tests
