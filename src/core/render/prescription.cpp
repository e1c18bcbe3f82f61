#include "render/prescription.hpp"

#include "render/json_writer.hpp"
#include "render/screen.hpp"

namespace cuwhy::render {

std::string text(const Prescription& prescription, const Style& style) {
    Screen screen(style);
    if (!prescription.machine.empty()) screen.paragraph("for", prescription.machine);
    if (const auto& fix = prescription.fix) {
        screen.paragraph("set", fix->title, Tone::good);
        screen.verbatim(fix->code);
        if (!fix->code.empty()) screen.blank_line();
        screen.verbatim(fix->command);
        if (!fix->note.empty()) screen.item("note", fix->note);
    } else {
        screen.paragraph("no set", prescription.obstacle, Tone::error);
    }
    for (const auto& warning : prescription.warnings) screen.paragraph("warning", warning, Tone::warning);
    return screen.str();
}

std::string json(const Prescription& prescription) {
    const Fix fix = prescription.fix.value_or(Fix{});
    JsonWriter out;
    out.object([&] {
        out.key("schema").number(1);
        out.optional("machine", prescription.machine);
        out.optional("title", fix.title);
        out.optional("obstacle", prescription.obstacle);
        write_packages(out, "install", fix.install);
        out.key("command").string(fix.command);
        out.optional("code", fix.code);
        out.optional("note", fix.note);
        out.key("warnings").strings(prescription.warnings);
    });
    return out.str();
}

}  // namespace cuwhy::render
