#pragma once

#include <string>
#include <string_view>

#include "setup/setup.hpp"
#include "util/shell.hpp"

namespace cuwhy::advise {

// Spells commands for the place where the user will paste them.
class Terminal {
public:
    explicit Terminal(const Setup& setup);

    Shell shell() const { return shell_; }
    std::string quote(std::string_view word) const { return shell_quote(word, shell_); }
    // `start`, and then each word quoted.
    std::string command_of(std::string start, const std::vector<std::string>& words) const;
    std::string set(std::string_view name, std::string_view value) const;
    std::string unset(std::string_view name) const;
    // On Windows.
    std::string first_on_path(const std::vector<std::string>& folders) const;
    std::string with(std::string_view name, std::string_view value, const std::string& command) const;
    // Runs `second` only if `first` succeeds.
    std::string then(const std::string& first, const std::string& second) const;
    // The finished command: with the site's indexes, and as a notebook's cell needs it.
    std::string ready(const std::string& command) const;
    // The site's package index; empty for the installer's own.
    const std::string& index() const { return index_; }
    // PyTorch's index or the site's mirror of it, ending in a slash; a flavour such as cu128 follows.
    const std::string& torch_index() const { return torch_index_; }
    // "python", or the interpreter of the environment that was named.
    std::string python() const;
    std::string pip_install() const;
    std::string pip_reinstall() const { return pip_install() + " " + reinstall_flag(); }
    std::string pip_uninstall() const;
    std::string pip_list() const;
    std::string conda_install() const;
    // pip's and uv's flags differ.
    std::string reinstall_flag() const { return uv_ ? "--reinstall" : "--force-reinstall"; }
    std::string no_cache_flag() const { return uv_ ? "--no-cache" : "--no-cache-dir"; }

private:
    std::string pip(std::string_view verb) const;
    std::string with_sites_indexes(const std::string& command) const;

    Shell shell_;
    bool uv_;
    bool notebook_;
    std::string python_ = "python";
    std::string prefix_;  // the environment's folder, quoted
    std::string index_;
    std::string torch_index_;
};

// Whether text from a log may stand as a word of a command: quoting does not tame an option.
bool fit_for_command(std::string_view value);

}  // namespace cuwhy::advise
