#include "app/log_text.hpp"

#include <algorithm>
#include <numeric>

#include "host/lent_bytes.hpp"
#include "util/count_bytes.hpp"

namespace cuwhy::app {
namespace {

constexpr std::uint64_t kOpeningLines = 300;
constexpr std::size_t kClosingLines = 30;
constexpr std::uint64_t kContextLines = 40;
constexpr std::size_t kLongestShownLine = 2000;

}  // namespace

// Gives only its line feeds for a piece without a line to show. That is safe once the file's start has come
// through unpacking unchanged.
class LogTextReader::ShownPieces final : public ByteSource {
public:
    ShownPieces(const LineCounts& file, const LogTextReader& reader)
        : file_(file),
          reader_(reader),
          last_line_(std::accumulate(file.feeds().begin(), file.feeds().end(), std::uint64_t{1})) {}

    Result<std::string_view> next() override {
        constexpr std::size_t kPiecesToSniff = 8;
        for (piece_.clear(); piece_.empty() && index_ < file_.feeds().size(); ++index_) {
            const auto offset = std::uint64_t{host::kFilePiece} * index_;
            if (index_ == kPiecesToSniff) is_plain_ = reader_.bytes_ == offset && reader_.number_ == line_;
            const auto feeds = file_.feeds()[index_];
            if (is_plain_ && !shows_any(line_, line_ + feeds)) {
                piece_.assign(feeds, '\n');
            } else if (auto read = file_.read_at(offset, host::kFilePiece)) {
                piece_ = std::move(*read);
            } else {
                return read.error();
            }
            line_ += feeds;
        }
        return std::string_view(piece_);
    }

private:
    bool shows_any(std::uint64_t first, std::uint64_t last) const {
        return first <= kOpeningLines || last + kClosingLines >= last_line_ ||
               reader_.is_near_a_quote(first, last);
    }

    const LineCounts& file_;
    const LogTextReader& reader_;
    std::uint64_t last_line_;
    std::size_t index_ = 0;
    std::uint64_t line_ = 1;
    bool is_plain_ = false;
    std::string piece_;
};

LogTextReader::LogTextReader(const Report& report) : is_withheld_(report.withholds_text) {
    if (report.failure) quoted_.push_back(report.failure->place);
    for (const auto& diagnosis : report.diagnoses) {
        for (const auto& quote : diagnosis.evidence) quoted_.push_back(quote.place);
        if (diagnosis.failure) quoted_.push_back(diagnosis.failure->place);
    }
    std::erase_if(quoted_, [](const Place& place) { return place.line == 0; });
}

std::vector<std::string> LogTextReader::quoted_sources() const {
    std::vector<std::string> sources;
    for (const auto& place : quoted_) {
        if (std::count(sources.begin(), sources.end(), place.source) == 0) sources.push_back(place.source);
    }
    return sources;
}

void LogTextReader::read(ByteSource& input, const std::string& source) {
    if (is_withheld_) return;
    source_ = source;
    bytes_ = 0;
    (void)formats::unpack(input, *this);
}

void LogTextReader::read(const LineCounts& file, const std::string& source) {
    ShownPieces pieces(file, *this);
    read(pieces, source);
}

bool LogTextReader::is_near_a_quote(std::uint64_t first, std::uint64_t last) const {
    const auto next = wanted_.lower_bound(first - std::min(first, kContextLines));
    return next != wanted_.end() && *next <= last + kContextLines;
}

void LogTextReader::begin(const formats::Document& document) {
    log_ = {{.source = source_, .member = document.member, .cell = document.cell}};
    number_ = 1;
    wanted_.clear();
    for (const auto& place : quoted_) {
        if (log_.holds(place)) wanted_.insert(place.line);
    }
    keeping_ = !document.is_source && (!wanted_.empty() || ++unquoted_ <= kUnquotedDocuments);
}

void LogTextReader::write(std::string_view text) {
    bytes_ += text.size();
    if (keeping_) pass_over_unshown(text);
    while (keeping_ && !text.empty()) {
        const auto feed = text.find('\n');
        line_.append(text.substr(0, std::min(feed, kLongestShownLine + 1 - line_.size())));
        if (feed == std::string_view::npos) return;
        finish_line();
        text.remove_prefix(feed + 1);
    }
}

// Nearly all of a long log is neither near a quoted line nor at either end.
void LogTextReader::pass_over_unshown(std::string_view& text) {
    if (number_ <= kOpeningLines) return;
    auto feed = text.size();
    for (std::size_t lines = 0; lines <= kClosingLines; ++lines) {
        feed = text.substr(0, feed).rfind('\n');
        if (feed == std::string_view::npos) return;
    }
    const std::uint64_t passed =
        count_bytes(text.substr(0, feed + 1), [](unsigned char byte) { return byte == '\n'; });
    if (is_near_a_quote(number_, number_ + passed)) return;
    number_ += passed;
    line_.clear();
    closing_.clear();
    text.remove_prefix(feed + 1);
}

void LogTextReader::end() {
    if (!line_.empty()) finish_line();
    log_.lines.insert(closing_.begin(), closing_.end());
    closing_.clear();
    if (!log_.lines.empty()) logs_.push_back(std::move(log_));
}

void LogTextReader::finish_line() {
    if (line_.size() > kLongestShownLine) line_.replace(kLongestShownLine, 1, "...");
    if (line_.ends_with('\r')) line_.pop_back();
    if (number_ <= kOpeningLines || is_near_a_quote(number_, number_)) {
        log_.lines[number_] = line_;
    } else {
        closing_.emplace_back(number_, line_);
        if (closing_.size() > kClosingLines) closing_.pop_front();
    }
    line_.clear();
    ++number_;
}

}  // namespace cuwhy::app
