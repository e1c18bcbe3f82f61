#pragma once

#include <cstdint>
#include <string>

#include "formats/text/json_cursor.hpp"

namespace cuwhy::formats {

bool is_html(std::string_view head);

// The text that a page shows, as its pieces arrive. The page's line feeds all come through, so that
// line numbers hold; a block element adds a carriage return.
class HtmlText {
public:
    explicit HtmlText(TextWriter output) : output_(std::move(output)) {}

    void write(std::string_view page);
    void finish();

private:
    enum class State { text, entity, tag_name, attributes, quoted, comment, hidden, after_page };

    void step(char c);
    void step_entity(char c);
    void step_tag_name(char c);
    void step_attributes(char c);
    bool reaches(std::string_view terminator, char c);
    void end_tag(bool bare);
    void show(char c);
    void show(std::string_view text);
    void break_line(bool even_if_empty);
    void release_line_feeds();

    TextWriter output_;
    State state_ = State::text;
    std::string text_;
    std::string token_;             // the name of the tag or entity being read
    std::size_t matched_ = 0;       // how much of a comment's or a script's terminator has been seen
    char last_attribute_ = 0;       // the last character of the attributes, or the open quote
    std::uint64_t held_feeds_ = 0;  // inside markup; held back so as not to split a line of text
    bool line_is_empty_ = true;
};

}  // namespace cuwhy::formats
