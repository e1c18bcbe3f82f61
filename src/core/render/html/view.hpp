#pragma once

#include "model/answers.hpp"
#include "model/log_text.hpp"
#include "model/prescription.hpp"
#include "render/html/markup.hpp"
#include "render/options.hpp"
#include "render/page.hpp"

// The one HTML rendering of a report: the page and notebooks show it, and `--format html` as a file.
namespace cuwhy::render {

struct View {
    Answers answers;
    std::vector<LogText> logs;  // lines that the report quotes are shown even if they are not here
    Options options;
    bool served = false;     // cuwhy stands behind it, so it may ask for facts and link to the causes
    bool in_a_cell = false;  // of a notebook, where the log stands above it and room is short
};

Html html_view(const View& view);
// A whole document that needs nothing else. It is redacted as Markdown is.
std::string html_file(View view);

// For a notebook: it has no script, and its style reaches nothing outside it.
std::string html_cell(Answers answers, Options options);

Html html_prescription(const Prescription& prescription);

struct PagePlace {
    std::string (*address_of)(std::string_view subject) =
        nullptr;                // without it, nothing links to other pages
    bool stands_alone = false;  // its title is the document's first heading
};

// A page of the manual.
Html html_page(const Page& page, const PagePlace& place);
std::string html_file(const Page& page);

// Of the embedded files; the served page uses them too.
std::string_view view_style();
std::string_view view_script();

}  // namespace cuwhy::render
