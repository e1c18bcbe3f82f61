#include <array>

#include "render/json_writer.hpp"
#include "render/outline.hpp"
#include "render/report.hpp"
#include "util/host_list.hpp"

namespace cuwhy::render {
namespace {

void quote_members(JsonWriter& out, const Quote& quote) {
    write_place(out, quote.place);
    out.key("text").string(quote.text);
    out.optional("note", quote.note);
}

void numbers_member(JsonWriter& out, std::string_view name, const auto& numbers) {
    out.key(name).array(numbers, [&](std::int64_t number) { out.number(number); });
}

void failure_member(JsonWriter& out, const std::optional<Quote>& failure,
                    const std::vector<int>& ranks = {}) {
    if (!failure) return;
    out.key("failure").object([&] {
        quote_members(out, *failure);
        if (!ranks.empty()) numbers_member(out, "ranks", ranks);
    });
}

void frame_members(JsonWriter& out, const Frame& frame) {
    out.key("file").string(frame.file);
    if (frame.line > 0) out.key("line").number(frame.line);
    out.optional("function", frame.function);
    out.optional("code", frame.code);
}

void user_frame_member(JsonWriter& out, const std::optional<Frame>& frame) {
    if (frame) out.key("user_frame").object([&] { frame_members(out, *frame); });
}

void stack_members(JsonWriter& out, const StackGroup& group) {
    out.key("who").string(group.who);
    out.key("state").string(group.state);
    out.key("odd").boolean(group.odd);
    out.optional("library", group.library);
    numbers_member(out, "ranks", group.ranks);
    numbers_member(out, "pids", group.pids);
    out.key("frames").objects(group.frames, [&](const Frame& frame) { frame_members(out, frame); });
}

void memory_members(JsonWriter& out, const MemoryUse& use) {
    constexpr std::array kMoments{"snapshot", "peak", "out-of-memory"};
    write_place(out, use.place);
    out.key("reserved").number(use.reserved);
    out.key("allocated").number(use.allocated);
    out.key("fragmented").number(use.fragmented);
    out.key("largest_free").number(use.largest_free);
    out.key("moment").string(kMoments.at(static_cast<std::size_t>(use.moment)));
    out.key("held").number(use.held);
    if (use.requested > 0) out.key("requested").number(use.requested);
    out.key("steps").number(use.steps);
    out.key("growth").number(use.growth);
    out.key("holders").objects(use.holders, [&](const MemoryUse::Holder& holder) {
        if (holder.frame) frame_members(out, *holder.frame);
        out.key("bytes").number(holder.bytes);
        out.key("tensors").number(holder.tensors);
        out.key("growth").number(holder.growth);
    });
    numbers_member(out, "history", use.history);
}

void fix_members(JsonWriter& out, const Fix& fix) {
    out.key("title").string(fix.title);
    out.optional("command", fix.command);
    out.optional("code", fix.code);
    out.optional("note", fix.note);
    out.key("safety").string(name_of(fix.safety));
    if (!fix.install.empty()) write_packages(out, "install", fix.install);
}

void diagnosis_members(JsonWriter& out, const Diagnosis& diagnosis) {
    out.key("cause").string(diagnosis.cause);
    out.key("confidence").string(name_of(diagnosis.confidence));
    out.key("blame").string(name_of(diagnosis.blame));
    out.key("action").string(name_of(diagnosis.action));
    out.optional("component", name_of(diagnosis.care.component));
    out.optional("operator_action", name_of(diagnosis.care.operator_action));
    out.key("summary").string(diagnosis.summary);
    if (!diagnosis.hosts.empty()) out.key("hosts").strings(diagnosis.hosts);
    failure_member(out, diagnosis.failure);
    out.key("reasoning").strings(diagnosis.reasoning);
    out.key("evidence").objects(diagnosis.evidence, [&](const Quote& quote) { quote_members(out, quote); });
    user_frame_member(out, diagnosis.user_frame);
    out.key("asynchronous").boolean(diagnosis.asynchronous);
    out.key("fixes").objects(diagnosis.fixes, [&](const Fix& fix) { fix_members(out, fix); });
    if (const auto& confirm = diagnosis.confirm) {
        out.key("confirm").object([&] {
            out.key("command").string(confirm->command);
            out.key("expect").string(confirm->expect);
        });
    }
    out.key("threads").objects(diagnosis.threads, [&](const Link& link) {
        out.key("url").string(link.url);
        out.key("title").string(link.title);
        out.optional("summary", link.summary);
    });
}

void action_members(JsonWriter& out, const Report& report) {
    if (const auto& decision = report.decision) {
        out.key("action").string(name_of(decision->action));
        out.optional("action_reason", decision->why);
        out.optional("action_command", decision->command);
        if (!decision->nodes.empty()) out.key("exclude_nodes").strings(decision->nodes);
    } else if (!report.diagnoses.empty()) {
        out.key("action").string(name_of(report.diagnoses.front().action));
    }
}

void node_members(JsonWriter& out, const NodeGroup& group) {
    out.key("ranges").string(fold_hosts(group.hosts));
    out.key("status").string(group.status);
    out.optional("detail", group.detail);
    out.key("hosts").strings(group.hosts);
}

void job_members(JsonWriter& out, const Report& report) {
    if (!report.nodes.empty())
        out.key("nodes").objects(report.nodes, [&](const NodeGroup& group) { node_members(out, group); });
    out.key("ranks").objects(report.ranks, [&](const RankGroup& group) {
        out.key("ranges").string(rank_ranges(group.ranks));
        out.key("state").string(group.state);
        out.key("first_failure").boolean(group.first_failure);
        numbers_member(out, "ranks", group.ranks);
    });
    out.key("stacks").objects(report.stacks, [&](const StackGroup& group) { stack_members(out, group); });
    out.key("memory").objects(report.memory, [&](const MemoryUse& use) { memory_members(out, use); });
    out.key("outliers").objects(report.outliers, [&](const Outlier& outlier) {
        out.key("host").string(outlier.host);
        out.key("fact").string(outlier.fact);
        out.key("value").string(outlier.value);
        out.key("usual").string(outlier.usual);
    });
    out.key("trials").objects(report.trials, [&](const Trial& trial) {
        out.optional("cause", trial.cause);
        out.key("change").string(trial.change);
        out.key("outcome").string(trial.outcome);
    });
}

}  // namespace

void write_report(JsonWriter& out, const Report& report) {
    out.key("schema").number(1);
    out.key("kind").string("report");
    out.key("verdict").string(name_of(report.verdict));
    action_members(out, report);
    failure_member(out, report.failure, report.odd_ranks);
    user_frame_member(out, report.user_frame);
    out.key("diagnoses").objects(report.diagnoses, [&](const Diagnosis& d) { diagnosis_members(out, d); });
    out.key("ruled_out").objects(report.ruled_out, [&](const RuledOut& entry) {
        out.key("cause").string(entry.cause);
        out.key("because").string(entry.because);
    });
    if (const auto& question = report.question) {
        out.key("question").object([&] {
            out.key("id").string(question->id);
            out.key("text").string(question->text);
            out.optional("command", question->command);
        });
    }
    if (const auto& check = report.next_check) {
        out.key("next_check").object([&] {
            out.key("command").string(check->command);
            out.key("why").string(check->why);
            out.optional("fact", check->fact);
        });
    }
    job_members(out, report);
    out.key("facts").objects(report.facts, [&](const Fact& fact) { write_fact(out, fact); });
    out.key("notes").strings(report.notes);
    out.key("warnings").strings(report.warnings);
}

std::string json(const Report& report) {
    JsonWriter out;
    out.object([&] { write_report(out, report); });
    return out.str();
}

}  // namespace cuwhy::render
