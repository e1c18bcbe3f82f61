#include "render/redact.hpp"

#include "render/addresses.hpp"
#include "render/printable.hpp"
#include "render/private_names.hpp"
#include "render/secrets.hpp"
#include "util/text.hpp"

namespace cuwhy::render {
namespace {

template <typename Visit>
void visit_place(Place& place, const Visit& visit) {
    visit(place.source, place.member, place.host, place.pod, place.container);
}

template <typename Visit>
void visit_quote(Quote& quote, const Visit& visit) {
    visit_place(quote.place, visit);
    visit(quote.text, quote.note);
}

template <typename Change>
void each_command(Report& report, const Change& change) {
    for (auto& diagnosis : report.diagnoses) {
        for (auto& fix : diagnosis.fixes) change(fix.command);
        if (diagnosis.confirm) change(diagnosis.confirm->command);
    }
    if (report.question) change(report.question->command);
    if (report.next_check) {
        change(report.next_check->command);
        change(report.next_check->why);
    }
}

// These paths can name more than a home folder, and a command with a part blanked out cannot be pasted.
void forget_paths(Report& report) {
    const auto is_kept = [](const Fact& fact) {
        return !fact.name.is_any({"python.executable", "model.name"}) || fact.origin >= Origin::measured;
    };
    for (const Fact& path : report.facts) {
        if (is_kept(path) || path.name != "python.executable") continue;
        each_command(report, [&](std::string& command) {
            for (const auto& spelt : {"& '" + path.value + "'", "'" + path.value + "'", path.value})
                command = replace_all(command, spelt, "python");
        });
    }
    report.facts = report.facts.where(is_kept);
}

// Every string of a report that can hold the user's text.
template <typename Change>
void each_string(Report& report, const Change& change) {
    const auto visit = [&](auto&... strings) { (change(strings), ...); };
    const auto visit_frame = [&](std::optional<Frame>& frame) {
        if (!frame) return;
        visit(frame->file, frame->code);
        visit_place(frame->place, visit);
    };
    if (report.failure) visit_quote(*report.failure, visit);
    visit_frame(report.user_frame);
    for (auto& diagnosis : report.diagnoses) {
        visit(diagnosis.summary);
        for (auto& host : diagnosis.hosts) visit(host);
        for (auto& step : diagnosis.reasoning) visit(step);
        for (auto& quote : diagnosis.evidence) visit_quote(quote, visit);
        for (auto& fix : diagnosis.fixes) visit(fix.title, fix.command, fix.code, fix.note);
        if (diagnosis.confirm) visit(diagnosis.confirm->command, diagnosis.confirm->expect);
        if (diagnosis.failure) visit_quote(*diagnosis.failure, visit);
        visit_frame(diagnosis.user_frame);
        diagnosis.setup.reset();
    }
    for (auto& entry : report.ruled_out) visit(entry.because);
    if (report.question) visit(report.question->command);
    if (report.next_check) visit(report.next_check->command, report.next_check->why);
    for (auto& note : report.notes) visit(note);
    for (auto& warning : report.warnings) visit(warning);
    for (auto& group : report.ranks) visit(group.state);
    for (auto& group : report.stacks) {
        visit(group.state, group.library);
        visit_frame(group.user_frame);
        for (auto& frame : group.frames) visit(frame.file, frame.code);
    }
    for (auto& use : report.memory) {
        visit_place(use.place, visit);
        for (auto& holder : use.holders) visit_frame(holder.frame);
    }
    for (auto& outlier : report.outliers) visit(outlier.host, outlier.value, outlier.usual);
    for (auto& group : report.nodes) {
        visit(group.detail);
        for (auto& host : group.hosts) visit(host);
    }
    if (report.decision) {
        for (auto& host : report.decision->nodes) visit(host);
        visit(report.decision->why, report.decision->command);
    }
    for (auto& trial : report.trials) visit(trial.change, trial.outcome);

    std::vector<Fact> facts(report.facts.begin(), report.facts.end());
    for (auto& fact : facts) {
        // The name tells a version from an address, and a token from a setting.
        std::string setting = fact.name.str() + "=" + fact.value;
        visit(setting, fact.subject, fact.text, fact.reasoning);
        fact.value = setting.substr(setting.find('=') + 1);
        visit_place(fact.place, visit);
    }
    report.facts = Facts(std::move(facts));
}

void learn_hosts(const Report& report, PrivateNames& names) {
    if (report.failure) names.add_host(report.failure->place.host);
    for (const auto& diagnosis : report.diagnoses) {
        if (diagnosis.failure) names.add_host(diagnosis.failure->place.host);
        for (const auto& quote : diagnosis.evidence) names.add_host(quote.place.host);
    }
    for (const auto& outlier : report.outliers) names.add_host(outlier.host);
    for (const auto& group : report.nodes) {
        for (const auto& host : group.hosts) names.add_host(host);
    }
    if (report.decision) {
        for (const auto& host : report.decision->nodes) names.add_host(host);
    }
    for (const auto& fact : report.facts) {
        names.add_host(fact.place.host);
    }
    for (const auto& host : report.allotted_hosts) names.add_possible_host(host);
}

}  // namespace

Report redacted(Report report, const Options& options, const std::vector<OtherText>& others) {
    forget_paths(report);
    PrivateNames names;
    learn_hosts(report, names);
    for (const auto& user : options.private_users) names.add_user(user);
    for (const auto& host : options.private_hosts) names.add_host(host);
    const auto learn = [&](std::string& text) {
        // A colour code inside a name would hide it from the patterns, though not from the reader.
        text = join(printable_lines(text), "\n");
        names.learn_from(text);
    };
    each_string(report, learn);
    for (const auto& other : others) learn(*other.text);

    const auto hide = [&](std::string& text) { text = names.hide(without_addresses(without_secrets(text))); };
    each_string(report, hide);
    for (const auto& other : others) {
        if (other.is_shown) hide(*other.text);
    }
    return report;
}

}  // namespace cuwhy::render
