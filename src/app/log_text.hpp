#pragma once

#include <deque>
#include <set>
#include <vector>

#include "app/line_counts.hpp"
#include "formats/unpack.hpp"
#include "model/log_text.hpp"
#include "model/report.hpp"

namespace cuwhy::app {

// So many are shown although the report quotes nothing of them.
inline constexpr std::size_t kUnquotedDocuments = 8;

// Reads inputs a second time, for their start, their end and the lines around those that a report quotes.
class LogTextReader final : private formats::TextSink {
public:
    explicit LogTextReader(const Report& report);

    std::vector<std::string> quoted_sources() const;
    void read(ByteSource& input, const std::string& source);
    // The same, for a file whose `feeds()` are known.
    void read(const LineCounts& file, const std::string& source);
    std::vector<LogText> take() { return std::move(logs_); }

private:
    class ShownPieces;

    void begin(const formats::Document& document) override;
    void write(std::string_view text) override;
    void end() override;
    void warn(std::string) override {}  // the report has said what cannot be read
    bool is_near_a_quote(std::uint64_t first, std::uint64_t last) const;
    void pass_over_unshown(std::string_view& text);
    void finish_line();

    bool is_withheld_;
    std::vector<Place> quoted_;
    std::vector<LogText> logs_;
    std::size_t unquoted_ = 0;
    std::string source_;
    std::uint64_t bytes_ = 0;  // of text, from that source

    // Of the document being read.
    LogText log_;
    bool keeping_ = false;
    std::set<std::uint64_t> wanted_;
    std::deque<std::pair<std::uint64_t, std::string>> closing_;
    std::uint64_t number_ = 1;
    std::string line_;
};

}  // namespace cuwhy::app
