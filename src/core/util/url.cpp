#include "util/url.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "util/text.hpp"

namespace cuwhy {

std::string url_encode(std::string_view text) {
    std::string encoded;
    for (const char c : text) {
        if (is_alnum(c) || c == '-' || c == '.' || c == '_' || c == '~') {
            encoded += c;
        } else {
            encoded += fmt::format("%{:02X}", static_cast<unsigned char>(c));
        }
    }
    return encoded;
}

std::string url_decode(std::string_view text) {
    std::string decoded;
    for (std::size_t i = 0; i < text.size(); ++i) {
        const char* const digits = text.data() + i + 1;
        unsigned char byte = 0;
        if (text[i] == '%' && i + 2 < text.size() &&
            std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2) {
            decoded += static_cast<char>(byte);
            i += 2;
        } else {
            decoded += text[i] == '+' ? ' ' : text[i];
        }
    }
    return decoded;
}

std::vector<std::string> query_values(std::string_view query, std::string_view name) {
    std::vector<std::string> values;
    for (const auto pair : words(query, "&")) {
        if (pair.starts_with(name) && pair.substr(name.size()).starts_with('='))
            values.push_back(url_decode(pair.substr(name.size() + 1)));
    }
    return values;
}

bool is_web_address(std::string_view url) {
    const auto is_plain = [](char c) {
        return c > ' ' && c <= '~' && c != '"' && c != '<' && c != '>' && c != '\\' && c != '`';
    };
    return (url.starts_with("https://") || url.starts_with("http://")) &&
           std::all_of(url.begin(), url.end(), is_plain);
}

}  // namespace cuwhy
