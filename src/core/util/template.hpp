#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace cuwhy {

using TemplateValues = std::function<std::optional<std::string>(std::string_view name)>;

// Replaces each {name}; {{ and }} are literal braces. Nothing comes back if a name has no value.
std::optional<std::string> fill_template(std::string_view text, const TemplateValues& value_of);

}  // namespace cuwhy
