#include "render/page.hpp"

#include "render/json_writer.hpp"
#include "render/markdown_text.hpp"
#include "render/screen.hpp"

namespace cuwhy::render {
namespace {

std::string entry_markdown(const PageEntry& entry) {
    std::string line = entry.see.empty() ? markdown_prose(entry.term) : markdown_code(entry.term);
    if (!line.empty() && !entry.text.empty()) line += ": ";
    line += entry.url.empty() ? markdown_prose(entry.text) : markdown_link(entry.text, entry.url);
    if (!entry.note.empty()) line += ". " + markdown_prose(entry.note);
    const std::string blocks = markdown_fence(entry.command, "sh") + markdown_fence(entry.code, "");
    return "- " + line + (blocks.empty() ? "\n" : "\n\n" + blocks);
}

}  // namespace

std::string text(const Page& page, const Style& style) {
    Screen screen(style);
    screen.paragraph(page.name, page.title);
    for (const auto& section : page.sections) {
        screen.blank_line();
        if (!section.heading.empty()) screen.paragraph(section.heading, {});
        for (const auto& paragraph : section.paragraphs) {
            if (&paragraph != section.paragraphs.data()) screen.blank_line();
            screen.paragraph({}, paragraph, Tone::plain, section.heading.empty() ? 0 : 2);
        }
        for (const auto& entry : section.entries) {
            screen.paragraph(entry.term, entry.text, Tone::margin, 2);
            for (const auto* block : {&entry.command, &entry.code, &entry.url}) screen.verbatim(*block, 4);
            if (!entry.note.empty()) screen.paragraph({}, entry.note, Tone::plain, 4);
        }
    }
    return screen.str();
}

std::string json(const Page& page) {
    JsonWriter out;
    const auto entry_members = [&](const PageEntry& entry) {
        out.optional("term", entry.term);
        out.optional("text", entry.text);
        out.optional("command", entry.command);
        out.optional("code", entry.code);
        out.optional("note", entry.note);
        out.optional("url", entry.url);
        out.optional("see", entry.see);
    };
    out.object([&] {
        out.key("schema").number(1);
        out.key("kind").string("page");
        out.key("topic").string(page.topic);
        out.key("name").string(page.name);
        out.key("title").string(page.title);
        out.key("sections").objects(page.sections, [&](const PageSection& section) {
            out.key("heading").string(section.heading);
            out.key("paragraphs").strings(section.paragraphs);
            out.key("entries").objects(section.entries, entry_members);
        });
    });
    return out.str();
}

std::string markdown(const Page& page) {
    std::string out = "### " + markdown_code(page.name) + (page.name.empty() ? "" : ": ") +
                      markdown_prose(page.title) + "\n";
    for (const auto& section : page.sections) {
        if (!out.ends_with("\n\n")) out += '\n';
        if (!section.heading.empty()) out += "**" + markdown_prose(section.heading) + ":**\n\n";
        for (const auto& paragraph : section.paragraphs) out += markdown_prose(paragraph) + "\n\n";
        for (const auto& entry : section.entries) out += entry_markdown(entry);
    }
    if (out.ends_with("\n\n")) out.pop_back();
    return out;
}

}  // namespace cuwhy::render
