#include "read/kubernetes/block.hpp"

#include <algorithm>

#include "formats/documents.hpp"
#include "formats/limits.hpp"
#include "kube/api.hpp"
#include "kube/described.hpp"
#include "kube/event_rows.hpp"
#include "util/pattern.hpp"
#include "util/text.hpp"

namespace cuwhy::read {
namespace {

using kube::indent_of;

bool is_blank_line(std::string_view line) {
    return trim(line).empty();
}

std::string blanked(std::string_view text) {
    std::string feeds(std::ranges::count(text, '\n'), '\n');
    return feeds;
}

std::vector<std::pair<std::string, std::string>> variables_in(std::string_view damaged) {
    static const Pattern variable(R"re(name"?: *"?(\w+)"?,?\s*"?value"?: *"?([^"\n]*))re");
    std::vector<std::pair<std::string, std::string>> variables;
    for (const auto& match : variable.search_all(damaged)) variables.emplace_back(match[1], match[2]);
    return variables;
}

// Of a table that was cut from its object, the scheduler's event tells which pod it is about.
void name_subjects(std::vector<kube::Event>& events, const kube::Object* object, const Place& start) {
    static const Pattern assigned(R"(^Successfully assigned (?:([^\s/]+)/)?(\S+) to )");
    std::string name;
    std::string space;
    for (const auto& event : events) {
        if (const auto match = assigned.search(event.told.message))
            std::tie(space, name) = std::pair((*match)[1], (*match)[2]);
    }
    for (auto& event : events) {
        if (!event.about.name.empty()) continue;
        event.about = object != nullptr
                          ? kube::Reference{object->kind, object->name}
                          : kube::Reference{event.about.kind, name,
                                            name.empty() ? "line " + std::to_string(start.line) : ""};
        event.space = object != nullptr ? object->space : space;
    }
}

}  // namespace

Block::Block(Form form, std::string_view line, Place start)
    : form_(form),
      start_(std::move(start)),
      indent_(indent_of(line)),
      text_(std::string(line) + "\n"),
      lines_(1) {}

std::optional<Block> Block::starting_with(std::string_view line, const Place& place) {
    static const Pattern name(R"(^Name:\s+[\w.:-]+$)");
    static const Pattern yaml(R"(^(?:apiVersion|kind): ["']?[\w./-]+["']?$)");
    const auto text = trim(line);
    if (text.starts_with("Name:") && name.found_in(text)) return Block(Form::described, line, place);
    if ((text.starts_with("apiVersion: ") || text.starts_with("kind: ")) && yaml.found_in(text))
        return Block(Form::yaml, line, place);
    if (text == "{" || formats::is_api_json(text)) {
        Block block(Form::json, line, place);
        block.is_closed_ = text != "{";
        return block;
    }
    auto event = kube::event_in_row(line, place);
    if (!event) return std::nullopt;
    Block block(Form::events, line, place);
    block.start_of_events_ = 0;
    block.events_.push_back(std::move(*event));
    return block;
}

bool Block::take(std::string_view line) {
    if (is_closed_ || text_.size() > formats::kMaxPageSize) return false;
    const bool continues = start_of_events_           ? continues_events(line)
                           : form_ == Form::described ? continues_description(line)
                           : form_ == Form::json      ? continues_json(line)
                                                      : continues_yaml(line);
    if (!continues) return false;
    text_.append(line).append("\n");
    ++lines_;
    follows_a_blank_ = is_blank_line(line);
    return true;
}

// kubectl pads its keys with two spaces or more, which a person's "Note: ..." is not.
bool Block::continues_description(std::string_view line) {
    static const Pattern field(R"(^[A-Z][A-Za-z /-]{0,40}:(?:\s\s|\t|$))");
    static const Pattern longest_field(
        R"(^(?:Service Account|Runtime Class Name|Priority Class Name|Desired [\w -]+|[\w -]*Nodes[\w -]*): )");
    static const Pattern of_free_text("^(?:Command|Args|Environment|Annotations|Message):");
    static const Pattern of_a_log(R"(^[\w ]*\b(?:logs?|output|errors?|traceback):$)", Pattern::Case::any);
    static const Pattern elision(R"(^[<\[(]?\.{3,}[>\])]?$)");
    const auto text = trim(line);
    if (lines_ == 1)
        return indent_of(line) == indent_ && (text.starts_with("Namespace:") || text.starts_with("Roles:"));
    if (message_.holds(line) || text.empty() || elision.found_in(text)) return true;
    if (indent_of(line) <= free_text_indent_) free_text_indent_.reset();
    if (!free_text_indent_ && of_free_text.found_in(text)) free_text_indent_ = indent_of(line);
    if (indent_of(line) != indent_)
        return indent_of(line) > indent_ && (!follows_a_blank_ || free_text_indent_ || field.found_in(text));
    if (of_a_log.found_in(text)) return false;
    if (text.starts_with("Events:")) {
        start_of_events_ = text_.size();
        is_closed_ = text.ends_with("<none>");
        return true;
    }
    return !text.starts_with("Name:") && (field.found_in(text) || longest_field.found_in(text)) &&
           !(follows_a_blank_ && text.ends_with(':') &&
             !contains(" Containers: Conditions: Volumes: ", text));
}

bool Block::continues_events(std::string_view line) {
    constexpr std::ptrdiff_t kLinesOfAMessage = 6;
    if (kube::is_events_heading(line)) return events_.empty();
    Place place = start_;
    place.line += lines_;
    if (auto event = kube::event_in_row(line, place)) {
        events_.push_back(std::move(*event));
        return true;
    }
    // The runtime's errors have several lines, and a terminal wraps long ones.
    const auto text = trim(line);
    if (events_.empty() || text.empty() || contains("$#`", text.substr(0, 1)) || text.starts_with("Name:"))
        return false;
    auto& [reason, message, where] = events_.back().told;
    const bool runs_on = reason == "Failed" || reason == "FailedCreatePodSandBox" || reason == "Unhealthy";
    if (runs_on ? std::ranges::count(message, '\n') >= kLinesOfAMessage : indent_of(line) <= indent_ + 2)
        return false;
    message.append(runs_on ? "\n" : " ").append(text);
    return true;
}

bool Block::continues_json(std::string_view line) {
    const auto text = trim(line);
    static const Pattern first_key(R"re(^"(?:apiVersion|kind|items|metadata|spec|status)")re");
    if (lines_ == 1) return first_key.found_in(text);
    is_closed_ = indent_of(line) <= indent_ && text.starts_with('}');
    return is_closed_ || text.empty() || indent_of(line) > indent_ || text.starts_with('"');
}

bool Block::continues_yaml(std::string_view line) const {
    static const Pattern part(
        R"(^(?:- |#|(?:items|kind|metadata|spec|status|involvedObject|regarding|handler|data|message|note|reason|type|source)"
        R"(|count|action|series|related|(?:first|last|deprecated)\w+|eventTime|reporting\w+):))");
    if (is_blank_line(line) || indent_of(line) > indent_) return true;
    const auto text = trim(line);
    if (indent_of(line) < indent_ || (follows_a_blank_ && contains("-#", text.substr(0, 1)))) return false;
    return part.found_in(text) ||
           (text.starts_with("apiVersion:") && !trim(text_).starts_with("apiVersion:"));
}

Block::Contents Block::read_description() const {
    const auto described = std::string_view(text_).substr(0, start_of_events_.value_or(text_.size()));
    Contents contents{kube::read_described(described, start_)};
    auto& objects = contents.objects;
    const kube::Object* object = !objects.pods.empty() ? &objects.pods.front()
                                 : !objects.workloads.empty()
                                     ? static_cast<kube::Object*>(&objects.workloads.front())
                                 : !objects.nodes.empty() ? &objects.nodes.front()
                                                          : nullptr;
    // The rest may tell of a fault in words that only the usual reading knows.
    const bool is_understood = form_ == Form::events || !objects.pods.empty() ||
                               (!objects.workloads.empty() && !objects.workloads.front().templates.empty());
    if (form_ == Form::described && object == nullptr && events_.empty()) return {.rest = text_};
    objects.events = events_;
    name_subjects(objects.events, object, start_);
    const auto lines = split(text_, '\n');
    std::vector<std::string> rest(lines.size());
    if (!is_understood) rest.assign(lines.begin(), lines.end());
    // Of a description that was shortened, the table of events is still whole.
    if (!is_understood && object == nullptr)
        std::fill(rest.begin() + std::ranges::count(described, '\n'), rest.end(), "");
    for (const auto& event : objects.events) {
        if (const auto index = event.told.place.line - start_.line; event.about.kind == "Node")
            rest[index] = lines[index];
    }
    // What follows the last row may be its message, or the start of a log.
    if (!events_.empty() && (!events_.back().is_warning || events_.back().told.reason == "Unhealthy")) {
        for (auto index = events_.back().told.place.line - start_.line + 1; index < lines.size(); ++index)
            rest[index] = lines[index];
    }
    contents.rest = join(rest, "\n");
    return contents;
}

Block::Contents Block::read_documents() const {
    const auto tree =
        form_ == Form::json ? formats::read_json(text_, start_.line) : formats::read_yaml(text_, start_.line);
    if (!tree) {
        const bool was_asked_for = contains(text_, "resourceVersion") || contains(text_, "containerStatuses");
        if (!was_asked_for) return {.rest = text_};
        return {.objects = {.loose_variables = variables_in(text_)},
                .rest = text_,
                .problem = "the Kubernetes objects from line " + std::to_string(start_.line) +
                           " were read only as text: " + tree.error().message};
    }
    Contents contents{kube::objects_in(tree->root(), start_)};
    const auto& objects = contents.objects;
    const auto is_at_work = [](const kube::Workload& one) {
        return one.is_applied && !one.templates.empty();
    };
    const bool is_understood = !objects.pods.empty() || !objects.events.empty() ||
                               std::ranges::any_of(objects.workloads, is_at_work);
    contents.rest = is_understood ? blanked(text_) : text_;
    return contents;
}

Block::Contents Block::read() const {
    if (lines_ == 1 && !is_closed_ && form_ != Form::events) return {.rest = text_};
    return form_ == Form::json || form_ == Form::yaml ? read_documents() : read_description();
}

bool may_be_kubectls(std::string_view head) {
    const auto holds = [&](std::string_view mark) { return contains(head, mark); };
    return std::ranges::any_of(
        std::initializer_list<std::string_view>{"[pod/", "apiVersion", "Namespace:", "Roles:", "Normal  ",
                                                "Warning  ", "Warning\u00a0", "Warning \u00a0",
                                                "START logs for"},
        holds);
}

}  // namespace cuwhy::read
