#include "render/repairs.hpp"

#include <algorithm>
#include <array>

#include "render/json_writer.hpp"
#include "render/report.hpp"
#include "render/screen.hpp"
#include "util/text.hpp"

namespace cuwhy::render {
namespace {

using State = RepairStep::State;

void write_diff(Screen& screen, std::string_view diff) {
    for (const auto line : words(diff, "\n")) {
        const bool heading = line.starts_with("+++ ") || line.starts_with("--- ") || line.starts_with("@@");
        const auto tone = heading                 ? Tone::margin
                          : line.starts_with('+') ? Tone::good
                          : line.starts_with('-') ? Tone::error
                                                  : Tone::plain;
        screen.line(line, tone);
    }
}

}  // namespace

std::string plan_text(const FixReport& report, const Options& options) {
    const bool has_rest = report.rest.verdict != Verdict::none;
    Screen screen(options.style);
    for (const auto& warning : has_rest ? std::vector<std::string>{} : report.rest.warnings)
        screen.paragraph("warning", warning, Tone::warning);
    for (std::size_t i = 0; i < report.steps.size(); ++i) {
        const auto& step = report.steps[i];
        screen.paragraph("fix[" + step.cause.str() + "]", step.title);
        write_diff(screen, step.diff);
        if (i + 1 == report.steps.size() || report.steps[i + 1].note != step.note)
            screen.paragraph("note", step.note);
        screen.blank_line();
    }
    for (const auto& note : report.notes) screen.line("note:", Tone::strong, " " + note);
    if (report.steps.empty() && report.problems.empty()) {
        screen.paragraph(has_rest ? "nothing to do automatically" : "nothing to do",
                         has_rest ? "the fixes above are for you to review and make"
                                  : "no fault that cuwhy repairs was found");
    }
    return (has_rest ? text(report.rest, options) + "\n" : "") + screen.str();
}

std::string outcome_text(const FixReport& report, const Style& style) {
    Screen screen(style);
    for (const auto& step : report.steps) {
        if (step.state == State::failed) {
            screen.line("failed:", Tone::error, " " + step.outcome);
            continue;
        }
        screen.line(step.state == State::made ? "done:" : "already done:", Tone::good, " " + step.title);
        screen.item("checked again",
                    step.cause.str() + (step.cause_gone ? " is gone: " : " remains: ") + step.outcome);
    }
    if (std::any_of(report.steps.begin(), report.steps.end(),
                    [](const RepairStep& step) { return step.state == State::made; })) {
        screen.paragraph("", std::string(report.from_log ? "Rerun the job to confirm it. " : "") +
                                 "`cuwhy undo` takes this back.");
    }
    return screen.str();
}

std::string json(const FixReport& report) {
    constexpr std::array kStates{"planned", "made", "already-made", "failed"};
    JsonWriter out;
    out.object([&] {
        out.key("schema").number(1);
        out.key("kind").string("fix");
        out.key("changes").objects(report.steps, [&](const RepairStep& step) {
            out.key("cause").string(step.cause);
            out.key("title").string(step.title);
            out.key("path").string(step.path);
            out.key("diff").string(step.diff);
            out.key("note").string(step.note);
            out.key("state").string(kStates.at(static_cast<std::size_t>(step.state)));
            out.optional("outcome", step.outcome);
            if (step.state != State::planned) out.key("cause_gone").boolean(step.cause_gone);
        });
        out.key("notes").strings(report.notes);
        out.key("problems").strings(report.problems);
        out.key("report").object([&] { write_report(out, report.rest); });
    });
    return out.str();
}

}  // namespace cuwhy::render
