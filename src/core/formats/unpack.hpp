#pragma once

#include <string>
#include <string_view>

#include "formats/dump.hpp"

namespace cuwhy::formats {

// One run of text inside an input: the whole of a plain file, a member of an archive, a notebook's cell.
struct Document {
    std::string member;
    int cell = 0;
    int execution_count = 0;  // of the cell, which tells the order of running
    bool is_source = false;   // a notebook's code or Markdown: context, never output
};

class TextSink {
public:
    virtual ~TextSink() = default;
    virtual void begin(const Document& document) = 0;
    // Pieces end anywhere, even inside a line or character. They are meant as UTF-8, but may be invalid.
    // Line feeds are those of the input; a line break that unpacking adds is a carriage return.
    virtual void write(std::string_view text) = 0;
    virtual void end() = 0;
    // In place of a document's text.
    virtual void dump(const Document& /*document*/, DumpKind /*kind*/, Value /*data*/) {}
    virtual void warn(std::string message) = 0;
};

// The codes of the errors for an input that is whole, but holds no text, or only text that is no log.
inline constexpr int kNoText = -1;
inline constexpr int kNoLog = -2;

// Undoes compression, archives, UTF-16, notebooks, mail, JSON lines, CSV, HTML and Word, going by content.
// Fails only if nothing could be read; damage part of the way in is a warning. `found_as` is the name of a
// file that nobody named: like an archive's members, it is read only if it can be a log.
Result<Done> unpack(ByteSource& input, TextSink& sink, std::string_view found_as = {});

}  // namespace cuwhy::formats
