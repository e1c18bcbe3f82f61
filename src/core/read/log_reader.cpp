#include "read/log_reader.hpp"

#include <algorithm>

#include "read/line_parser.hpp"

namespace cuwhy::read {

LogReader::LogReader(std::string source, std::size_t whole_text_limit)
    : source_(std::move(source)), whole_text_limit_(whole_text_limit) {}

LogReader::~LogReader() = default;

void LogReader::begin(const formats::Document& document) {
    end();
    parser_ =
        std::make_unique<LineParser>(Place{source_, document.member, document.cell}, document.is_source);
    selector_ = std::make_unique<LineSelector>(*parser_, whole_text_limit_);
    execution_count_ = document.execution_count;
}

void LogReader::write(std::string_view text) {
    if (!selector_) begin({});
    selector_->write(text);
}

void LogReader::end() {
    if (!selector_) return;
    selector_->finish();
    for (auto& warning : selector_->warnings()) warn(std::move(warning));
    Evidence evidence = parser_->finish();
    for (auto& warning : std::exchange(evidence.warnings, {})) warn(std::move(warning));
    if (!evidence.symptoms.empty() || !evidence.facts.empty() || !evidence.cues.empty() ||
        !evidence.job.processes.empty()) {
        documents_.emplace_back(execution_count_, std::move(evidence));
    }
    selector_.reset();
    parser_.reset();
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
    for (auto& document : std::exchange(documents_, {})) evidence.merge(std::move(document.second));
    return evidence;
}

Result<Evidence> read_log(ByteSource& input, const std::string& source) {
    LogReader reader(source);
    const auto unpacked = formats::unpack(input, reader);
    if (!unpacked) return Error{source + ": " + unpacked.error().message, unpacked.error().code};
    return reader.finish();
}

}  // namespace cuwhy::read
