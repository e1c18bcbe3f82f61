#include "formats/text/notebook.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "formats/limits.hpp"
#include "formats/text/html.hpp"
#include "formats/text/json_cursor.hpp"
#include "util/text.hpp"

namespace cuwhy::formats {
namespace {

// Text that loses its middle rather than outgrow the limit: the start has the banners, the end the error.
struct CellText {
    std::string text;
    bool clipped = false;

    void append(std::string_view part) {
        constexpr std::size_t kKept = kMaxCellText / 4;
        for (; !part.empty(); part.remove_prefix(std::min(kKept, part.size()))) {
            const auto slice = part.substr(0, kKept);
            if (text.size() + slice.size() > kMaxCellText) {
                text.replace(kKept, text.size() - 2 * kKept, "\n");
                clipped = true;
            }
            text += slice;
        }
    }
    void append(const CellText& other) {
        append(other.text);
        clipped = clipped || other.clipped;
    }
    void end_line() {
        if (!text.empty() && text.back() != '\n') append("\n");
    }
};

class NotebookReader {
public:
    NotebookReader(ByteSource& input, const std::string& member, TextSink& sink)
        : json_(input, kMaxNotebookSize), member_(member), sink_(sink) {}

    Result<int> read() {
        json_.each_member([&](std::string_view key) {
            if (key != "worksheets") return read_cells(key);
            // nbformat 3 keeps its cells one level down.
            json_.each_item([&] { json_.each_member([&](std::string_view inner) { read_cells(inner); }); });
        });
        if (!json_.failed()) return cells_with_output_;
        if (json_.over_limit()) {
            return Error{fmt::format("the notebook exceeds the limit of {} GiB", kMaxNotebookSize >> 30)};
        }
        if (cells_ > kMaxCells) {
            return Error{fmt::format("the notebook exceeds the limit of {} cells", kMaxCells)};
        }
        return Error{fmt::format("the notebook is {} {}", json_.at_end() ? "cut short" : "not valid JSON",
                                 cells_ == 0 ? "before its first cell" : fmt::format("at cell {}", cells_))};
    }

private:
    void read_cells(std::string_view key) {
        if (key != "cells") return json_.skip();
        json_.each_item([&] { ++cells_ > kMaxCells ? json_.stop() : read_cell(); });
    }

    // Keys come in any order, so nothing is written before the cell's end.
    void read_cell() {
        Document document{.member = member_, .cell = cells_};
        CellText source;
        CellText output;
        json_.each_member([&](std::string_view key) {
            if (key == "source" || key == "input") return read_lines(source);
            if (key == "outputs") return json_.each_item([&] { read_output(output); });
            if (key != "execution_count" && key != "prompt_number") return json_.skip();
            document.execution_count = static_cast<int>(parse_integer(json_.read_short()).value_or(0));
        });
        document.is_source = true;
        emit(document, source);
        document.is_source = false;
        emit(document, output);
        if (!trim(output.text).empty()) ++cells_with_output_;
    }

    void read_output(CellText& output) {
        std::string type;
        std::string error_name;
        CellText error_value;
        CellText text;
        CellText page;
        json_.each_member([&](std::string_view key) {
            if (key == "output_type") {
                type = json_.read_short();
            } else if (key == "ename") {
                error_name = json_.read_short();
            } else if (key == "evalue") {
                read_lines(error_value);
            } else if (key == "text") {
                read_lines(text);
            } else if (key == "traceback") {
                json_.each_item([&] {
                    read_string(text);
                    text.append("\n");
                });
            } else if (key == "data") {
                read_display(text, page);
            } else {
                json_.skip();
            }
        });
        // One stream's lines can be split over outputs; every other output stands alone.
        if (type != "stream" || !after_stream_) output.end_line();
        after_stream_ = type == "stream";
        if (!page.text.empty() && (text.text.empty() || text.text.starts_with("<IPython."))) {
            HtmlText html([&](std::string_view part) { output.append(part); });
            html.write(page.text);
            return html.finish();
        }
        output.append(text);
        if (!error_name.empty() && !contains(text.text, error_name)) {
            output.append(error_name + ": ");
            output.append(error_value);
        }
    }

    void read_display(CellText& text, CellText& page) {
        json_.each_member([&](std::string_view type) {
            if (type == "text/plain") return read_lines(text);
            if (type == "text/html") return read_lines(page);
            json_.skip();
        });
    }

    // A string, or a list of strings that carry their own line feeds.
    void read_lines(CellText& into) {
        if (json_.peek() != '[') return read_string(into);
        json_.each_item([&] { read_string(into); });
    }

    void read_string(CellText& into) {
        json_.read_string([&](std::string_view part) { into.append(part); });
    }

    void emit(const Document& document, const CellText& content) {
        if (content.text.empty()) return;
        sink_.begin(document);
        sink_.write(content.text);
        sink_.end();
        if (!content.clipped) return;
        sink_.warn(fmt::format("{}{}cell {} exceeds the limit of {} MiB; its middle was left out", member_,
                               member_.empty() ? "" : ": ", document.cell, kMaxCellText >> 20));
    }

    JsonCursor json_;
    const std::string& member_;
    TextSink& sink_;
    int cells_ = 0;
    int cells_with_output_ = 0;
    bool after_stream_ = false;
};

}  // namespace

bool is_notebook(std::string_view head) {
    JsonCursor json(head);
    if (json.peek() != '{') return false;
    bool found = false;
    const auto note_if = [&](bool telling) {
        found = found || telling;
        json.skip();
    };
    json.each_member([&](std::string_view key) {
        if (key == "cells") {
            json.each_item([&] {
                json.each_member([&](std::string_view inner) {
                    note_if(inner == "cell_type" || inner == "outputs" || inner == "source" ||
                            inner == "attachments" || inner == "execution_count");
                });
            });
        } else if (key == "metadata") {
            json.each_member([&](std::string_view inner) {
                note_if(inner == "kernelspec" || inner == "language_info" || inner == "colab" ||
                        inner == "widgets");
            });
        } else {
            note_if(key == "nbformat" || key == "nbformat_minor" || key == "worksheets");
        }
    });
    return found;
}

Result<int> read_notebook(ByteSource& input, const std::string& member, TextSink& sink) {
    return NotebookReader(input, member, sink).read();
}

}  // namespace cuwhy::formats
