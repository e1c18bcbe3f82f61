#include "render/html/parts.hpp"
#include "render/printable.hpp"
#include "util/text.hpp"

namespace cuwhy::render {
namespace {

constexpr std::size_t kQuotesOnCard = 12;
constexpr int kQuoteColumns = 220;

Html reasoning_chain(const Diagnosis& diagnosis) {
    Html steps;
    for (const auto& step : diagnosis.reasoning) steps += tag("li", html_prose(capitalised(step)));
    return tag_if_any("ol.chain", steps);
}

Html blamed_place(const Diagnosis& diagnosis) {
    if (diagnosis.blame != Blame::program) return {};
    const Html html = program_place(diagnosis.user_frame);
    return diagnosis.asynchronous ? html + tag("p.soft", kAsynchronousWarning) : html;
}

Html confirming_check(const Diagnosis& diagnosis) {
    if (!diagnosis.confirm) return {};
    return copyable(diagnosis.confirm->command) +
           tag("p.soft", html_prose(capitalised(diagnosis.confirm->expect)));
}

Html tried_button(const View& view, const Diagnosis& diagnosis) {
    // What the log states stays the cause, whatever has not helped.
    if (!view.served || view.options.mode != Mode::rivals || diagnosis.confidence >= Confidence::certain)
        return {};
    return tag("button.quiet", "I tried this, and it did not help",
               {{"type", "button"}, {"data-tried", diagnosis.cause}});
}

}  // namespace

Html cause_name(const View& view, CauseId id) {
    const auto cause = id.str();
    return view.served ? tag("a.cause", cause, {{"href", "#about/" + cause}}) : tag("span.cause", cause);
}

Html fix_list(const std::vector<Fix>& fixes) {
    Html items;
    for (const auto& fix : fixes) {
        items += tag("li", tag("p", html_prose(capitalised(fix.title)) + " " + badge(name_of(fix.safety))) +
                               copyable(fix.command) + copyable(fix.code) +
                               tag_if_any("p.soft", html_prose(fix.note)));
    }
    return tag_if_any("ol.fixes", items);
}

Html evidence_list(const LogPane& pane, const Quote* failure, const std::vector<Quote>& evidence) {
    Html items;
    for (const auto& quote : excerpt_of(failure, evidence, kQuotesOnCard)) {
        const auto line = quote.place.line > 0 ? std::to_string(quote.place.line) : "";
        const auto content =
            tag("span.number", line, {{"title", describe(quote.place)}}) +
            tag("span.quote", tag_if_any("code", cut_middle(trim(printable(quote.text)), kQuoteColumns)) +
                                  tag_if_any("span.soft", quote.note));
        items +=
            tag(failure && same_line(*failure, quote) ? "li.failure" : "li", pane.link(quote.place, content));
    }
    return tag_if_any("ul.quotes", items);
}

Html case_card(const View& view, const LogPane& pane, const Case& subject, const Html& extra) {
    const Diagnosis& diagnosis = *subject.leader;
    const bool thin = is_guess(diagnosis, view.options.mode);
    const auto labels = badge(name_of(diagnosis.confidence)) + cause_name(view, diagnosis.cause) +
                        tag("span.soft", describe_blame(diagnosis)) +
                        tag_if_any("span.soft", subject.separate ? "a separate failure" : "");
    const auto head = tag("p.labels", labels) +
                      tag("h2", html_prose(capitalised(diagnosis.summary)), {{"tabindex", "-1"}}) +
                      tag_if_any("p.soft", thin ? "The best guess: the evidence does not settle it." : "");
    return tag("article.card.case",
               head + extra + html_section("Fix", fix_list(diagnosis.fixes) + tried_button(view, diagnosis)) +
                   html_section("Why", reasoning_chain(diagnosis)) +
                   html_section("Evidence", evidence_list(pane, subject.failure, diagnosis.evidence)) +
                   html_section("In your program", blamed_place(diagnosis)) +
                   html_section("Confirm", confirming_check(diagnosis)),
               {{"data-cause", diagnosis.cause}});
}

Html rival_list(const View& view, const LogPane& pane, const Case& subject) {
    Html items;
    for (const auto* rival : subject.rivals) {
        items +=
            tag("details.rival", tag("summary", html_prose(capitalised(rival->summary)) + " " +
                                                    badge(name_of(rival->confidence))) +
                                     tag("p", cause_name(view, rival->cause)) + reasoning_chain(*rival) +
                                     evidence_list(pane, nullptr, rival->evidence) + fix_list(rival->fixes) +
                                     confirming_check(*rival) + tried_button(view, *rival));
    }
    return items;
}

Html program_place(const std::optional<Frame>& frame) {
    return frame ? tag("p", describe(*frame)) + tag_if_any("pre", trim(frame->code)) : Html{};
}

}  // namespace cuwhy::render
