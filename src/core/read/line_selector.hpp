#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "read/literal_scanner.hpp"

namespace cuwhy::read {

class LineSink {
public:
    virtual ~LineSink() = default;
    // A carriage return also ends a line, but only line feeds advance `number`.
    virtual void line(std::uint64_t number, std::string_view text) = 0;
    // Lines were passed over.
    virtual void gap() = 0;
    // Whether it is inside a traceback or table, and so needs the next line too.
    virtual bool wants_more() const = 0;
};

// Longer lines are read in pieces of this size.
inline constexpr std::size_t kLongestLine = std::size_t{64} << 10;
// Up to this size, every line of a text is parsed.
inline constexpr std::size_t kWholeTextLimit = std::size_t{192} << 10;

// Picks the lines of one text that are worth parsing, in constant memory: all of a short text; of a
// long one its head, its tail and the surroundings of every rare literal.
class LineSelector {
public:
    LineSelector(LineSink& sink, std::size_t whole_text_limit);

    void write(std::string_view text);
    void finish();
    bool cut_a_line() const { return cut_a_line_; }

private:
    void select_from(std::string_view block);
    void open_window(std::size_t hit, bool with_context);
    void continue_window();
    void emit_line();
    void skip_to(std::size_t position);
    void start_block(std::string_view block);

    LineSink& sink_;
    std::size_t whole_text_limit_;
    bool is_long_ = false;
    bool cut_a_line_ = false;
    std::string pending_;  // held back, since it may turn out to be the tail
    std::string stripped_;
    std::string lead_in_;  // the skipped lines just before the block
    std::string_view block_;
    std::size_t cursor_ = 0;
    std::uint64_t line_number_ = 1;
    int lines_owed_ = 0;
    std::vector<LiteralHit> hits_;
    std::vector<std::uint32_t> hits_by_rule_;
};

}  // namespace cuwhy::read
