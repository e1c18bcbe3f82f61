#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "knowledge/rules.hpp"
#include "read/literal_scanner.hpp"

namespace cuwhy::read {

struct SignatureHit {
    const knowledge::Signature* signature;
    std::size_t end;  // of its literal in the line
};

struct Extracted {
    FactName name;
    std::string value;
};

// Tries one signature without the scanner, which a check of the machine need not load.
bool triggers(const knowledge::Signature& signature, std::string_view line);

// Tries the knowledge's rules on one line. The line must outlive the calls that follow load().
class RuleMatcher {
public:
    void load(std::string_view line);

    // Each takes either the rules for people's prose or the others.
    std::vector<SignatureHit> signatures(bool for_prose) const;
    std::vector<Extracted> facts(bool for_prose) const;
    std::vector<const knowledge::CueRule*> cues(knowledge::Medium medium) const;
    bool has_cue(CueId name) const;
    bool vetoes(const knowledge::Signature& signature) const;

private:
    bool confirms(unsigned rule) const;

    std::string_view line_;
    std::vector<LiteralHit> hits_;  // the first of each rule
};

}  // namespace cuwhy::read
