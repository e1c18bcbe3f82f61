#include "advise/templates.hpp"

#include "advise/needs.hpp"
#include "advise/terminal.hpp"
#include "util/template.hpp"

namespace cuwhy::advise {
namespace {

std::string_view about_stock(std::string_view name, const Setup& setup) {
    const auto stock = setup.culprit.stock().empty() ? setup.culprit.raised_by : setup.culprit.stock();
    if (stock.empty()) return {};
    const auto& program = knowledge::program_of(stock);
    // The others are compiled for one framework, which a plain upgrade would replace or not fit.
    const bool upgrades_alone = program.runs_the_job();
    if (name == "stock.package") return upgrades_alone ? program.package : "";
    return name == "stock.label" ? program.label : name == "stock.issues" ? program.issues : "";
}

std::optional<std::string> placeholder_value(std::string_view name, const Setup& setup) {
    if (name.starts_with("needed.")) return needed(name, setup);
    const auto value =
        name.starts_with("stock.") ? about_stock(name, setup) : setup.facts.value(FactName::read(name));
    return value.empty() ? std::nullopt : std::optional(std::string(value));
}

std::optional<std::string> shell_phrase(std::string_view name, const Terminal& terminal) {
    if (name == "python") return terminal.python();
    if (name == "pip install") return terminal.pip_install();
    if (name == "pip reinstall") return terminal.pip_reinstall();
    if (name == "pip uninstall") return terminal.pip_uninstall();
    if (name == "pip list") return terminal.pip_list();
    if (name.starts_with("unset ")) return terminal.unset(name.substr(name.find(' ') + 1));
    if (!name.starts_with("set ")) return std::nullopt;
    name.remove_prefix(name.find(' ') + 1);
    return terminal.set(name.substr(0, name.find('=')), name.substr(name.find('=') + 1));
}

}  // namespace

std::optional<std::string> fill_prose(std::string_view text, const Setup& setup) {
    return fill_template(text, [&](std::string_view name) { return placeholder_value(name, setup); });
}

std::optional<std::string> fill_command(std::string_view text, const Setup& setup) {
    const Terminal terminal(setup);
    return fill_template(text, [&](std::string_view name) -> std::optional<std::string> {
        if (auto phrase = shell_phrase(name, terminal)) return phrase;
        const auto value = placeholder_value(name, setup);
        if (!value || !fit_for_command(*value)) return std::nullopt;
        return terminal.quote(*value);
    });
}

}  // namespace cuwhy::advise
