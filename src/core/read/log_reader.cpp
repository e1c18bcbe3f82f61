#include "read/log_reader.hpp"

#include <algorithm>

#include "read/dcgm_output.hpp"
#include "read/dumps/dump_data.hpp"
#include "read/line_parser.hpp"

namespace cuwhy::read {
namespace {

// People write in a notebook's other cells, not in what its code prints.
void drop_words(Evidence& cell) {
    std::erase_if(cell.symptoms, [](const Symptom& symptom) {
        return !symptom.signature.empty() && knowledge::find_signature(symptom.signature)->in_prose;
    });
    std::erase_if(cell.cues, [](const Cue& cue) { return cue.is_a_persons; });
}

void note_later_cells(Evidence& cell) {
    for (auto& symptom : cell.symptoms) {
        symptom.in_a_log = true;
        symptom.lines_after += kLinesOfAnEnding + 1;
    }
}

}  // namespace

LogReader::LogReader(std::string source, std::size_t whole_text_limit)
    : source_(std::move(source)), whole_text_limit_(whole_text_limit) {}

LogReader::~LogReader() = default;

void LogReader::begin(const formats::Document& document) {
    end();
    parser_ =
        std::make_unique<LineParser>(Place{source_, document.member, document.cell}, document.is_source);
    unwrapper_ = std::make_unique<DcgmUnwrapper>(*parser_);
    selector_ = std::make_unique<LineSelector>(*unwrapper_, whole_text_limit_);
    execution_count_ = document.execution_count;
    last_execution_ = std::max(last_execution_, execution_count_);
}

void LogReader::write(std::string_view text) {
    if (!selector_) begin({});
    selector_->write(text);
}

void LogReader::end() {
    if (!selector_) return;
    selector_->finish();
    unwrapper_->flush();
    for (auto& warning : selector_->warnings()) warn(std::move(warning));
    Evidence evidence = parser_->finish();
    for (auto& warning : std::exchange(evidence.warnings, {})) warn(std::move(warning));
    if (!evidence.symptoms.empty() || !evidence.facts.empty() || !evidence.cues.empty() ||
        !evidence.job.processes.empty() || !evidence.last_errors.empty() || !evidence.job.stacks.empty() ||
        !evidence.job.ras_findings.empty()) {
        documents_.emplace_back(execution_count_, std::move(evidence));
    }
    selector_.reset();
    unwrapper_.reset();
    parser_.reset();
}

void LogReader::dump(const formats::Document& document, formats::DumpKind kind, formats::Value data) {
    Evidence evidence = read_dump_data(kind, data, {source_, document.member});
    for (auto& warning : std::exchange(evidence.warnings, {}))
        warn(document.member.empty() ? std::move(warning) : document.member + ": " + warning);
    documents_.emplace_back(0, std::move(evidence));
}

void LogReader::warn(std::string message) {
    constexpr std::size_t kMostWarnings = 50;
    message = source_ + ": " + message;
    if (warnings_.size() > kMostWarnings || std::count(warnings_.begin(), warnings_.end(), message) > 0)
        return;
    warnings_.push_back(warnings_.size() < kMostWarnings ? std::move(message)
                                                         : source_ + ": further warnings are left out");
}

Evidence LogReader::finish() {
    end();
    std::stable_sort(documents_.begin(), documents_.end(),
                     [](const auto& a, const auto& b) { return a.first < b.first; });
    Evidence evidence{.warnings = std::exchange(warnings_, {})};
    for (auto& [count, document] : documents_) {
        if (last_execution_ > 1) drop_words(document);
        if (count > 0 && count < last_execution_) note_later_cells(document);
    }
    for (auto& document : std::exchange(documents_, {})) evidence.merge(std::move(document.second));
    return evidence;
}

Result<Evidence> read_log(ByteSource& input, const std::string& source, std::string_view found_as) {
    LogReader reader(source);
    const auto unpacked = formats::unpack(input, reader, found_as);
    if (!unpacked) return Error{source + ": " + unpacked.error().message, unpacked.error().code};
    return reader.finish();
}

}  // namespace cuwhy::read
