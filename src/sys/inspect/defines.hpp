#pragma once

#include "host/host.hpp"
#include "model/version.hpp"

// Versions that C headers and Python modules state, read as text.
namespace cuwhy::inspect {

// The start of a header, where versions stand; empty if it cannot be read.
std::string header_start(const host::Host& host, const std::string& path);
// The value of `#define NAME value`, without quotes.
std::string_view defined_text(std::string_view header, std::string_view name);
std::optional<int> defined_number(std::string_view header, std::string_view name);
std::optional<Version> cudnn_header_version(const host::Host& host, const std::string& path);

// The value of a top-level `name = value` or `name: Type = value`, without quotes.
std::string_view assigned_text(std::string_view source, std::string_view name);
// In pyvenv.cfg, whose values have no quotes and may hold spaces.
std::string venv_setting(std::string_view settings, std::string_view name);
// The word that follows the quoted key, as in `"KEY", "9.1"` or `'key': True`.
std::string_view keyed_text(std::string_view source, std::string_view key);

}  // namespace cuwhy::inspect
