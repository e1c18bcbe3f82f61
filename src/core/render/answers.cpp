#include "render/answers.hpp"

#include <fmt/core.h>

#include "render/markdown_text.hpp"
#include "render/outline.hpp"
#include "render/redact.hpp"
#include "render/screen.hpp"
#include "util/text.hpp"

namespace cuwhy::render {
namespace {

std::string so_many(std::int64_t count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string age_in_words(std::int64_t days) {
    if (days >= 730) return so_many(days / 365, "year");
    return days >= 60 ? so_many(days / 30, "month") : so_many(days, "day");
}

Tone tone_of_fit(Fit fit) {
    if (fit == Fit::fits) return Tone::good;
    return fit == Fit::ruled_out ? Tone::error : fit == Fit::unsupported ? Tone::margin : Tone::warning;
}

std::string marks_of(const std::vector<JudgedRemedy>& remedies) {
    std::vector<std::string> marks;
    marks.reserve(remedies.size());
    for (const auto& remedy : remedies)
        marks.push_back(fmt::format("{} [{}]", remedy.title, name_of(remedy.fit)));
    return join(marks, "; ");
}

std::string headline_of_answers(const Report& report) {
    if (report.diagnoses.empty()) return verdict_words(report, {});
    const auto& leader = report.diagnoses.front();
    std::vector<std::string> candidates;
    for (const auto& diagnosis : report.diagnoses) {
        if (!diagnosis.failure) candidates.push_back(diagnosis.cause.str());
    }
    if (leader.confidence == Confidence::possible && candidates.size() > 1)
        return "the evidence does not settle the cause; it can be " + join(candidates, ", ");
    return fmt::format("{} ({}): {}", leader.cause, name_of(leader.confidence), leader.summary);
}

void write_discussion(Screen& screen, std::size_t number, const Discussion& thread) {
    constexpr int kIndent = 5;
    const auto detail = [&](std::string_view label, std::string_view text, int indent) {
        if (!text.empty()) screen.paragraph(label, text, Tone::margin, indent);
    };
    screen.hanging(fmt::format("{:>3}. ", number), thread.title, Tone::strong);
    screen.verbatim(thread.url, kIndent);
    detail("", describe(thread), kIndent);
    if (!thread.licence.empty()) detail("asked by", thread.author + " " + thread.author_url, kIndent);
    detail("", thread.summary, kIndent);
    detail("advice", marks_of(thread.remedies), kIndent);
    for (const auto& copy : thread.duplicates) detail("also at", copy, kIndent);
    for (const auto& reply : thread.replies) {
        screen.hanging("     - ", describe(reply) + ": " + reply.text);
        detail("advice", marks_of(reply.remedies), kIndent + 2);
        detail("", reply.licence.empty() ? reply.url : reply.url + " by " + reply.author_url, kIndent + 2);
    }
    screen.blank_line();
}

}  // namespace

std::string describe(const Discussion& thread) {
    std::vector<std::string> parts;
    if (thread.source != "index") {
        parts.push_back(thread.source);
        if (!thread.state.empty()) parts.push_back(thread.state);
        if (thread.age_days) parts.push_back(age_in_words(*thread.age_days) + " old");
        parts.push_back(so_many(thread.comments, thread.licence.empty() ? "comment" : "answer"));
        if (thread.maintainer_comments)
            parts.back() += fmt::format(", {} by maintainers", *thread.maintainer_comments);
        if (!thread.licence.empty()) parts.push_back(thread.licence);
    }
    if (!thread.cause.empty()) parts.push_back("about " + thread.cause);
    if (!thread.concerns.empty()) parts.push_back(join(thread.concerns, ", "));
    return join(parts, "; ");
}

std::string describe(const Reply& reply) {
    return fmt::format("{}{}, {:+}{}{}{}", reply.author.empty() ? "a deleted user" : reply.author,
                       reply.by_maintainer ? " (maintainer)" : "", reply.score,
                       reply.accepted ? ", accepted" : "", reply.licence.empty() ? "" : ", ", reply.licence);
}

std::string answers_text(const Answers& answers, const Style& style) {
    Screen screen(style);
    screen.paragraph(answers.report.diagnoses.empty() ? "" : "diagnosis",
                     headline_of_answers(answers.report));
    screen.blank_line();
    if (!answers.remedies.empty()) screen.paragraph("what people advise, checked against your facts", "");
    for (const auto& remedy : answers.remedies) {
        screen.hanging(fmt::format("  {:<15}", name_of(remedy.fit)), remedy.title + ": " + remedy.because,
                       tone_of_fit(remedy.fit));
    }
    screen.blank_line();
    if (!answers.threads.empty()) screen.paragraph("threads", "");
    for (std::size_t i = 0; i < answers.threads.size(); ++i)
        write_discussion(screen, i + 1, answers.threads[i]);

    bool asked = false;
    if (!answers.query.empty()) screen.paragraph("query", answers.query);
    for (const auto& site : answers.sites) {
        asked |= !site.status.empty();
        const auto outcome = site.status + (site.notes.empty() ? "" : ": " + join(site.notes, "; "));
        screen.item(site.name, site.status.empty() ? site.search_url : outcome);
        if (site.status == "failed") screen.verbatim(site.search_url, 4);
    }
    if (!answers.sites.empty() && !asked)
        screen.paragraph("more", "--online searches these sites, and sends them only the query");
    for (const auto& warning : answers.report.warnings) screen.paragraph("warning", warning, Tone::warning);
    return screen.str();
}

std::string answers_markdown(const Answers& answers) {
    const auto prose = [](const std::string& text) { return text.empty() ? "" : " " + markdown_prose(text); };
    const auto by = [](const auto& post) {
        return post.author_url.empty() ? "" : " By " + markdown_link(post.author, post.author_url) + ".";
    };
    std::string out = "### " + markdown_prose(headline_of_answers(redacted(answers.report))) + "\n\n";
    // Without the reasons, which can quote the user's paths.
    for (const auto& remedy : answers.remedies)
        out += fmt::format("- **{}:**{}\n", name_of(remedy.fit), prose(remedy.title));
    if (!answers.threads.empty()) out += "\n**Threads:**\n\n";
    for (const auto& thread : answers.threads) {
        out += fmt::format("- {} ({}){}{}\n", markdown_link(thread.title, thread.url),
                           markdown_prose(describe(thread)), prose(thread.summary), by(thread));
        for (const auto& reply : thread.replies) {
            out += fmt::format("  - {}:{}{}{}\n", markdown_link(describe(reply), reply.url),
                               prose(reply.text), prose(marks_of(reply.remedies)), by(reply));
        }
    }
    if (!answers.query.empty()) out += "\n**Query:** " + markdown_code(answers.query) + "\n\n";
    for (const auto& site : answers.sites)
        out += "- " + markdown_link(site.name, site.search_url) + prose(join(site.notes, "; ")) + "\n";
    return out;
}

}  // namespace cuwhy::render
