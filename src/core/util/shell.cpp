#include "util/shell.hpp"

#include <algorithm>

#include "util/text.hpp"

namespace cuwhy {

std::string shell_quote(std::string_view word, Shell shell) {
    const std::string_view harmless = shell == Shell::posix ? "_-+=:,./@%" : "_-+=:./\\";
    const auto is_plain = [&](char c) { return is_alnum(c) || contains(harmless, {&c, 1}); };
    if (!word.empty() && std::all_of(word.begin(), word.end(), is_plain)) return std::string(word);

    std::string text(word);
    std::replace_if(text.begin(), text.end(), [](char c) { return (c & 0xE0) == 0 || c == '\x7f'; }, ' ');
    if (shell == Shell::posix) return "'" + replace_all(text, "'", R"('\'')") + "'";
    if (shell == Shell::cmd) {
        // cmd expands variables even between quotes, and a backslash would escape the closing one.
        text.append(text.size() - (text.find_last_not_of('\\') + 1), '\\');
        return '"' + replace_all(replace_all(text, "\"", "\"\""), "%", "\"^%\"") + '"';
    }
    // PowerShell also ends a string at typographic quotes.
    for (const std::string quote : {"'", "\u2018", "\u2019", "\u201A", "\u201B"}) {
        text = replace_all(text, quote, quote + quote);
    }
    return "'" + text + "'";
}

std::string as_program(const std::string& command, Shell shell) {
    return shell == Shell::powershell && command.starts_with('\'') ? "& " + command : command;
}

}  // namespace cuwhy
