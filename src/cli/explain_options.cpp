#include "cli/explain_options.hpp"

#include <algorithm>

#include "app/dropped.hpp"
#include "cli/machine_options.hpp"
#include "cli/output.hpp"
#include "cli/progress.hpp"
#include "util/path.hpp"

namespace cuwhy::cli {

void add_explain_options(Command& command, ExplainArguments& arguments) {
    command.options.insert(
        command.options.end(),
        {{"PATH", "", "Logs, notebooks, archives or folders; - or none reads standard input",
          &arguments.paths},
         {"--here", "", "The job ran on this machine: use its GPU, driver and active environment too",
          &arguments.options.machine.here},
         {"--tried", "CAUSE", "Rank again without a cause whose fix did not help; may be repeated",
          &arguments.options.tried},
         {"--answer", "ID=yes|no", "Answer the report's question, or ID=skip it; may be repeated",
          &arguments.options.answers}});
    add_machine_options(command, arguments.options.machine);
}

void keep_input_for_html(ExplainArguments& arguments, OutputOptions& output) {
    if (output.format() == Format::html) arguments.options.typed = &output.typed;
}

Result<Report> run_explain(const ExplainArguments& arguments) {
    const auto& paths = arguments.paths;
    const bool reads_input = paths.empty() || std::count(paths.begin(), paths.end(), "-") > 0;
    if (reads_input && host::real().standard_input().terminal) {
        print(kOnWindows ? "Paste the error or the log, then press Ctrl-Z and Enter on an empty line.\n"
                         : "Paste the error or the log, then press Ctrl-D on an empty line.\n",
              kExitDone, Stream::err);
        return app::explain(paths, arguments.options);
    }
    ProgressBar bar;
    auto report = app::explain(paths, arguments.options,
                               [&](auto name, auto done, auto total) { bar.update(name, done, total); });
    if (report) app::point_to_check(*report, paths);
    return report;
}

}  // namespace cuwhy::cli
