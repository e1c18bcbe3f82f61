#include "app/weigh.hpp"

#include <fmt/core.h>

#include "inputs/inputs.hpp"
#include "reason/weigh.hpp"
#include "util/text.hpp"

namespace cuwhy::app {

Result<std::string> weigh(const std::vector<std::string>& paths) {
    std::string table;
    for (const auto& path : paths) {
        const auto evidence = inputs::read_inputs({path});
        if (!evidence) return evidence.error();
        std::vector<std::string> signatures;
        for (const auto& symptom : evidence->symptoms) signatures.push_back(symptom.signature.str());
        std::string_view root;
        std::vector<std::string> shares;
        if (const auto timeline = reason::find_failures(*evidence); !timeline.failures.empty()) {
            const reason::Situation situation(timeline.failures.front(), *evidence);
            root = situation.failure.root.signature->id;
            for (const auto& candidate : reason::rank_causes(situation, {}).candidates) {
                shares.push_back(fmt::format("{}={:.6g}", candidate.cause, candidate.share));
            }
        }
        table += fmt::format("{}\t{}\t{}\t{}\n", path, join(signatures, " "), root, join(shares, " "));
    }
    return table;
}

}  // namespace cuwhy::app
