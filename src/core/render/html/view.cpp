#include "render/html/view.hpp"

#include <fmt/core.h>

#include <set>

#include "render/html/parts.hpp"
#include "render/printable.hpp"
#include "util/host_list.hpp"
#include "util/text.hpp"

namespace cuwhy::render {
namespace {

constexpr std::size_t kFactsInTable = 200;
constexpr int kFactColumns = 300;

Html card_of(std::string_view heading, const Html& content) {
    return tag_if_any("div.card", html_section(heading, content));
}

template <typename Items, typename Line>
Html list_of(const Items& items, const Line& line_of) {
    Html rows;
    for (const auto& item : items) rows += tag("li", line_of(item));
    return tag_if_any("ul.plain", rows);
}

Html fact_table(const Facts& facts, const LogPane& pane) {
    Html rows;
    std::set<std::string> seen;
    for (const auto& fact : facts) {
        if (seen.size() == kFactsInTable) break;
        if (!seen.insert(join({fact.name.str(), fact.subject, fact.value}, "\n")).second) continue;
        rows +=
            tag("tr", tag("th", fact.name.str(), {{"scope", "row"}}) +
                          tag("td", pane.link(fact.place, cut_middle(printable(fact.value), kFactColumns)) +
                                        tag_if_any("span.soft", fact.subject) +
                                        tag_if_any("span.soft", fact.reasoning)) +
                          tag("td", Html(name_of(fact.origin)) + (fact.assumed ? ", assumed" : "")));
    }
    return tag_if_any("table.facts", rows);
}

Html fact_field(std::string_view label, std::string_view name, std::string_view example) {
    return tag("label", Html(label) + tag("input", {},
                                          {{"name", name},
                                           {"list", name == "gpu" ? "gpus" : ""},
                                           {"placeholder", example},
                                           {"autocomplete", "off"}}));
}

Html question_card(const View& view) {
    const auto& question = view.answers.report.question;
    if (!question) return {};
    const auto button = [&](std::string_view label, std::string_view answer) {
        return tag("button", label,
                   {{"type", "button"}, {"data-question", question->id}, {"data-answer", answer}});
    };
    const auto buttons = button("Yes", "yes") + button("No", "no") + button("I don't know", "skip");
    return tag("div.card.question", tag("h3", "One question") + tag("p", html_prose(question->text)) +
                                        copyable(question->command) +
                                        (view.served ? tag("p.choices", buttons) : Html{}));
}

// What would settle it. Served, the answer can be typed in.
Html next_step(const View& view) {
    const auto& report = view.answers.report;
    Html check;
    if (report.next_check && (view.served || !next_check_repeats(report))) {
        check =
            tag("p", html_prose(capitalised(report.next_check->why))) + copyable(report.next_check->command);
    }
    const bool is_check = view.options.mode == Mode::independent;
    const bool settled =
        is_check ? !report.nodes.empty()
                 : report.verdict == Verdict::none ||
                       (!report.diagnoses.empty() && report.diagnoses[0].confidence >= Confidence::certain);
    if (!view.served || settled) return card_of("Next check", check);

    Html fields;
    if (!report.facts.has("gpu.name") && !report.facts.has("gpu.capability"))
        fields += fact_field("Which GPU?", "gpu", "RTX 3090 or sm_86");
    if (!report.facts.has("driver.version")) fields += fact_field("Which driver?", "driver", "550.54");
    if (!check.empty() && !is_check) {
        check += tag("label",
                     "What did it print?" +
                         tag("textarea", {}, {{"name", "output"}, {"rows", "2"}, {"spellcheck", "false"}}));
    }
    if (fields.empty() && (check.empty() || is_check)) return card_of("Next check", check);
    return tag("form.card.ask", tag("h3", "Narrow it down") + tag_if_any("div.fields", fields) + check +
                                    tag("button.primary", "Update"));
}

Html other_ways(const View& view) {
    const auto& report = view.answers.report;
    if (!view.served || view.options.mode != Mode::rivals || report.failure || !report.stacks.empty() ||
        !report.memory.empty())
        return {};
    return tag("p", "The whole log, with standard error, may tell more. You can also " +
                        tag("a", "look up a status code or an Xid", {{"href", "#about/"}}) + ", or have " +
                        tag("a", "packages and a project's files judged", {{"href", "#install"}}) + ".");
}

Html verdict_card(const View& view, const LogPane& pane, const Html& ranks) {
    const auto& report = view.answers.report;
    const auto* failure = report.failure ? &*report.failure : nullptr;
    return tag("article.card.case",
               tag("h2", capitalised(verdict_words(report, view.options)), {{"tabindex", "-1"}}) +
                   evidence_list(pane, failure, {}) + program_place(report.user_frame) + ranks +
                   other_ways(view));
}

Html background_cards(const View& view, const LogPane& pane) {
    const auto& answers = view.answers;
    const auto cards =
        card_of("What people advise, checked against your facts", advice_list(answers.remedies)) +
        card_of("Threads", thread_list(answers.threads) + site_links(answers)) +
        tag_if_any("div.card", folded_section("All the facts", fact_table(answers.report.facts, pane)));
    return view.in_a_cell ? folded_section("Threads and facts", cards) : cards;
}

Html context_cards(const View& view, const LogPane& pane) {
    const auto& report = view.answers.report;
    const auto term = [](const Html& name, const std::string& text) { return name + " " + html_prose(text); };
    const auto action = describe(report.decision);
    return card_of("Action", action.empty()
                                 ? Html{}
                                 : tag("p", html_prose(action)) + copyable(report.decision->command)) +
           card_of("Nodes", list_of(report.nodes,
                                    [&](const NodeGroup& group) {
                                        return term(tag("strong", fold_hosts(group.hosts)), describe(group));
                                    })) +
           card_of("Reruns", list_of(report.trials,
                                     [&](const Trial& trial) {
                                         return term(tag("strong", describe(trial)), trial.outcome);
                                     })) +
           card_of("Nodes that differ", list_of(folded(report.outliers),
                                                [&](const Outlier& outlier) {
                                                    return term(tag("strong", outlier.host),
                                                                describe(outlier));
                                                })) +
           card_of("Ruled out", list_of(report.ruled_out,
                                        [&](const RuledOut& entry) {
                                            return term(cause_name(view, entry.cause), entry.because);
                                        })) +
           card_of("Notes", list_of(report.notes, html_prose)) + background_cards(view, pane);
}

}  // namespace

Html html_view(const View& view) {
    const auto& report = view.answers.report;
    const LogPane pane(view);
    const auto cases = cases_of(report, view.options.mode);
    const auto ranks = html_section("Ranks", rank_grid(report.ranks)) +
                       html_section("Stacks", stack_list(report.stacks)) +
                       html_section("Memory", memory_charts(report.memory));
    Html cards = tag_if_any("div.card.warning", list_of(report.warnings, html_prose));
    const bool unexplained = cases.empty() || cases.front().separate;
    if (unexplained) cards += verdict_card(view, pane, ranks) + next_step(view);
    for (const auto& subject : cases) {
        const bool first = !unexplained && &subject == &cases.front();
        // With thin evidence, the question is worth more than the guess.
        const bool asks_first = first && view.served && subject.leader->confidence == Confidence::possible;
        cards += case_card(
            view, pane, subject,
            (first ? ranks + question_card(view) : Html{}) + (asks_first ? next_step(view) : Html{}));
        if (first && !asks_first) cards += next_step(view);
        cards += card_of("Other candidates", rival_list(view, pane, subject));
    }
    return tag("div.view", tag("div.findings", cards + context_cards(view, pane)) + pane.html());
}

}  // namespace cuwhy::render
