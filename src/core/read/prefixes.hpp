#pragma once

#include <string_view>

namespace cuwhy::read {

// A line, less what launchers and log collectors put before it.
struct Unwrapped {
    std::string_view message;  // what the program printed
    std::string_view body;     // the same, less a logger's header
    std::string_view host;

    bool logged() const { return body.size() != message.size(); }
    // At that level, libraries tell of what they try and get over.
    bool is_debug() const;
};

Unwrapped unwrap(std::string_view line);

}  // namespace cuwhy::read
