#include "mcp/tools.hpp"

#include "app/about.hpp"
#include "app/check.hpp"
#include "app/explain.hpp"
#include "render/report.hpp"
#include "render/snapshot.hpp"

namespace cuwhy::mcp {
namespace {

// Wrapping costs tokens, and cutting a quoted line costs evidence.
constexpr render::Style kUnwrapped{.width = 400};

// Standard input carries the protocol, and a pipe or a device could keep the server waiting for ever.
Result<Done> require_files(const Arguments& arguments) {
    auto paths = arguments.list("paths");
    if (!arguments.text("snapshot").empty()) paths.push_back(arguments.text("snapshot"));
    for (const auto& path : paths) {
        if (path == "-" || host::real().is(path, host::Kind::other))
            return Error{path + ": only files and folders can be read"};
    }
    return Done{};
}

app::MachineOptions machine_of(const Arguments& arguments, bool here) {
    return {.gpus = arguments.list("gpus"),
            .driver = arguments.text("driver"),
            .env = arguments.text("env"),
            .snapshot = arguments.text("snapshot"),
            .here = here};
}

Result<std::string> explain_tool(const Arguments& arguments) {
    if (const auto files = require_files(arguments); !files) return files.error();
    const auto paths = arguments.list("paths");
    const auto text = arguments.text("text");
    if (paths.empty() == text.empty()) return Error{"give either `text` or `paths`"};
    const app::ExplainOptions options{machine_of(arguments, arguments.flag("here")), arguments.list("tried"),
                                      arguments.list("answers")};
    MemorySource paste(text);
    const auto report =
        paths.empty() ? app::explain_stream(paste, "<paste>", options) : app::explain(paths, options);
    if (!report) return report.error();
    return arguments.flag("json") ? render::json(*report) : render::text(*report, {kUnwrapped});
}

Result<std::string> check_tool(const Arguments& arguments) {
    if (const auto files = require_files(arguments); !files) return files.error();
    const auto report = app::check(machine_of(arguments, true), arguments.list("paths"));
    if (!report) return report.error();
    if (arguments.flag("json")) return render::json(*report);
    return render::text(
        *report,
        {.style = kUnwrapped, .mode = render::Mode::independent, .all_well = app::all_well(*report)});
}

Result<std::string> inspect_tool(const Arguments& arguments) {
    if (const auto files = require_files(arguments); !files) return files.error();
    auto machine = machine_of(arguments, true);
    machine.site = app::SiteUse::none;
    const auto snapshot = app::describe_machine(machine, arguments.list("paths"));
    if (!snapshot) return snapshot.error();
    return arguments.flag("json") ? app::snapshot_json(*snapshot) : render::text(*snapshot, kUnwrapped);
}

Result<std::string> about_tool(const Arguments& arguments) {
    const auto page = app::about(arguments.text("word"));
    if (!page) return page.error();
    return arguments.flag("json") ? render::json(*page) : render::text(*page, kUnwrapped);
}

constexpr Parameter kJson{"json", Type::flag, "Return the whole result as JSON, which is longer"};
constexpr Parameter kFiles{
    "paths", Type::list,
    "Binaries, wheels, requirements files, Caffe models, or folders of them. With none, "
    "this machine and its Python environment"};

std::vector<Parameter> with_machine(std::vector<Parameter> parameters) {
    parameters.insert(parameters.end(),
                      {{"gpus", Type::list, "Take these to be the GPUs: names such as RTX 5090, or sm_NN"},
                       {"driver", Type::text, "Take this to be the driver's version, such as 570"},
                       {"env", Type::text, "The folder of the virtual or conda environment to read"},
                       {"snapshot", Type::text, "A file from `cuwhy inspect --json`, for another machine"},
                       kJson});
    return parameters;
}

}  // namespace

std::vector<std::string> Arguments::list(std::string_view name) const {
    const auto found = values.find(name);
    return found == values.end() ? std::vector<std::string>{} : found->second;
}

std::string Arguments::text(std::string_view name) const {
    auto all = list(name);
    return all.empty() ? std::string() : std::move(all.front());
}

std::span<const Tool> tools() {
    static const std::vector<Tool> kTools{
        {"explain",
         "Name the root cause of a CUDA, cuDNN, NCCL or GPU failure, with its evidence, confidence and fix. "
         "Given stack dumps, flight recorder dumps or memory snapshots, name the rank and line at fault. "
         "Pass log files by path rather than reading them: they may be gigabytes, or compressed.",
         with_machine(
             {{"text", Type::text, "A pasted error or log, if there are no paths"},
              {"paths", Type::list, "Logs, dumps, notebooks, archives, or folders of them"},
              {"here", Type::flag, "The job ran on this machine: use its GPU, driver and environment too"},
              {"tried", Type::list, "Causes whose fixes did not help"},
              {"answers", Type::list,
               "Answers to the questions of earlier reports, each as ID=yes, ID=no or ID=skip"}}),
         explain_tool},
        {"check",
         "Predict GPU failures of this machine and its Python environment, or of the given files: missing "
         "kernels for a GPU, a driver that is too old, libraries that are missing or shadowed.",
         with_machine({kFiles}), check_tool},
        {"inspect",
         "List facts without judging: GPUs, driver, framework builds, and for a binary the GPU architectures "
         "that it has kernels for and the libraries that the loader would give it.",
         with_machine({kFiles}), inspect_tool},
        {"about",
         "The manual page of a cause, a CUDA or cuDNN status, or an Xid.",
         {{"word", Type::text,
           "Such as gpu-too-new, CUDNN_STATUS_INTERNAL_ERROR or xid 79. With none, the causes are listed"},
          kJson},
         about_tool}};
    return kTools;
}

}  // namespace cuwhy::mcp
