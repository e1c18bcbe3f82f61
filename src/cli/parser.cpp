#include <CLI/CLI.hpp>
#include <algorithm>
#include <sstream>

#include "cli/command.hpp"
#include "cli/manual.hpp"
#include "cli/output.hpp"
#include "host/host.hpp"
#include "util/path.hpp"
#include "util/text.hpp"

namespace cuwhy::cli {
namespace {

CLI::App& add_command(CLI::App& app, const Command& command) {
    auto* subcommand = app.add_subcommand(command.name, command.summary);
    if (command.summary.empty()) subcommand->group("");
    return *subcommand;
}

void bind_option(CLI::App& app, const Option& option) {
    const auto names = option.short_name.empty() ? option.name : option.short_name + "," + option.name;
    CLI::Option* bound = nullptr;
    if (auto* const* flag = std::get_if<bool*>(&option.target)) {
        bound = app.add_flag(names, **flag, option.help);
    } else if (auto* const* single = std::get_if<std::string*>(&option.target)) {
        bound = app.add_option(names, **single, option.help);
    } else {
        bound = app.add_option(names, *std::get<std::vector<std::string>*>(option.target), option.help);
        // Or `--gpu A100 job.log` would take the path for a second GPU.
        if (option.name.starts_with('-')) bound->allow_extra_args(false);
    }
    bound->type_name(option.value_name);
    if (!option.choices.empty()) bound->check(CLI::IsMember(option.choices));
    if (option.hidden) bound->group("");
}

// `explain` may be left out before an option or a path. A command goes before a file of its name.
bool implies_explain(const std::vector<std::string>& arguments, const std::vector<Command>& commands) {
    if (arguments.empty()) return true;
    const std::string& first = arguments.front();
    if (first == "-h" || first == "--help" || first == "--version") return false;
    if (first.starts_with('-') || first.find_first_of("/.\\") != std::string::npos) return true;
    const auto is_named = [&](const Command& command) { return command.name == first; };
    return std::none_of(commands.begin(), commands.end(), is_named) && host::real().stat(first);
}

int reject_word(const std::string& word, const std::vector<Command>& commands) {
    if (contains(word, " "))
        return print_error(
            {"that is neither a command nor a file. To have an error explained, run `cuwhy` alone and paste "
             "it"});
    std::string advice = "There is no file or folder of that name either; `cuwhy --help` lists the commands.";
    for (const auto& command : commands) {
        if (!command.summary.empty() && edit_distance(word, command.name) <= 2)
            advice = "Did you mean `cuwhy " + command.name + "`?";
    }
    return print_error({"there is no command '" + word + "'. " + advice});
}

// CLI11 would split `[a,b]`, and take the other program's options for ours.
void split_off_wrapped(const Command& command, std::vector<std::string>& arguments) {
    auto word = arguments.begin() + 1;
    while (word != arguments.end() && *word != "--" && word->starts_with('-')) {
        const auto takes_value = [&](const Option& option) {
            return option.name == *word && !option.value_name.empty();
        };
        const bool has_value = std::any_of(command.options.begin(), command.options.end(), takes_value);
        word += has_value && word + 1 != arguments.end() ? 2 : 1;
    }
    command.wrapped->assign(word != arguments.end() && *word == "--" ? word + 1 : word, arguments.end());
    arguments.erase(word, arguments.end());
}

// CLI11 wants the last one first.
std::vector<std::string> expanded_and_reversed(const std::vector<std::string>& arguments) {
    std::vector<std::string> expanded;
    for (const auto& word : arguments) {
        for (auto& path : host::expand_argument(word)) expanded.push_back(std::move(path));
    }
    std::ranges::reverse(expanded);
    return expanded;
}

constexpr const char* kWaysIn = R"(.

  a job has failed            cuwhy train.log
  it fails or hangs at times  cuwhy run -- python train.py
  will it run here?           cuwhy check
  which versions go together  cuwhy prescribe torch
  all commands                cuwhy --help

)";

}  // namespace

int dispatch(std::vector<std::string> arguments) {
    const auto commands = all_commands();
    if (kOnWindows && arguments.size() <= 2) std::ranges::replace(arguments, "/?", "--help");
    if (!arguments.empty() && (arguments[0] == "help" || arguments[0] == "version") &&
        !host::real().exists(arguments[0])) {
        arguments.resize(std::min<std::size_t>(arguments.size(), 2));  // or `help run JOB` would run it
        arguments.push_back("--" + arguments[0]);
        arguments.erase(arguments.begin());
    }
    if (arguments.empty() && host::real().standard_input().terminal)
        print(std::string(kTagline) + kWaysIn, kExitDone, Stream::err);
    if (implies_explain(arguments, commands)) arguments.insert(arguments.begin(), "explain");
    const auto chosen = std::find_if(commands.begin(), commands.end(), [&](const Command& command) {
        return command.name == arguments.front();
    });
    if (chosen == commands.end() && !arguments.front().starts_with('-'))
        return reject_word(arguments.front(), commands);

    CLI::App app(std::string(kTagline) + ".", "cuwhy");
    app.set_version_flag("--version", "cuwhy " CUWHY_VERSION);
    app.footer(
        "Examples:\n  cuwhy train.log\n  cuwhy check\n  cuwhy run -- python train.py\n\n"
        "`cuwhy COMMAND --help` shows a command's options, with examples.");
    if (chosen == commands.end()) {
        for (const auto& command : commands) add_command(app, command);
    } else {
        // It alone, or CLI11 would take a file called `run` for a second command.
        auto& subcommand = add_command(app, *chosen);
        subcommand.footer("Examples:\n  " + join(chosen->examples, "\n  "));
        for (const auto& option : chosen->options) bind_option(subcommand, option);
        if (chosen->wrapped != nullptr) split_off_wrapped(*chosen, arguments);
    }
    try {
        app.parse(expanded_and_reversed(arguments));
    } catch (const CLI::ParseError& error) {
        if (std::ostringstream help; app.exit(error, help) == 0) return print(help.str());
        return chosen == commands.end() ? kExitBadCall : chosen->bad_call_status;
    }
    return chosen->run();
}

}  // namespace cuwhy::cli
