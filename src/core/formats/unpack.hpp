#pragma once

#include <string>
#include <string_view>

#include "util/byte_source.hpp"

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
    virtual void warn(std::string message) = 0;
};

// Undoes compression, archives, UTF-16, notebooks, JSON lines and HTML, going by content alone.
// Fails only if nothing could be read; damage part of the way in is a warning.
Result<Done> unpack(ByteSource& input, TextSink& sink);

}  // namespace cuwhy::formats
