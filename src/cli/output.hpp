#pragma once

#include <string>
#include <string_view>

#include "cli/command.hpp"
#include "host/terminal.hpp"
#include "model/answers.hpp"
#include "render/options.hpp"
#include "util/result.hpp"

// What the commands print, and how. Each print function returns the exit status to end with.
namespace cuwhy::cli {

enum class Format { text, json, markdown, html };
using host::Stream;

struct OutputOptions {
    std::string format_name = "text";
    bool json = false;
    bool all = false;
    std::string typed;  // the standard input that was diagnosed, for HTML to show

    Format format() const;
};

inline const std::vector<std::string> kReportFormats{"text", "json", "markdown", "html"};

// Adds --format and --json. A command that lacks a format leaves it out of `formats`.
void add_format_options(Command& command, OutputOptions& output,
                        std::vector<std::string> formats = kReportFormats);
// Those and --all, for a command that prints a report.
void add_report_options(Command& command, OutputOptions& output,
                        std::vector<std::string> formats = kReportFormats);

// The stream's width, and whether it takes colour, going by the terminal, COLUMNS, NO_COLOR and FORCE_COLOR.
render::Style style_of(Stream stream);

// Returns `status`, also if the reader has closed the pipe; kExitBadCall, with a message, if the text
// could not be written for any other reason.
int print(std::string_view text, int status = kExitDone, Stream stream = Stream::out);

// `options` gives the mode and the words for all being well; the rest of it is filled in here.
std::string format_report(const Report& report, const OutputOptions& output, render::Options options = {},
                          Stream stream = Stream::out);
std::string format_html(Answers answers, const OutputOptions& output, render::Options options = {});
// For explain: returns kExitDone whatever was found.
int print_report(const Report& report, const OutputOptions& output);
// For check and fleet: returns kExitFault if a fault is likely or more.
int print_faults(const Report& report, const OutputOptions& output, std::string all_well = {});

// "cuwhy: MESSAGE" on standard error, made printable.
int print_error(const Error& error, int status = kExitBadCall);

}  // namespace cuwhy::cli
