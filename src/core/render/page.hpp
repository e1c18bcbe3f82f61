#pragma once

#include <string>
#include <vector>

#include "render/options.hpp"

namespace cuwhy::render {

// One item of a list. Any part may be empty.
struct PageEntry {
    std::string term;
    std::string text;
    std::string command;
    std::string code;
    std::string note;
    std::string url;
    std::string see;  // the word that leads to its own page
};

struct PageSection {
    std::string heading;
    std::vector<std::string> paragraphs;
    std::vector<PageEntry> entries;
};

// A page of the built-in manual, in plain text.
struct Page {
    std::string topic;  // cause, status, xid or list
    std::string name;
    std::string title;
    std::vector<PageSection> sections;
};

std::string text(const Page& page, const Style& style = {});
std::string json(const Page& page);
std::string markdown(const Page& page);

}  // namespace cuwhy::render
