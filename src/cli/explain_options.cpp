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
    auto options = arguments.options;
    std::string typed;
    const bool reads_input = paths.empty() || std::count(paths.begin(), paths.end(), "-") > 0;
    const bool is_pasted = reads_input && host::real().standard_input().terminal;
    if (is_pasted) {
        print(kOnWindows ? "Paste the error or the log, then press Ctrl-Z and Enter on an empty line.\n"
                         : "Paste the error or the log, then press Ctrl-D on an empty line.\n",
              kExitDone, Stream::err);
        if (options.typed == nullptr) options.typed = &typed;
    }
    ProgressBar bar;
    std::uint64_t bytes_read = 0;
    auto report = app::explain(paths, options, [&](auto name, auto done, auto total) {
        bytes_read = done;
        if (!is_pasted) bar.update(name, done, total);
    });
    if (is_pasted && paths.empty()) {
        const auto file = app::file_dropped_on_terminal(*options.typed);
        if (file && file != "-") return run_explain({{*file}, arguments.options});
    }
    if (report) app::hint_at_unread(*report, paths, bytes_read);
    return report;
}

}  // namespace cuwhy::cli
