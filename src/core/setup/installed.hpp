#pragma once

#include <map>
#include <set>

#include "setup/culprit.hpp"

// The GPU packages that a snapshot found installed, and which of them took part in a failure.
namespace cuwhy {

class InstalledPackages {
public:
    explicit InstalledPackages(const Facts& facts);

    // The package whose files or loading a measured fact tells of; empty if none.
    std::string behind(const Fact& fact) const;
    // The package that a finding with this support is about; empty if none.
    std::string at_fault(const std::vector<Fact>& support) const;
    // Those that nothing shows the failed job to have used.
    std::set<std::string> idle(const Incident& incident, const Culprit& culprit, const Facts& facts) const;

private:
    std::map<std::string, std::string> by_subject_;
};

// Empty if knowledge/programs lacks it.
ProgramId program_of_package(std::string_view package);

}  // namespace cuwhy
