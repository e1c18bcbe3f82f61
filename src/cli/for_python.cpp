// What python/cuwhy runs. It prints the report as JSON, text and HTML with NULs between, so that all are of
// one moment.
#include <memory>

#include "app/check.hpp"
#include "app/in_python.hpp"
#include "app/view.hpp"
#include "cli/commands.hpp"
#include "cli/explain_options.hpp"
#include "render/html/view.hpp"
#include "render/report.hpp"
#include "util/text.hpp"

namespace cuwhy::cli {
namespace {

struct PythonArguments {
    ExplainArguments input;
    app::PythonProcess process;
    std::string pid;
    std::string name;
    bool check = false;
};

Result<Report> report_for_python(const PythonArguments& arguments) {
    const auto& [paths, options] = arguments.input;
    if (arguments.check) return app::check_in_python(arguments.process, options.machine, paths);
    if (!paths.empty()) return app::explain(paths, options);
    const auto input = host::real().standard_input();
    if (arguments.pid.empty()) return app::explain_stream(*input.bytes, arguments.name, options);
    return app::explain_in_python(*input.bytes, arguments.name, arguments.process, options);
}

int answer_python(PythonArguments& arguments) {
    arguments.process.pid = static_cast<int>(parse_integer(arguments.pid).value_or(0));
    const auto report = report_for_python(arguments);
    if (!report) return print_error(report.error());
    render::Options options{.style = {style_of(Stream::out).width, /*colour=*/true}};
    if (arguments.check) {
        options.mode = render::Mode::independent;
        options.all_well = app::all_well(*report);
    }
    return print(render::json(*report) + '\0' + render::text(*report, options) + '\0' +
                 render::html_cell(app::find_answers(*report, false), options));
}

}  // namespace

Command for_python_command() {
    const auto arguments = std::make_shared<PythonArguments>();
    auto& process = arguments->process;
    Command command{.name = "for-python",
                    .options = {{"--check", "", "Check, rather than explain", &arguments->check},
                                {"--name", "TEXT", "What to call standard input", &arguments->name},
                                {"--process", "PID", "The caller, if it is what failed", &arguments->pid},
                                {"--executable", "FILE", "Its interpreter", &process.executable},
                                {"--prefix", "DIR", "Its environment", &process.prefix},
                                {"--memory", "FILE", "Its memory snapshot", &process.memory_snapshot},
                                {"--fact", "NAME=VALUE", "What it has imported", &process.facts}},
                    .run = [arguments] { return answer_python(*arguments); }};
    add_explain_options(command, arguments->input);
    return command;
}

}  // namespace cuwhy::cli
