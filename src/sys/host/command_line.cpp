#include "host/command_line.hpp"

#include <cerrno>

#include "util/text.hpp"

namespace cuwhy::host {
namespace {

// Backslashes count double only before a quotation mark.
std::string quoted_argument(std::string_view word) {
    if (!word.empty() && word.find_first_of(" \t\n\"") == std::string_view::npos) return std::string(word);
    std::string text = "\"";
    std::size_t backslashes = 0;
    for (const char c : word) {
        if (c == '"') text.append(backslashes + 1, '\\');
        backslashes = c == '\\' ? backslashes + 1 : 0;
        text += c;
    }
    return text.append(backslashes, '\\') + '"';
}

}  // namespace

std::string command_line(const std::vector<std::string>& words) {
    std::string line;
    for (const auto& word : words) line += (line.empty() ? "" : " ") + quoted_argument(word);
    return line;
}

bool is_batch_file(std::string_view path) {
    return lower(path).ends_with(".bat") || lower(path).ends_with(".cmd");
}

Result<std::string> batch_command_line(const std::vector<std::string>& words) {
    std::string line;
    for (const auto& word : words) {
        if (word.find_first_of("%\"\r\n") != std::string::npos)
            return Error{
                words[0] + ": a batch file cannot be given `" + word + "` as it stands; run it with cmd /c",
                EINVAL};
        const bool is_plain = !word.empty() && word.find_first_of(" \t&|<>^()") == std::string::npos;
        line += (line.empty() ? "" : " ") + (is_plain ? word : '"' + word + '"');
    }
    return "cmd.exe /d /s /c \"" + line + '"';
}

}  // namespace cuwhy::host
