#pragma once

#include "render/html/view.hpp"

namespace cuwhy::render {

// The user's lines with the evidence marked, and the links that lead to them.
class LogPane {
public:
    explicit LogPane(const View& view);

    // Nothing if no line is known.
    Html html() const;
    // `document` counts the view's logs.
    bool shows(std::size_t document, std::uint64_t line) const {
        return logs_[document].lines.contains(line);
    }
    // `content` as a link to the line; as it is if the pane does not show that line.
    Html link(const Place& place, const Html& content) const;

private:
    struct Mark {
        bool failure = false;
        std::vector<std::string> notes;
    };

    void mark(const Quote& quote, bool failure);
    void keep_only_context();
    std::size_t index_of(const Place& place) const;
    Html document_html(std::size_t index) const;

    std::vector<LogText> logs_;
    std::map<std::pair<std::size_t, std::uint64_t>, Mark> marks_;  // by document and line
};

}  // namespace cuwhy::render
