#include "compat/markers.hpp"

#include "compat/pep440.hpp"
#include "util/pattern.hpp"
#include "util/text.hpp"

namespace cuwhy::compat {
namespace {

using Truth = std::optional<bool>;

Truth compare(std::string_view left, std::string_view relation, std::string_view right, bool as_versions) {
    if (relation == "in") return contains(right, left);
    if (relation.starts_with("not")) return !contains(right, left);
    const auto clause = std::string(relation).append(right);
    if (as_versions && !contains(right, ",") && is_specifier(clause))
        return satisfies(left, clause).value_or(false);
    if (relation == "~=" || relation == "===") return std::nullopt;
    // Words have no order.
    return relation == "!=" ? left != right : relation.size() == 2 && left == right;
}

class Evaluation {
public:
    Evaluation(std::string_view marker, const MarkerValues& values) : rest_(marker), values_(values) {}

    Truth whole() {
        const auto truth = alternatives(0);
        return trim(rest_).empty() ? truth : std::nullopt;
    }

private:
    bool take(std::string_view token) {
        const auto text = trim(rest_);
        if (!text.starts_with(token)) return false;
        const auto after = text.substr(token.size());
        if (is_letter(token[0]) && !after.empty() && is_alnum(after[0])) return false;
        rest_ = after;
        return true;
    }

    Truth alternatives(int depth) {
        bool any = false;
        do {
            bool all = true;
            do {
                const auto truth = term(depth);
                if (!truth) return std::nullopt;
                all = all && *truth;
            } while (take("and"));
            any = any || all;
        } while (take("or"));
        return any;
    }

    Truth term(int depth) {
        constexpr int kDeepest = 64;
        if (!take("(")) return comparison();
        const auto truth = depth < kDeepest ? alternatives(depth + 1) : std::nullopt;
        return take(")") ? truth : std::nullopt;
    }

    std::optional<std::string_view> value_of(std::string_view operand) const {
        if (!is_letter(operand[0])) return operand.substr(1, operand.size() - 2);
        const auto known = values_.find(replace_all(operand, ".", "_"));  // as in the older `sys.platform`
        return known == values_.end() ? std::nullopt : std::optional<std::string_view>(known->second);
    }

    Truth comparison() {
        static const Pattern form(
            R"(^\s*('[^']*'|"[^"]*"|[a-z][\w.]*\b)\s*(===|[=!~]=|[<>]=?|in\b|not\s+in\b))"
            R"(\s*('[^']*'|"[^"]*"|[a-z][\w.]*))");
        const auto match = form.search(rest_);
        if (!match) return std::nullopt;
        rest_ = match->rest;
        const auto left = value_of((*match)[1]);
        const auto right = value_of((*match)[3]);
        if (!left || !right) return std::nullopt;
        const auto variable = (*match)[is_letter((*match)[1][0]) ? 1 : 3];
        return compare(*left, (*match)[2], *right, variable.ends_with("_version"));
    }

    std::string_view rest_;
    const MarkerValues& values_;
};

}  // namespace

MarkerValues linux_marker_values(const Version& python, std::string cpu) {
    // Whoever has that Python today has one of its later patch releases.
    const auto full = python.size() > 2 ? python.str() : python.str() + ".99";
    return {{"python_version", python.first(2).str()},
            {"python_full_version", full},
            {"implementation_version", full},
            {"implementation_name", "cpython"},
            {"platform_python_implementation", "CPython"},
            {"os_name", "posix"},
            {"sys_platform", "linux"},
            {"platform_system", "Linux"},
            {"platform_machine", std::move(cpu)},
            {"extra", ""}};
}

std::optional<bool> marker_holds(std::string_view marker, const MarkerValues& values) {
    return trim(marker).empty() ? true : Evaluation(marker, values).whole();
}

}  // namespace cuwhy::compat
