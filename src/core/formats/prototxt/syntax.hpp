#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "util/result.hpp"

// Protocol buffers' text format, without a schema, so that a fork's own fields parse too. Everything
// keeps its place in the text, for editing.
namespace cuwhy::formats::prototxt {

struct Span {
    std::size_t begin = 0;
    std::size_t end = 0;
};

// `name: value`, or `name { fields }`. A list gives one field for each element.
struct Field {
    std::string_view name;
    std::size_t begin = 0;  // of the name
    Span value;             // of a block, from its opening bracket to just after its closing one
    bool is_block = false;
    bool quoted = false;
    std::string text;  // of a scalar; a string's is unescaped
    std::vector<Field> fields;

    // The first field of that name in this block; null if there is none.
    const Field* find(std::string_view wanted) const;
};

struct Document {
    Field top;
    std::vector<Span> comments;  // each from its # to the end of its line, in order
};

inline constexpr int kDeepestNesting = 100;
inline constexpr std::size_t kMostFields = 1'000'000;

// The error's code, for a text that ends inside a block or a string.
inline constexpr int kNeverClosed = -1;

// The result points into `text`. An error reads "LINE:COLUMN: what is wrong".
Result<Document> parse(std::string_view text);

// From 1.
std::size_t line_of(std::string_view text, std::size_t offset);
Error error_at(std::string_view text, std::size_t offset, std::string_view complaint);

}  // namespace cuwhy::formats::prototxt
