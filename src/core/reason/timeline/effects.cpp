#include "reason/timeline/effects.hpp"

#include "util/pattern.hpp"
#include "util/text.hpp"

namespace cuwhy::reason {
namespace {

bool tells_of_a_peer(std::string_view text) {
    static const Pattern peer(
        R"(by (?:remote )?peer|remote (?:process|peer)|connection (?:closed|reset|refused)|broken pipe|got completion)"
        R"(|completed with error|client socket|C10d store|connection abort|got 0 bytes)",
        Pattern::Case::any);
    return peer.found_in(text);
}

// What a rank raises when it is being shut down, or when it gives up on the others.
bool is_aftermath(std::string_view text) {
    static const Pattern aftermath(
        R"(signal:? (?:15|Terminated)|SIGTERM|driver shutting down|Rendezvous\w*Error|Socket Timeout|Stop_waiting)"
        R"(|RuntimeError: cancelled|CancelledError|communicator was aborted|RPC call to \w+ timed out|\bbarrier\b.*time)",
        Pattern::Case::any);
    return aftermath.found_in(text);
}

Effect effect_of(const Symptom& symptom, const knowledge::Signature* signature) {
    using knowledge::Role;
    if (signature == nullptr) return is_aftermath(symptom.text) ? Effect::waited : Effect::own;
    using knowledge::AmongRanks;
    const auto among = signature->among_ranks;
    if (among == AmongRanks::kernel || contains(symptom.text, "NVRM: ")) return Effect::kernel;
    if (among == AmongRanks::waited) return Effect::waited;
    if (among == AmongRanks::cut_off || (among == AmongRanks::network && tells_of_a_peer(symptom.text)))
        return Effect::cut_off;
    const Role role = signature->role;
    if (role != Role::failure && role != Role::echo) return Effect::aside;
    if (signature->stage == knowledge::Stage::system && (role == Role::echo || signature->generic) &&
        !symptom.place.rank)
        return Effect::reported;
    return is_aftermath(symptom.text) ? Effect::waited : Effect::own;
}

}  // namespace

Reading reading_of(const Symptom& symptom) {
    const auto* signature = knowledge::find_signature(symptom.signature);
    return {&symptom, signature, effect_of(symptom, signature)};
}

std::string kind_of(const Reading& reading) {
    if (reading.signature != nullptr) return reading.symptom->signature.str();
    static const Pattern type(R"(\b([A-Z]\w*(?:Error|Exception)|Exception)\b)");
    const auto match = type.search(reading.symptom->text);
    return match ? std::string((*match)[1]) : "an exception";
}

}  // namespace cuwhy::reason
