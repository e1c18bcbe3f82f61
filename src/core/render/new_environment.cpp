#include "render/new_environment.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "render/json_writer.hpp"
#include "render/report.hpp"
#include "render/screen.hpp"
#include "util/byte_size.hpp"
#include "util/text.hpp"

namespace cuwhy::render {
namespace {

using Stage = NewEnvironment::State;
using PackageRemarks = std::vector<NewEnvironment::Remark>;

void list_remarks(Screen& screen, std::string_view heading, const PackageRemarks& remarks, Tone tone) {
    if (!remarks.empty()) screen.paragraph(heading, {}, tone);
    for (const auto& [package, text] : remarks) screen.item(package, text);
}

void write_sizes(Screen& screen, const NewEnvironment& made) {
    const auto room =
        made.free_bytes ? ", and " + format_bytes(*made.free_bytes) + " is free for the new one" : "";
    screen.paragraph("size", fmt::format("the old environment takes {}{}. The size of the new one and of its "
                                         "downloads is not known until the installer has chosen.",
                                         format_bytes(made.old_bytes), room));
    if (made.free_bytes && *made.free_bytes < made.old_bytes)
        screen.paragraph("warning", "an environment as large as the old one would not fit", Tone::warning);
}

void write_package_remarks(JsonWriter& out, std::string_view name, std::string_view field,
                           const PackageRemarks& remarks) {
    out.key(name).objects(remarks, [&](const NewEnvironment::Remark& remark) {
        out.key("package").string(remark.package);
        out.key(field).string(remark.text);
    });
}

}  // namespace

std::string plan_text(const NewEnvironment& made, const Style& style) {
    Screen screen(style);
    if (made.state == Stage::unneeded) {
        screen.paragraph("nothing to build", "no fix prescribes other packages for " + made.old_path);
        const Options options{.style = style, .mode = made.from_log ? Mode::rivals : Mode::independent};
        return text(made.before, options) + "\n" + screen.str();
    }
    screen.paragraph(fmt::format("fix[{}]", made.cause), made.summary);
    screen.line("from:", Tone::strong, " " + made.old_path + ", which stays as it is");
    screen.line("into:", Tone::strong, " " + made.path);
    std::vector<std::string> moved;
    moved.reserve(made.fix.install.size());
    for (const auto& [package, version, cuda] : made.fix.install)
        moved.push_back(package + " " + version + (cuda.empty() ? "" : " (CUDA " + cuda + ")"));
    screen.paragraph("install", join(moved, ", "), Tone::good);
    if (!made.carried.empty()) {
        screen.paragraph("carry over",
                         fmt::format("{} of the other packages, {}", made.carried.size(),
                                     made.carried.front().version.empty()
                                         ? "in the versions that the installer picks for this Python"
                                         : "in their versions where the new set allows"));
    }
    if (!made.for_installer.empty())
        screen.paragraph("leave to the installer", join(made.for_installer, ", "));
    list_remarks(screen, "not carried over", made.not_carried, Tone::warning);
    if (!made.fix.note.empty()) screen.paragraph("note", made.fix.note);
    for (const auto& warning : made.before.warnings) screen.paragraph("warning", warning, Tone::warning);
    screen.paragraph("commands", {});
    for (const auto& command : made.commands) screen.verbatim(command);
    write_sizes(screen, made);
    return screen.str();
}

std::string outcome_text(const NewEnvironment& made, const Style& style) {
    Screen built(style);
    if (made.state == Stage::failed) {
        built.paragraph("failed", made.failure, Tone::error);
        return "\n" + built.str();
    }
    built.line("built:", Tone::good, " " + made.path + ", " + format_bytes(made.bytes));
    list_remarks(built, "the installer also moved", made.changed, Tone::strong);
    list_remarks(built, "not carried over", made.not_carried, Tone::warning);
    built.paragraph("imported", join(made.imported, ", "), Tone::good);
    list_remarks(built, "failed to import", made.not_imported, Tone::error);
    Screen last(style);
    last.paragraph("switch", made.state == Stage::ready ? "" : "once the errors above are mended");
    last.verbatim(made.switch_command);
    last.item({}, "The folder cannot be moved or renamed.");
    const Options options{.style = style, .mode = Mode::independent, .all_well = made.all_well};
    return "\n" + built.str() + text(made.after, options) + last.str();
}

std::string json(const NewEnvironment& made) {
    constexpr std::array kStages{"nothing-to-build", "planned", "failed", "faulty", "ready"};
    JsonWriter out;
    out.object([&] {
        out.key("schema").number(1);
        out.key("kind").string("environment");
        out.key("state").string(kStages.at(static_cast<std::size_t>(made.state)));
        out.key("from").string(made.old_path);
        out.key("path").string(made.path);
        out.optional("cause", made.cause);
        write_packages(out, "install", made.fix.install);
        write_packages(out, "carried", made.carried);
        out.key("left_to_installer").strings(made.for_installer);
        write_package_remarks(out, "not_carried", "reason", made.not_carried);
        out.key("commands").strings(made.commands);
        if (made.state != Stage::unneeded) out.key("old_bytes").number(made.old_bytes);
        if (made.free_bytes) out.key("free_bytes").number(*made.free_bytes);
        out.optional("failure", made.failure);
        out.key("before").object([&] { write_report(out, made.before); });
        if (made.state < Stage::faulty) return;
        out.key("bytes").number(made.bytes);
        write_package_remarks(out, "changed", "change", made.changed);
        out.key("imported").strings(made.imported);
        write_package_remarks(out, "not_imported", "error", made.not_imported);
        out.key("switch").string(made.switch_command);
        out.key("after").object([&] { write_report(out, made.after); });
    });
    return out.str();
}

}  // namespace cuwhy::render
