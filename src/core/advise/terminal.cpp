#include "advise/terminal.hpp"

#include <algorithm>

#include "util/pattern.hpp"
#include "util/text.hpp"

namespace cuwhy::advise {
namespace {

constexpr std::string_view kUpstreamTorchIndex = "https://download.pytorch.org/whl/";

// A log must not choose where packages come from.
std::string site_setting(const Setup& setup, const FactName& name) {
    const Fact* setting = setup.facts.best(name);
    return setting != nullptr && setting->origin == Origin::given ? setting->value : std::string();
}

// `set "NAME=value"` has no way to spell these.
std::string text_for_cmd(std::string_view value) {
    std::string text(value);
    std::ranges::replace_if(text, [](char c) { return c == '"' || c == '%' || (c & 0xE0) == 0; }, '?');
    return text;
}

// To cmd, a semicolon is only another word of the first command.
std::string with_cmds_separators(std::string_view command) {
    std::vector<std::string> pieces;
    for (const auto piece : split(command, '"'))
        pieces.push_back(pieces.size() % 2 == 0 ? replace_all(piece, "; ", " & ") : std::string(piece));
    return join(pieces, "\"");
}

}  // namespace

Terminal::Terminal(const Setup& setup)
    : shell_(!setup.platform.windows()        ? Shell::posix
             : setup.facts.holds("shell=cmd") ? Shell::cmd
                                              : Shell::powershell),
      uv_(setup.platform.installer == Platform::Installer::uv),
      notebook_(std::any_of(setup.facts.begin(), setup.facts.end(),
                            [](const Fact& fact) { return fact.is("platform=colab") && fact.firm(); })),
      index_(site_setting(setup, "site.index")),
      torch_index_(site_setting(setup, "site.torch_index")) {
    if (torch_index_.empty()) torch_index_ = kUpstreamTorchIndex;
    // A log may say where Python is, but must not choose another program for the user to run.
    static const Pattern is_a_python(R"(^(?:/|[A-Z]:\\)(?:[\w .+()@-]*[\w)][/\\])*python[\d.]*(?:\.exe)?$)",
                                     Pattern::Case::any);
    const Fact* python = setup.facts.best("python.executable");
    if (python != nullptr &&
        (python->origin == Origin::measured ||
         (is_a_python.found_in(python->value) && python->value.starts_with('/') == (shell_ == Shell::posix))))
        python_ = quote(python->value);
    const Fact* prefix = setup.facts.best("python.prefix");
    if (prefix != nullptr && prefix->origin == Origin::measured) prefix_ = quote(prefix->value);
}

std::string Terminal::command_of(std::string start, const std::vector<std::string>& words) const {
    for (const auto& word : words) start += " " + quote(word);
    return start;
}

std::string Terminal::set(std::string_view name, std::string_view value) const {
    const std::string variable(name);
    if (notebook_ && fit_for_command(value) && value.find_first_of("${") == std::string_view::npos)
        return "%env " + variable + "=" + std::string(value);
    if (shell_ == Shell::posix) return "export " + variable + "=" + quote(value);
    if (shell_ == Shell::cmd) return "set \"" + variable + "=" + text_for_cmd(value) + '"';
    // A bare word after = would be run as a command.
    const auto word = quote(value);
    return "$env:" + variable + " = " + (word == value ? "'" + word + "'" : word);
}

std::string Terminal::unset(std::string_view name) const {
    const std::string variable(name);
    if (notebook_) return "import os; os.environ.pop('" + variable + "', None)";
    if (shell_ == Shell::cmd) return set(name, "");
    return shell_ == Shell::posix ? "unset " + variable : "$env:" + variable + " = $null";
}

std::string Terminal::first_on_path(const std::vector<std::string>& folders) const {
    const auto listed = join(folders, ";") + ";";
    if (shell_ == Shell::cmd) return "set \"PATH=" + text_for_cmd(listed) + "%PATH%\"";
    return set("PATH", listed) + " + $env:PATH";
}

std::string Terminal::with(std::string_view name, std::string_view value, const std::string& command) const {
    if (shell_ != Shell::posix) return set(name, value) + "; " + command;
    return std::string(name) + "=" + quote(value) + " " + command;
}

std::string Terminal::then(const std::string& first, const std::string& second) const {
    // Windows PowerShell 5 has no &&.
    return shell_ != Shell::powershell ? first + " && " + second : first + "; if ($?) { " + second + " }";
}

// On the finished text, since only that shows whether an install names an index of its own: uv refuses two.
std::string Terminal::with_sites_indexes(const std::string& command) const {
    static const Pattern install(R"((?s)^(.*?\bpip install )([^;&|\n]*))");
    static const Pattern own_index(R"((?:^| )(?:--index-url|-i|--no-index|--default-index)\b)");
    std::string result;
    std::string_view rest = command;
    while (const auto match = index_.empty() ? std::nullopt : install.search(rest)) {
        result += (*match)[1];
        if (!own_index.found_in((*match)[2])) result += "--index-url " + quote(index_) + " ";
        result += (*match)[2];
        rest = match->rest;
    }
    // Computed fixes name the mirror themselves, and it may lie below PyTorch's own address.
    return replace_all(replace_all(result.append(rest), torch_index_, kUpstreamTorchIndex),
                       kUpstreamTorchIndex, torch_index_);
}

std::string Terminal::ready(const std::string& command) const {
    auto text = with_sites_indexes(command);
    if (shell_ == Shell::cmd) return with_cmds_separators(text);
    if (!notebook_ || text.empty() || text.starts_with("import ")) return text;
    return text.starts_with('%') ? replace_all(text, "; %env ", "\n%env ") : "!" + text;
}

std::string Terminal::python() const {
    return as_program(python_, shell_);
}

std::string Terminal::pip(std::string_view verb) const {
    if (uv_) return "uv pip " + std::string(verb) + (python_ == "python" ? "" : " --python " + python_);
    return (notebook_ ? "pip " : python() + " -m pip ") + std::string(verb);
}

std::string Terminal::pip_install() const {
    return pip("install");
}

std::string Terminal::pip_uninstall() const {
    return pip("uninstall") + (uv_ ? "" : " -y");
}

std::string Terminal::pip_list() const {
    return pip("list");
}

std::string Terminal::conda_install() const {
    return prefix_.empty() ? "conda install" : "conda install -p " + prefix_;
}

bool fit_for_command(std::string_view value) {
    constexpr std::size_t kLongest = 4096;
    const auto is_control = [](char c) { return (c & 0xE0) == 0 || c == '\x7f'; };
    return !value.empty() && value.size() <= kLongest && !value.starts_with('-') &&
           std::none_of(value.begin(), value.end(), is_control);
}

}  // namespace cuwhy::advise
