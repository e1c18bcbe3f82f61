#include <memory>

#include "cli/commands.hpp"
#include "cli/machine_options.hpp"
#include "cli/output.hpp"
#include "render/snapshot.hpp"

namespace cuwhy::cli {

Command inspect_command() {
    struct Arguments {
        std::vector<std::string> paths;
        app::MachineOptions machine{.here = true, .site = app::SiteUse::none};
        OutputOptions output;
    };
    const auto arguments = std::make_shared<Arguments>();
    Command command{
        .name = "inspect",
        .summary = "Print the facts that check goes by; as JSON, they are a snapshot",
        .examples = {"cuwhy inspect", "cuwhy inspect --json > node1.json", "cuwhy inspect build/ext.so"},
        .options = {{"PATH", "PATH",
                     "Binaries, wheels, files of pins, Caffe models, folders, or a saved image",
                     &arguments->paths}},
        .run = [arguments] {
            const auto snapshot = app::describe_machine(arguments->machine, arguments->paths);
            if (!snapshot) return print_error(snapshot.error());
            const bool as_json = arguments->output.format() == Format::json;
            return print(as_json ? app::snapshot_json(*snapshot)
                                 : render::text(*snapshot, style_of(Stream::out)));
        }};
    add_machine_options(command, arguments->machine);
    add_root_option(command, arguments->machine);
    add_format_options(command, arguments->output, {"text", "json"});
    return command;
}

Command ask_nvml_command() {
    return {.name = app::kNvmlCommand, .run = [] {
                app::answer_for_nvml();
                return kExitDone;
            }};
}

}  // namespace cuwhy::cli
