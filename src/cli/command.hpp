#pragma once

#include <functional>
#include <string>
#include <variant>
#include <vector>

// Commands describe themselves here, so that only parser.cpp includes CLI11.
namespace cuwhy::cli {

inline constexpr int kExitDone = 0;
inline constexpr int kExitFault = 1;
inline constexpr int kExitBadCall = 2;

struct Option {
    std::string name;        // "--gpu", or "PATH" for a positional argument
    std::string value_name;  // empty for a flag
    std::string help;
    std::variant<bool*, std::string*, std::vector<std::string>*> target;
    std::vector<std::string> choices;
    bool hidden = false;
    std::string short_name;
};

struct Command {
    std::string name;
    std::string summary;  // empty for a command that cuwhy runs for itself
    std::vector<std::string> examples;
    std::vector<Option> options;  // their targets live as long as `run`
    std::function<int()> run;
    // Takes, untouched, all that follows `--` or the options: another program's command line.
    std::vector<std::string>* wrapped = nullptr;
    int bad_call_status = kExitBadCall;
};

std::vector<Command> all_commands();

// Parses the arguments, runs the command, and returns the exit status.
int dispatch(std::vector<std::string> arguments);

}  // namespace cuwhy::cli
