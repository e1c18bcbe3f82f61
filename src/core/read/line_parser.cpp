#include "read/line_parser.hpp"

#include <algorithm>

#include "names/cues.hpp"
#include "read/quoting.hpp"
#include "read/saved/escapes.hpp"
#include "read/speech/wording.hpp"
#include "read/speech/words.hpp"
#include "read/statuses.hpp"
#include "util/text.hpp"

namespace cuwhy::read {
namespace {

using knowledge::Medium;
using knowledge::Role;

using Cues = std::vector<const knowledge::CueRule*>;

bool says(const Cues& cues, CueId name) {
    return std::any_of(cues.begin(), cues.end(), [&](const auto* cue) { return cue->name == name; });
}

std::optional<LastError::Kind> minor_kind(const Cues& cues, bool is_exception) {
    using enum LastError::Kind;
    if (is_exception) return says(cues, "wrapper-exception") ? std::optional(passed_on) : std::nullopt;
    if (says(cues, "fatal-error")) return fatal;
    if (says(cues, "crash")) return crash;
    return says(cues, "error-line") ? std::optional(complaint) : std::nullopt;
}

std::optional<Symptom::Form> preamble_in(const Cues& cues) {
    if (says(cues, "caught-traceback")) return Symptom::Form::warned;
    return says(cues, "stray-traceback") ? std::optional(Symptom::Form::mentioned) : std::nullopt;
}

// Also behind a launcher's prefix.
bool is_indented(std::string_view text, std::string_view raw) {
    const auto before = raw.substr(0, raw.find(text));
    return before.ends_with("  ") || before.ends_with('\t');
}

// A status's text says more than its number, whose meaning depends on the release.
void add_numbered_statuses(const std::vector<Extracted>& facts, const std::optional<Version>& cuda,
                           std::vector<SignatureHit>& hits) {
    if (std::any_of(hits.begin(), hits.end(),
                    [](const auto& hit) { return !hit.signature->statuses.empty(); }))
        return;
    for (const auto& fact : facts) {
        if (!fact.name.starts_with(kStatusNumber)) continue;
        const auto* signature =
            signature_of_number(fact.name.view().substr(kStatusNumber.text.size()), fact.value, cuda);
        if (signature != nullptr) hits.push_back({signature, 0});
    }
}

// A library that only warns about a status knows better than the status alone, and any reading is
// better than a catch-all.
void keep_best_readings(std::vector<SignatureHit>& hits) {
    const auto only_warns = [](const auto& hit) {
        return (hit.signature->role == Role::warning || hit.signature->role == Role::hint) &&
               hit.signature->statuses.empty();
    };
    const auto is_blank = [](const auto& hit) { return hit.signature->causes.empty(); };
    if (!std::all_of(hits.begin(), hits.end(), is_blank)) std::erase_if(hits, is_blank);
    if (!std::all_of(hits.begin(), hits.end(), is_loose)) std::erase_if(hits, is_loose);
    if (std::none_of(hits.begin(), hits.end(), only_warns)) return;
    std::erase_if(hits, [](const auto& hit) { return !hit.signature->statuses.empty(); });
}

// A row of `pip list` says what is installed, not what the person uses.
bool lists_a_package(const std::vector<Extracted>& facts, std::string_view text) {
    return std::any_of(facts.begin(), facts.end(), [&](const Extracted& fact) {
        return fact.name.starts_with("package.") && !opens_with_words(text);
    });
}

// The lines that cuwhy's suggested checks print: `cuwhy-fact: NAME=VALUE; NAME=VALUE`.
// An event cannot be stated, since its readers rely on the extractors' patterns for its fields.
void add_stated_facts(std::string_view text, std::vector<Extracted>& facts) {
    constexpr std::string_view kMark = "cuwhy-fact: ";
    if (!text.starts_with(kMark)) return;
    for (const auto pair : split(text.substr(kMark.size()), ';')) {
        const auto equals = pair.find('=');
        const auto name = trim(pair.substr(0, equals));
        if (equals != std::string_view::npos && is_fact_name(name) && !name.starts_with(kEventPrefix.text))
            facts.push_back({FactName::read(name), std::string(pair.substr(equals + 1))});
    }
}

// A title that the asker's post repeats or details is no failure of its own.
void drop_title(std::uint64_t end_of_title, std::vector<Symptom>& symptoms) {
    const auto is_told_below = [&](const Symptom& symptom) {
        const auto* signature = knowledge::find_signature(symptom.signature);
        return symptom.place.post == 0 && symptom.place.line > end_of_title && signature != nullptr &&
               !signature->in_prose;
    };
    if (std::any_of(symptoms.begin(), symptoms.end(), is_told_below))
        std::erase_if(symptoms, [&](const Symptom& symptom) { return symptom.place.line < end_of_title; });
}

}  // namespace

LineParser::LineParser(Place document, bool is_source)
    : job_(document), place_(std::move(document)), is_source_(is_source) {}

void LineParser::gap() {
    lines_since_gap_ = 0;
    messages_.end();
    job_.gap();
}

bool LineParser::wants_more() const {
    // Or a log of nothing but errors would be parsed whole.
    constexpr std::uint64_t kLongestStretch = 2000;
    if (dumps_.is_open()) return true;
    if (lines_since_gap_ >= kLongestStretch) return false;
    return tracebacks_.is_open() || gpu_table_.is_open() || smi_fields_.is_open() ||
           messages_.is_open_exception();
}

void LineParser::skim(std::uint64_t number, std::string_view text) {
    rules_.load(text);
    if (is_source_ || !rules_.has_cue("progress")) return;
    place_.line = number;
    job_.attribute(text, place_);
    note_progress();
}

void LineParser::note_progress() {
    collector_.note_progress();
    dumps_.note_progress();
    narration_.note_progress();
    last_error_.note_progress();
    job_.note_progress(place_);
}

void LineParser::line(std::uint64_t number, std::string_view text) {
    ++lines_since_gap_;
    place_.line = number;
    const std::string_view mended = mend_pasted(text, mended_);
    const Unwrapped line = job_.attribute(mended, place_);
    if (is_source_) {
        rules_.load(line.message);
        if (!line.message.starts_with('#')) add_cues(Medium::any, line.message);
        return;
    }
    const bool is_own = posts_.read(line.message, text, place_, line.logged());
    if (place_.post != posts_.current()) post_starts_[number] = place_.post = posts_.current();
    if (!is_own) return messages_.end();
    dumps_.read(line.body, place_);
    const auto kind = tracebacks_.read(line.body, is_indented(line.body, mended), place_);
    if (kind == TracebackReader::Line::chain) messages_.note_chain();
    if (line.message.empty()) {
        narration_.note_blank_line();
        return messages_.add_blank_line();
    }
    if (kind >= TracebackReader::Line::quoted_source) return messages_.end();
    if (kind == TracebackReader::Line::frame) posts_.note_body();

    std::vector<Fact> table_facts;
    const bool is_table = gpu_table_.read(line.message, table_facts);
    for (auto& fact : table_facts) {
        const auto gpu = fact.place.gpu;
        fact.place = place_;
        fact.place.gpu = gpu;
        collector_.add(std::move(fact));
    }
    if (const auto named = smi_fields_.restate(line.message); !named.empty())
        return read_message_line({named, named, line.host}, TracebackReader::Line::frame, text);
    read_message_line(line, is_table ? TracebackReader::Line::frame : kind, text);
}

LineParser::Matches LineParser::match(const Unwrapped& line, bool is_structure) {
    // A comment beside a traceback's code is not something that happened.
    const bool has_comment = is_structure && contains(line.message, "  # ") &&
                             !find_exception(line.message) && !find_exception(line.body);
    const auto text = has_comment ? line.message.substr(0, line.message.find("  # ")) : line.message;
    rules_.load(text);
    auto facts = rules_.facts(false);
    Matches found{text, rules_.signatures(false)};
    auto& hits = found.hits;
    found.is_code = !line.logged() && (looks_like_code(text) || (!is_structure && is_raise_statement(text)));
    found.is_no_event = found.is_code || has_noise(hits) || (line.is_debug() && !find_exception(text));
    add_numbered_statuses(facts, collector_.cuda_version(), hits);
    if (!line.logged() && std::all_of(hits.begin(), hits.end(), is_loose)) {
        const auto* status = signature_of_respelt_status(text);
        if (status != nullptr && !rules_.vetoes(*status)) hits.push_back({status, 0});
    }
    keep_best_readings(hits);
    if (found.is_no_event) hits.clear();

    add_stated_facts(text, facts);
    if (!found.is_code && job_.read(facts, place_, text)) collector_.note_boot();
    found.is_listing = lists_a_package(facts, text);
    if (job_.is_in_the_past()) return found;
    found.has_printed_facts = collector_.add_printed(std::move(facts), place_, text);
    add_cues(Medium::any, text);
    found.output_cues = add_cues(Medium::output, text);
    return found;
}

ErrorLine LineParser::error_in(const Unwrapped& line, TracebackReader::Line kind, Matches& found) const {
    ErrorLine error{.place = place_,
                    .text = found.text,
                    .hits = std::move(found.hits),
                    .handled = says(found.output_cues, "error-was-handled"),
                    .is_past = job_.is_in_the_past()};
    if (found.is_no_event || error.is_past) return error;
    const auto start =
        kind == TracebackReader::Line::exception ? 0 : find_exception(line.body).value_or(SIZE_MAX);
    if (start != SIZE_MAX) error.exception = start + (line.body.data() - line.message.data());
    error.leads_its_line = start == 0;
    if (error.exception || kind != TracebackReader::Line::frame)
        error.minor = minor_kind(found.output_cues, error.exception.has_value());
    return error;
}

void LineParser::read_message_line(const Unwrapped& line, TracebackReader::Line kind, std::string_view raw) {
    const bool is_structure = kind == TracebackReader::Line::frame;
    Matches found = match(line, is_structure);
    const auto text = found.text;
    if (!is_structure && !found.is_listing && narration_.hear(text)) {
        collector_.note_distinct_line();
        last_error_.note_distinct_line();
    }
    if (says(found.output_cues, "finished")) {
        messages_.end();
        last_error_.note_finish();
    }

    ErrorLine error = error_in(line, kind, found);
    const bool is_error = error.exception || error.minor || !error.hits.empty();
    const bool continues = messages_.is_open_for(place_) && !error.exception && !is_structure &&
                           !line.logged() && !found.is_no_event;
    const bool hangs_under_it = continues && is_indented(text, raw);

    if (!is_structure && !error.exception && !tracebacks_.is_open())
        messages_.note_preamble(preamble_in(found.output_cues));

    const bool is_output = found.is_code || found.is_listing || error.is_past || line.logged();
    const bool seems_output =
        found.is_no_event || !found.output_cues.empty() || looks_like_a_dump(raw) || is_structure ||
        (is_error && (found.has_printed_facts || error.leads_its_line || !opens_with_words(text)));
    if (!is_output && (!seems_output || is_personal(text))) read_plain_text(text, hangs_under_it);

    if (!is_error) return continues ? messages_.add_line(text, hangs_under_it) : messages_.end();
    job_.note_trouble();
    narration_.note_error();
    if (continues && !error.hits.empty()) error.frames = messages_.take_unexplained_frames();
    if (error.frames.empty()) error.frames = tracebacks_.frames(place_.rank);
    if (error.exception) tracebacks_.close(place_.rank);
    messages_.start(std::move(error));
}

std::vector<const knowledge::CueRule*> LineParser::add_cues(Medium medium, std::string_view text) {
    auto cues = rules_.cues(medium);
    for (const auto* cue : cues) {
        if (cue->name == "progress") note_progress();
        collector_.add(Cue{cue->name, place_, quote_around(text, 0)});
    }
    return cues;
}

void LineParser::read_plain_text(std::string_view text, bool is_part_of_a_message) {
    read_claims(text, place_, rules_, collector_);
    const bool has_voice = is_personal(text);
    if (has_voice && !text.ends_with('?')) posts_.note_body();
    if (has_voice || !(is_part_of_a_message || looks_printed(text)))
        narration_.offer(place_, text, has_voice);
}

int LineParser::post_at(std::uint64_t line) const {
    const auto next = post_starts_.upper_bound(line);
    return next == post_starts_.begin() ? 0 : std::prev(next)->second;
}

Evidence LineParser::finish() {
    messages_.end();
    const auto end_of_title = collector_.settle(posts_).end_of_title;
    for (const auto& words : narration_.words(posts_.is_thread()))
        read_words(words, words.line.place.line < end_of_title, rules_, collector_);
    auto thread = collector_.settle(posts_);
    Evidence evidence = collector_.finish(thread.numbers);
    for (auto& [line, post] : post_starts_) post = thread.numbers[post];
    drop_title(end_of_title, evidence.symptoms);
    if (auto error = last_error_.finish(); error && thread.numbers[error->place.post] == 0) {
        error->place.post = 0;
        evidence.last_errors.push_back(std::move(*error));
    }
    for (auto& symptom : evidence.symptoms) symptom.in_a_log = narration_.is_a_log(posts_.is_thread());
    for (auto& reply : thread.replies) reply.place.post = thread.numbers[reply.place.post];
    evidence.replies = std::move(thread.replies);
    if (posts_.is_full())
        evidence.warnings.emplace_back("it holds so many posts that the later ones were read as one");
    if (narration_.has_a_voice()) job_.forget_boots();
    evidence.job = dumps_.finish(evidence.warnings);
    job_.settle(evidence, thread.numbers, end_of_title > 0);
    return evidence;
}

}  // namespace cuwhy::read
