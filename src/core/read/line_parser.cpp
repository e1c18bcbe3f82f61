#include "read/line_parser.hpp"

#include <algorithm>

#include "compat/gpus.hpp"
#include "knowledge/tables.hpp"
#include "names/cues.hpp"
#include "read/escapes.hpp"
#include "read/prose.hpp"
#include "read/statuses.hpp"
#include "util/text.hpp"

namespace cuwhy::read {
namespace {

using knowledge::Medium;
using knowledge::Role;

constexpr std::size_t kLongestQuote = 600;
constexpr std::size_t kLongestProse = 2000;
constexpr std::size_t kLongestWrappedLine = 400;
constexpr int kMostLinesOfAMessage = 6;
constexpr FactPrefix kStatusNumber = "status.";

// The part of a long line that holds the error: from the exception's name, if that is near.
std::string quote_around(std::string_view text, std::size_t position) {
    std::size_t start = 0;
    if (text.size() > kLongestQuote || contains(text, "Traceback (most") || contains(text, "%|")) {
        start = position - std::min(position, kLongestQuote / 3);
        start += find_exception(text.substr(start, position - start)).value_or(0);
    }
    const auto quote = text.substr(start, kLongestQuote);
    return (start > 0 && find_exception(quote) != 0 ? "..." : "") + std::string(quote) +
           (start + quote.size() < text.size() ? "..." : "");
}

std::string quote_of_value(std::string_view text, std::string_view value) {
    const auto position = text.find(value);
    return quote_around(text, position == std::string_view::npos ? 0 : position);
}

bool is_loose(const SignatureHit& hit) {
    return hit.signature->causes.empty() || hit.signature->loose;
}

bool has_noise(const std::vector<SignatureHit>& hits) {
    return std::any_of(hits.begin(), hits.end(),
                       [](const auto& hit) { return hit.signature->role == Role::noise; });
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
        return hit.signature->role == Role::warning || hit.signature->role == Role::hint;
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
void add_stated_facts(std::string_view text, std::vector<Extracted>& facts) {
    constexpr std::string_view kMark = "cuwhy-fact: ";
    if (!text.starts_with(kMark)) return;
    for (const auto pair : split(text.substr(kMark.size()), ';')) {
        const auto equals = pair.find('=');
        const auto name = trim(pair.substr(0, equals));
        if (equals != std::string_view::npos && is_fact_name(name))
            facts.push_back({FactName::read(name), std::string(pair.substr(equals + 1))});
    }
}

}  // namespace

LineParser::LineParser(Place document, bool is_source)
    : job_(document), place_(std::move(document)), is_source_(is_source) {}

void LineParser::gap() {
    lines_since_gap_ = 0;
    end_message();
    job_.gap();
}

bool LineParser::wants_more() const {
    // Or a log of nothing but errors would be parsed whole.
    constexpr std::uint64_t kLongestStretch = 2000;
    if (lines_since_gap_ >= kLongestStretch) return false;
    return tracebacks_.is_open() || gpu_table_.is_open() || (message_ && message_->is_exception);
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
    job_.note_progress(place_);
}

void LineParser::line(std::uint64_t number, std::string_view text) {
    ++lines_since_gap_;
    place_.line = number;
    const Unwrapped line = job_.attribute(mend_pasted(text, mended_), place_);
    if (is_source_) {
        rules_.load(line.message);
        if (!line.message.starts_with('#')) add_cues(Medium::any, line.message);
        return;
    }
    const bool is_post_header = !line.logged() && posts_.read(line.message);
    place_.post = posts_.current();
    const auto kind = tracebacks_.read(line.body, place_);
    if (is_post_header || line.message.empty() || kind == TracebackReader::Line::quoted_source) {
        end_message();
        return;
    }
    std::vector<Fact> table_facts;
    const bool is_table = gpu_table_.read(line.message, table_facts);
    for (auto& fact : table_facts) {
        const auto gpu = fact.place.gpu;
        fact.place = place_;
        fact.place.gpu = gpu;
        collector_.add(std::move(fact));
    }
    read_message_line(line, is_table || kind == TracebackReader::Line::frame, text);
}

void LineParser::read_message_line(const Unwrapped& line, bool is_structure, std::string_view raw) {
    // A comment beside a traceback's code is not something that happened.
    const bool has_comment = is_structure && contains(line.message, "  # ") && !find_exception(line.message);
    const auto text = has_comment ? line.message.substr(0, line.message.find("  # ")) : line.message;
    rules_.load(text);
    auto facts = rules_.facts(false);
    auto hits = rules_.signatures(false);
    const bool is_noise = has_noise(hits);
    const bool is_code =
        !line.logged() && (looks_like_code(text) || (!is_structure && is_raise_statement(text)));
    add_numbered_statuses(facts, collector_.cuda_version(), hits);
    if (!line.logged() && std::all_of(hits.begin(), hits.end(), is_loose)) {
        if (const auto* status = signature_of_respelt_status(text)) hits.push_back({status, 0});
    }
    add_stated_facts(text, facts);
    keep_best_readings(hits);
    if (!is_code) job_.read(facts, place_, text);
    if (is_noise || is_code) hits.clear();
    const bool is_listing = lists_a_package(facts, text);
    const bool has_printed_facts = add_facts(std::move(facts), Origin::printed, place_, text);
    add_cues(Medium::any, text);

    const auto exception = is_code || is_noise ? std::nullopt : find_exception(line.body);
    const bool is_error = exception || !hits.empty();
    const auto output_cues = add_cues(Medium::output, text);
    const auto says = [&](CueId name) {
        return std::any_of(output_cues.begin(), output_cues.end(),
                           [&](const auto* cue) { return cue->name == name; });
    };
    const bool is_output =
        is_code || is_listing || line.logged() ||
        ((is_noise || !output_cues.empty() || looks_like_a_dump(raw)) && !is_personal(text));
    const bool is_mixed = is_error || is_structure;
    const bool may_be_a_title =
        !is_structure && !has_printed_facts && exception != 0 && opens_with_words(text);
    if (!is_output && (!is_mixed || may_be_a_title || is_personal(text))) read_prose(text);

    const bool continues = message_ && !exception && !is_structure && !line.logged() && !is_noise &&
                           !is_code && message_->place.rank == place_.rank;
    if (continues && hits.empty()) return continue_message(text);
    // `RuntimeError:` can stand alone, above its message.
    const bool explains_exception = continues && message_->is_exception && message_->reported.empty();
    if (explains_exception) message_->is_exception = false;
    auto frames = explains_exception ? message_->frames : std::vector<Frame>{};
    end_message();
    if (!is_error) return;
    job_.note_trouble();
    if (frames.empty()) frames = tracebacks_.frames(place_.rank);
    message_ = Message{place_,
                       std::string(text),
                       std::move(frames),
                       {},
                       exception && !says("wrapper-exception"),
                       says("error-was-handled")};
    add_symptoms(hits, *message_);
    if (exception) tracebacks_.close(place_.rank);
}

void LineParser::continue_message(std::string_view text) {
    if (++message_->lines > kMostLinesOfAMessage || text.size() > kLongestWrappedLine ||
        message_->text.size() > kLongestProse) {
        return end_message();
    }
    message_->text.append(" ").append(text);
    rules_.load(message_->text);
    add_facts(rules_.facts(false), Origin::printed, message_->place, message_->text);
    auto hits = rules_.signatures(false);
    // A loose pattern could be met by two unrelated lines, so only a message with no reading yet gets one.
    if (has_noise(hits)) return;
    std::erase_if(hits, is_loose);
    if (message_->reported.empty()) add_symptoms(hits, *message_);
}

void LineParser::end_message() {
    if (message_ && message_->is_exception && message_->reported.empty()) {
        collector_.add(
            Symptom{{}, message_->place, quote_around(message_->text, 0), std::move(message_->frames)});
    }
    message_.reset();
}

void LineParser::add_symptoms(const std::vector<SignatureHit>& hits, Message& message) {
    for (const auto& [signature, end] : hits) {
        message.reported.push_back(signature);
        collector_.add(Symptom{.signature = signature->id,
                               .place = message.place,
                               .text = quote_around(message.text, end),
                               .frames = message.frames,
                               .handled = message.handled && message.frames.empty()});
    }
}

bool LineParser::add_facts(std::vector<Extracted> facts, Origin origin, const Place& place,
                           std::string_view text) {
    bool any = false;
    for (auto& [name, value] : facts) {
        if (name.starts_with(kStatusNumber) || name.starts_with(kEventPrefix)) continue;
        auto quote = quote_of_value(text, value);
        // Facts that a mere word implies, such as the platform, show in prose too.
        any = any || contains(name, ".");
        collector_.add(Fact{.name = std::move(name),
                            .value = std::move(value),
                            .origin = origin,
                            .place = place,
                            .text = std::move(quote)});
    }
    return any;
}

std::vector<const knowledge::CueRule*> LineParser::add_cues(Medium medium, std::string_view text) {
    auto cues = rules_.cues(medium);
    for (const auto* cue : cues) {
        if (cue->name == "progress") note_progress();
        collector_.add(Cue{cue->name, place_, quote_around(text, 0)});
    }
    return cues;
}

void LineParser::read_prose(std::string_view text) {
    if (lists_settings(text) && !is_personal(text)) return add_claims(text, text, false);
    add_cues(Medium::prose, text);
    for (const auto& [signature, end] : rules_.signatures(true)) {
        job_.note_trouble();
        collector_.add(Symptom{signature->id, place_, quote_around(text, end)});
    }
    const auto contrast = working_clause(text);
    if (contrast.empty()) return add_claims(text, text, false);
    std::string rest(text);
    rest.replace(contrast.data() - text.data(), contrast.size(), " ");
    rules_.load(rest);
    add_claims(rest, text, false);
    rules_.load(contrast);
    add_claims(contrast, text, true);
}

void LineParser::add_claims(std::string_view clause, std::string_view line, bool of_working_setup) {
    auto claims = rules_.facts(true);
    for (auto& model : compat::find_gpus_in_prose(clause.substr(0, kLongestProse))) {
        claims.push_back({"gpu.name", std::move(model.name)});
    }
    for (auto& [name, value] : claims) {
        auto quote = quote_of_value(line, value);
        const bool may_differ = name == "gpu.name" || name.view().ends_with(".version") || name == "os";
        Fact claim{.name = std::move(name),
                   .value = std::move(value),
                   .origin = Origin::claimed,
                   .place = place_,
                   .text = std::move(quote)};
        if (of_working_setup && may_differ) claim.subject = kWorkingSetup;
        collector_.add(std::move(claim));
    }
}

Evidence LineParser::finish() {
    end_message();
    const auto post_numbers = collector_.post_numbers(posts_);
    Evidence evidence = collector_.finish(post_numbers);
    if (posts_.is_full())
        evidence.warnings.emplace_back("it holds so many posts that the later ones were read as one");
    job_.settle(evidence, post_numbers);
    return evidence;
}

}  // namespace cuwhy::read
