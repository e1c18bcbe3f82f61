#include "cli/output.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "app/check.hpp"
#include "app/view.hpp"
#include "host/host.hpp"
#include "render/printable.hpp"
#include "render/report.hpp"
#include "util/text.hpp"

namespace cuwhy::cli {
namespace {

constexpr int kWidestText = 120;

std::string setting(std::string_view name) {
    return host::real().variable(name).value_or("");
}

render::Options with_own_names(render::Options options) {
    options.private_users.push_back(host::real().user_name(host::real().uid()));
    options.private_users.push_back(setting("USER"));
    options.private_hosts.push_back(host::real().host_name());
    return options;
}

}  // namespace

Format OutputOptions::format() const {
    if (json || format_name == "json") return Format::json;
    if (format_name == "markdown") return Format::markdown;
    return format_name == "html" ? Format::html : Format::text;
}

void add_format_options(Command& command, OutputOptions& output, std::vector<std::string> formats) {
    command.options.push_back({"--format", "FORMAT", "How to print the result; text by default",
                               &output.format_name, std::move(formats)});
    command.options.push_back({"--json", "", "Short for --format json", &output.json});
}

void add_report_options(Command& command, OutputOptions& output, std::vector<std::string> formats) {
    add_format_options(command, output, std::move(formats));
    command.options.push_back({"--all", "", "Leave nothing out of the text to fit the screen", &output.all});
}

render::Style style_of(Stream stream) {
    render::Style style;
    if (const int columns = host::columns_of(stream); columns > 0)
        style.width = std::min(columns, kWidestText);
    if (const auto asked = parse_integer(setting("COLUMNS")).value_or(0); asked > 0) {
        style.width = static_cast<int>(std::min<std::int64_t>(asked, 1000));
    }
    const bool forced = !setting("FORCE_COLOR").empty() && setting("FORCE_COLOR") != "0";
    style.colour = setting("NO_COLOR").empty() && (forced || host::shows_colour(stream));
    return style;
}

int print(std::string_view text, int status, Stream stream) {
    const int failure = host::write_stream(stream, text);
    if (failure == 0 || failure == EPIPE) return status;
    return print_error({std::string("cannot write the output: ") + std::strerror(failure), failure});
}

std::string format_report(const Report& report, const OutputOptions& output, render::Options options,
                          Stream stream) {
    options.all = output.all;
    switch (output.format()) {
        case Format::json:
            return render::json(report);
        case Format::markdown:
            return render::markdown(report, with_own_names(std::move(options)));
        case Format::html:
            return format_html(app::find_answers(report, false), output, std::move(options));
        case Format::text:
            break;
    }
    options.style = style_of(stream);
    return render::text(report, options);
}

std::string format_html(Answers answers, const OutputOptions& output, render::Options options) {
    auto view = app::view_of(std::move(answers), output.typed);
    view.options = with_own_names(std::move(options));
    return render::html_file(std::move(view));
}

int print_report(const Report& report, const OutputOptions& output) {
    return print(format_report(report, output));
}

int print_faults(const Report& report, const OutputOptions& output, std::string all_well) {
    const bool fault = app::has_fault(report);
    const render::Options options{.mode = render::Mode::independent, .all_well = std::move(all_well)};
    return print(format_report(report, output, options), fault ? kExitFault : kExitDone);
}

int print_error(const Error& error, int status) {
    host::write_stream(Stream::err, "cuwhy: " + render::printable(error.message) + "\n");
    return status;
}

}  // namespace cuwhy::cli
