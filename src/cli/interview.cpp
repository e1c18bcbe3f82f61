#include "cli/interview.hpp"

#include <cstdio>

#include "host/host.hpp"
#include "render/screen.hpp"
#include "util/text.hpp"

namespace cuwhy::cli {
namespace {

constexpr int kMostQuestions = 3;

// yes, no or skip; empty to stop.
std::string_view put(const Question& question) {
    render::Screen screen(style_of(Stream::out));
    screen.paragraph("question", question.text, render::Tone::warning);
    screen.verbatim(question.command);
    print("\n" + screen.str());
    while (true) {
        print("[y]es, [n]o, [d]on't know, or Enter to stop: ");
        const auto reply = read_reply();
        if (reply == "y" || reply == "yes") return "yes";
        if (reply == "n" || reply == "no") return "no";
        if (reply == "d" || reply == "?" || reply == "don't know") return "skip";
        if (reply.empty() || reply == "q") return {};
    }
}

}  // namespace

bool can_interview() {
    // Some CI systems give their jobs a terminal with no one at it.
    return !host::real().variable("CI") && host::is_terminal(Stream::out) && host::hears_the_keyboard();
}

std::string read_reply() {
    constexpr std::size_t kLongestReply = 16;
    std::string reply;
    for (int c = std::getchar(); c != EOF && c != '\n'; c = std::getchar()) {
        if (reply.size() < kLongestReply) reply += static_cast<char>(c);
    }
    return lower(trim(reply));
}

bool user_agrees(const std::string& question) {
    print(question + " [y/N] ", kExitDone, Stream::err);
    const auto answer = read_reply();
    if (!host::real().standard_input().terminal) print("\n", kExitDone, Stream::err);
    return answer == "y" || answer == "yes";
}

int interview(Report report, app::Consultation& consultation, const OutputOptions& output) {
    if (const int status = print(format_report(report, output, {.asks_itself = true})); status != kExitDone)
        return status;
    bool answered = false;
    for (int asked = 0; asked < kMostQuestions && report.question; ++asked) {
        const auto answer = put(*report.question);
        if (answer.empty() || !consultation.answer(report.question->id + "=" + std::string(answer))) break;
        answered = answered || answer != "skip";
        report = consultation.report();
    }
    return answered ? print("\n" + format_report(report, output, {.asks_itself = true})) : kExitDone;
}

}  // namespace cuwhy::cli
