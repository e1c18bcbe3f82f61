#include "inspect/survey.hpp"

#include <algorithm>

#include "util/text.hpp"

namespace cuwhy::inspect {

void Survey::note(FactName name, std::string value, std::string source, std::string subject) {
    snapshot.facts.add({std::move(name),
                        std::move(value),
                        Origin::measured,
                        std::move(subject),
                        {.source = std::move(source)}});
}

void Survey::quote(FactName name, std::string value, std::string subject, std::string source,
                   std::string text) {
    snapshot.facts.add({std::move(name),
                        std::move(value),
                        Origin::measured,
                        std::move(subject),
                        {.source = std::move(source)},
                        std::move(text)});
}

void Survey::note_gpu(int gpu, FactName name, std::string value, std::string source, std::string subject) {
    snapshot.facts.add({std::move(name),
                        std::move(value),
                        Origin::measured,
                        std::move(subject),
                        {.source = std::move(source), .gpu = gpu}});
}

void Survey::warn(std::string message) {
    constexpr std::size_t kMostWarnings = 10'000;
    auto& warnings = snapshot.warnings;
    if (warnings.size() > kMostWarnings) return;
    if (warnings.size() == kMostWarnings) message = "only the first 10,000 warnings are listed";
    if (std::find(warnings.begin(), warnings.end(), message) == warnings.end())
        warnings.push_back(std::move(message));
}

std::optional<std::string> Survey::read(const std::string& path) {
    auto text = host.read(path);
    if (text) return std::move(*text);
    if (!host::absent(text.error())) warn(text.error().message);
    return std::nullopt;
}

std::string Survey::read_value(const std::string& path) {
    return std::string(trim(read(path).value_or("")));
}

std::vector<host::Entry> Survey::list(const std::string& folder) {
    auto entries = host.list(folder);
    if (entries) return std::move(*entries);
    if (!host::absent(entries.error())) warn(entries.error().message);
    return {};
}

}  // namespace cuwhy::inspect
