#include "cli/manual.hpp"

#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "util/text.hpp"

namespace cuwhy::cli {
namespace {

constexpr std::string_view kManOpening = R"(.SH DESCRIPTION
cuwhy reads a failed job's log, or this machine and its Python environment, names the root cause with
its evidence, and gives the fix.
It needs no root, Python, CUDA or network.
.PP
.B explain
may be left out before a path with a / or . in it, or with piped input.
)";

constexpr std::string_view kManClosing = R"(.SH EXIT STATUS
.TP
0
The job was done, whatever \fBexplain\fR found.
.TP
1
\fBcheck\fR or \fBfleet\fR found a likely fault, \fBdiff\fR a difference, or \fBfix\fR or \fBundo\fR could
not make a change, or \fBfix \-\-into\fR a sound environment.
.TP
2
A wrong call, unreadable input, or output that could not be written.
.PP
\fBrun\fR ends as its command did; 125, 126 and 127 mean what they do for \fBenv\fR(1).
.SH ENVIRONMENT
.TP
.B COLUMNS
The width of the text.
.TP
.BR NO_COLOR ", " FORCE_COLOR
Turn colour off, or on outside a terminal.
.TP
.B CUWHY_SITE
The site's settings file, or \fBoff\fR for none.
.SH FILES
.TP
.IR $XDG_CONFIG_HOME/cuwhy/site.toml ", " $XDG_CONFIG_DIRS/cuwhy/site.toml ", " /etc/cuwhy/site.toml
The site's GPUs, drivers, package index and accepted faults. The first that exists is read.
.SH SEE ALSO
\fBcuwhy about\fR lists the causes, each of which has a page.
)";

// Examples must survive being pasted, so no hyphen or quote may turn typographic.
std::string roff(std::string_view text) {
    std::string escaped = "\\&";
    for (const char c : text) {
        switch (c) {
            case '\\':
                escaped += "\\e";
                break;
            case '-':
                escaped += "\\-";
                break;
            case '\'':
                escaped += "\\(aq";
                break;
            case '`':
                escaped += "\\(ga";
                break;
            default:
                escaped += c;
        }
    }
    return escaped;
}

std::string man_section(const Command& command) {
    std::string usage = "cuwhy " + command.name;
    std::string options;
    for (const auto& option : command.options) {
        const bool positional = !option.name.starts_with('-');
        const bool many = std::holds_alternative<std::vector<std::string>*>(option.target);
        if (positional) usage += many ? " [" + option.name + "...]" : " " + option.name;
        const auto value = option.choices.empty() ? option.value_name : join(option.choices, "|");
        options += fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}.\n", roff(option.name),
                               roff(positional ? "" : value), roff(option.help));
    }
    if (command.wrapped != nullptr) usage += " -- COMMAND...";
    auto section = fmt::format(".SS {}\n{}.\n{}.PP\n.EX\n", roff(usage), roff(command.summary), options);
    for (const auto& example : command.examples) section += roff("$ " + example) + "\n";
    return section + ".EE\n";
}

}  // namespace

std::vector<Command> public_commands() {
    auto commands = all_commands();
    std::erase_if(commands, [](const Command& command) { return command.summary.empty(); });
    for (auto& command : commands)
        std::erase_if(command.options, [](const Option& option) { return option.hidden; });
    return commands;
}

std::string man_page() {
    auto page = fmt::format(
        ".TH CUWHY 1 \"\" \"cuwhy {}\"\n.nh\n.ad l\n.SH NAME\ncuwhy \\- {}\n.SH SYNOPSIS\n"
        "\\fBcuwhy\\fR [\\fICOMMAND\\fR] [\\fIOPTION\\fR...] [\\fIARGUMENT\\fR...]\n{}.SH COMMANDS\n",
        CUWHY_VERSION, kTagline, kManOpening);
    for (const auto& command : public_commands()) page += man_section(command);
    return page.append(kManClosing);
}

Command man_page_command() {
    return {.name = "man-page", .run = [] { return print(man_page()); }};
}

}  // namespace cuwhy::cli
