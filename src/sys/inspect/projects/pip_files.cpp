#include "inspect/projects/readers.hpp"
#include "util/pattern.hpp"
#include "util/text.hpp"

namespace cuwhy::inspect {
namespace {

std::string_view without_comment(std::string_view line) {
    line = trim(line);
    return line.starts_with('#') ? std::string_view{}
                                 : trim(line.substr(0, std::min(line.find(" #"), line.find("\t#"))));
}

}  // namespace

Result<Declared> read_requirements(std::string_view text) {
    static const Pattern listed(R"(^([\w.-]+)\s+(\d\S*)(?:\s+/.*)?$)");
    Declared declared;
    std::string joined;
    std::uint64_t number = 0;
    std::uint64_t start = 1;
    for (const auto raw : split(text, '\n')) {
        ++number;
        joined += without_comment(raw);
        if (joined.ends_with('\\')) {
            joined.back() = ' ';
            continue;
        }
        if (const auto row = listed.search(joined)) {
            declared.add_named((*row)[1], (*row)[2], {.line = start});
        } else {
            declared.add_pip(joined, {.line = start});
        }
        joined.clear();
        start = number + 1;
    }
    return declared;
}

Result<Declared> read_setup_py(std::string_view text) {
    static const Pattern literal(
        R"x("([A-Za-z][\w.\[\],-]*\s*[<>=!~]=?\s*\d[^"]*)"|'([A-Za-z][\w.\[\],-]*\s*[<>=!~]=?\s*\d[^']*)')x");
    static const Pattern python(R"(python_requires\s*=\s*['"]([^'"]+))");
    static const Pattern bare(R"(['"](torch|tensorflow|jax)['"]\s*[,\]])");
    static const Pattern is_prose(R"(^[^;]*\d\s+[A-Za-z])");
    Declared declared;
    std::uint64_t number = 0;
    for (const auto raw : split(text, '\n')) {
        const auto line = without_comment(raw);
        ++number;
        if (const auto match = python.search(line))
            declared.add_named("python", (*match)[1], {.line = number});
        if (const auto match = bare.search(line); match && !contains(line, "keywords"))
            declared.add_pip((*match)[1], {.line = number});
        for (const auto& match : literal.search_all(line)) {
            const auto quoted = std::string(match[1]).append(match[2]);
            if (!is_prose.found_in(quoted)) declared.add_pip(quoted, {.line = number});
        }
    }
    declared.set_rivals_apart();  // which of its pins the script uses is not known
    return declared;
}

Result<Declared> read_setup_cfg(std::string_view text) {
    Declared declared;
    std::string_view section;
    std::string_view key;
    std::uint64_t number = 0;
    for (const auto raw : split(text, '\n')) {
        auto value = without_comment(raw);
        ++number;
        if (value.empty()) continue;
        if (raw.starts_with('[')) section = value;
        if (!is_space(raw[0])) {
            const auto end_of_key = std::min(value.size() - 1, value.find_first_of("=:"));
            key = trim(value.substr(0, end_of_key));
            value = trim(value.substr(end_of_key + 1));
        }
        const bool is_extra = section == "[options.extras_require]";
        if (section == "[options]" && key == "python_requires") {
            declared.add_named("python", value, {.line = number});
        } else if (!is_extra && (section != "[options]" || key != "install_requires")) {
            continue;
        } else if (value.starts_with("file:")) {
            for (const auto file : words(value.substr(5), ", "))
                declared.includes.push_back({std::string(file), number});
        } else {
            declared.add_pip(value, {.group = is_extra ? std::string(key) : "", .line = number});
        }
    }
    return declared;
}

}  // namespace cuwhy::inspect
