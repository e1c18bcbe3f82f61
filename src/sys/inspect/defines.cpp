#include "inspect/defines.hpp"

#include "util/text.hpp"

namespace cuwhy::inspect {
namespace {

std::string_view first_value(std::string_view text) {
    const auto values = words(text.substr(0, 200), " \t\r\n\"',:)}");
    return values.empty() ? std::string_view{} : values.front();
}

}  // namespace

std::string header_start(const host::Host& host, const std::string& path) {
    return host.head(path, 1 << 15);
}

std::string_view defined_text(std::string_view header, std::string_view name) {
    const auto directive = "#define " + std::string(name) + " ";
    const auto at = header.find(directive);
    return at == header.npos ? std::string_view{} : first_value(header.substr(at + directive.size()));
}

std::optional<int> defined_number(std::string_view header, std::string_view name) {
    const auto number = Version::parse(defined_text(header, name));
    return number ? std::optional(number->part(0)) : std::nullopt;
}

std::optional<Version> cudnn_header_version(const host::Host& host, const std::string& path) {
    const auto header = header_start(host, path);
    const auto major = defined_number(header, "CUDNN_MAJOR");
    if (!major) return std::nullopt;
    return Version{*major, defined_number(header, "CUDNN_MINOR").value_or(0),
                   defined_number(header, "CUDNN_PATCHLEVEL").value_or(0)};
}

std::string_view assigned_text(std::string_view source, std::string_view name) {
    for (const auto line : split(source, '\n')) {
        const auto equals = line.find('=');
        if (equals == line.npos || !line.starts_with(name)) continue;
        if (trim(line.substr(0, line.find_first_of(":="))) == name)
            return first_value(line.substr(equals + 1));
    }
    return {};
}

std::string venv_setting(std::string_view settings, std::string_view name) {
    for (const auto line : words(settings, "\r\n")) {
        if (trim(line.substr(0, line.find('='))) == name)
            return std::string(trim(line.substr(line.find('=') + 1)));
    }
    return {};
}

std::string_view keyed_text(std::string_view source, std::string_view key) {
    for (const char quote : {'"', '\''}) {
        const auto at = source.find(quote + std::string(key) + quote);
        if (at != source.npos) return first_value(source.substr(at + key.size() + 2));
    }
    return {};
}

}  // namespace cuwhy::inspect
