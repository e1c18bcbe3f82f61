#include "inspect/projects/source_text.hpp"

#include <algorithm>
#include <vector>

#include "formats/text/wide_text.hpp"
#include "util/text.hpp"

namespace cuwhy::inspect {

std::string plain_text(std::string_view bytes) {
    return replace_all(replace_all(formats::as_utf8(bytes), "\r\n", "\n"), "\r", "\n");
}

std::string blanked(std::string_view text, const Pattern& token) {
    std::string kept(text);
    for (const auto& match : token.search_all(text)) {
        if (match[1].empty()) continue;
        const auto start = kept.begin() + (match[1].data() - text.data());
        std::replace_if(start, start + std::ssize(match[1]), [](char c) { return c != '\n'; }, ' ');
    }
    return kept;
}

std::string without_cxx_remarks(std::string_view text) {
    static const Pattern token(
        R"x(#[ \t]*include[ \t]*"[^"\n]*"|(//[^\n]*|(?s:/\*.*?(?:\*/|\z)|R"\w*\(.*?(?:\)\w*"|\z))|"(?:\\.|[^"\\\n])*"|'\\?.'))x");
    return blanked(text, token);
}

std::string unguarded_cxx(std::string_view code) {
    static const Pattern directive(R"(^#\s*(if|el|endif))");
    static const Pattern passed(R"(^#\s*(?:ifdef\s+(?:WITH_CUDA|__CUDACC__)|ifndef\s+\w+_(?:H|HPP|CUH)_*)$)");
    std::string kept;
    std::vector<bool> guards;
    for (const auto line : split(code, '\n')) {
        const auto bare = trim(line);
        if (const auto match = bare.starts_with('#') ? directive.search(bare) : std::nullopt) {
            if ((*match)[1] != "if" && !guards.empty()) guards.pop_back();
            if ((*match)[1] != "endif") guards.push_back(!passed.found_in(bare));
        } else if (std::ranges::count(guards, true) == 0) {
            kept += line;
        }
        kept += '\n';
    }
    return kept;
}

}  // namespace cuwhy::inspect
