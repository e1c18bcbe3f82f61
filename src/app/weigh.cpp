#include "app/weigh.hpp"

#include <fmt/core.h>

#include "app/explain.hpp"
#include "inputs/inputs.hpp"
#include "util/text.hpp"

namespace cuwhy::app {

Result<std::string> weigh(const std::vector<std::string>& paths) {
    std::string table;
    for (const auto& path : paths) {
        const auto evidence = inputs::read_inputs({path});
        if (!evidence) return evidence.error();
        std::vector<std::string> signatures;
        for (const auto& symptom : evidence->symptoms) signatures.push_back(symptom.signature.str());
        const Report report = diagnose(*evidence);
        std::vector<std::string> shares;
        for (const auto& diagnosis : report.diagnoses) {
            if (!diagnosis.failure)
                shares.push_back(fmt::format("{}={:.6g}", diagnosis.cause, diagnosis.share));
        }
        const auto root = report.facts.value("symptom");
        table += fmt::format("{}\t{}\t{}\t{}\n", path, join(signatures, " "), root, join(shares, " "));
    }
    return table;
}

}  // namespace cuwhy::app
