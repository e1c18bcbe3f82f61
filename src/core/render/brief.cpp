#include "render/brief.hpp"

#include <fmt/format.h>

#include "render/printable.hpp"

namespace cuwhy::render {

std::string brief(const Report& report, std::string_view ending) {
    constexpr std::size_t kBriefSize = 1024;
    constexpr int kLineWidth = 200;
    std::string text;
    const auto add_whole = [&](const std::string& line) {
        if (text.size() + line.size() < kBriefSize) text += line + "\n";
    };
    const auto add = [&](const std::string& line) { add_whole(cut_end(printable(line), kLineWidth)); };

    const Diagnosis* leader = report.diagnoses.empty() ? nullptr : &report.diagnoses.front();
    if (leader != nullptr) {
        add(fmt::format("{} ({}, blame: {}): {}", leader->cause, name_of(leader->confidence),
                        name_of(leader->blame), leader->summary));
    }
    add(std::string(ending));
    if (report.failure) add("failure: " + report.failure->text);
    if (leader == nullptr) {
        for (const auto& note : report.notes) add(note);
    } else if (!leader->fixes.empty()) {
        add("fix: " + leader->fixes.front().title);
        // A command that was cut or joined would do something else.
        const auto command = printable_lines(leader->fixes.front().command);
        if (command.size() == 1 && !command[0].empty()) add_whole("  " + command[0]);
    }
    return text;
}

}  // namespace cuwhy::render
