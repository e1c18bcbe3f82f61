#include "watch/relay/feed.hpp"

#include <algorithm>

namespace cuwhy::watch {

void merge_lines(std::string_view bytes, std::string& unfinished, std::string& merged) {
    constexpr std::size_t kLongestLine = std::size_t{64} << 10;
    const auto last_break =
        std::find_if(bytes.rbegin(), bytes.rend(), [](char c) { return c == '\n' || c == '\r'; });
    std::size_t whole = bytes.rend() - last_break;
    if (whole == 0 && unfinished.size() > kLongestLine) whole = bytes.size();
    if (whole > 0) {
        merged.append(unfinished).append(bytes.substr(0, whole));
        unfinished.clear();
    }
    unfinished.append(bytes.substr(whole));
}

void merge_unfinished(std::string& unfinished, std::string& merged) {
    if (!unfinished.empty()) merged.append(unfinished).push_back('\r');
    unfinished.clear();
}

}  // namespace cuwhy::watch
