#pragma once

#include <memory>
#include <string>

#include "formats/unpack.hpp"
#include "model/evidence.hpp"
#include "read/line_selector.hpp"

namespace cuwhy::read {

class DcgmUnwrapper;
class LineParser;

// Reads the documents of one input, in pieces of any size and in bounded memory. Text may be written
// without begin() and end(), as one document.
class LogReader final : public formats::TextSink {
public:
    explicit LogReader(std::string source, std::size_t whole_text_limit = kWholeTextLimit);
    ~LogReader() override;

    void begin(const formats::Document& document) override;
    void write(std::string_view text) override;
    void end() override;
    void dump(const formats::Document& document, formats::DumpKind kind, formats::Value data) override;
    void warn(std::string message) override;

    // Hands over all that was read; reading may go on afterwards, as a new document.
    Evidence finish();

private:
    std::string source_;
    std::size_t whole_text_limit_;
    std::unique_ptr<LineParser> parser_;
    std::unique_ptr<DcgmUnwrapper> unwrapper_;
    std::unique_ptr<LineSelector> selector_;
    int execution_count_ = 0;
    int last_execution_ = 0;
    std::vector<std::pair<int, Evidence>> documents_;  // by the order in which a notebook ran them
    std::vector<std::string> warnings_;
};

// Unpacks and reads one input.
Result<Evidence> read_log(ByteSource& input, const std::string& source, std::string_view found_as = {});

}  // namespace cuwhy::read
