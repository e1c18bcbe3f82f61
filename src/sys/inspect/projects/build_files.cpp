#include "inspect/projects/build_files.hpp"

#include <algorithm>

#include "compat/kernels.hpp"
#include "inspect/projects/source_text.hpp"
#include "util/pattern.hpp"
#include "util/text.hpp"

namespace cuwhy::inspect {
namespace {

// Whoever builds for a GPU passes such a test.
bool only_asks_for_cuda(std::string_view test) {
    static const Pattern asks(
        R"(is_available|CUDA_HOME|(?:WITH|USE|BUILD|HAVE|ENABLE)_(?:CUDA|GPU)\b|CUDA_FOUND|\(GPU\)|__main__|== .posix)",
        Pattern::Case::any);
    static const Pattern more(R"(version|arch|[<>]|^\s*(?:if|elif)\W+not\b|is None|ifn|hip|rocm)",
                              Pattern::Case::any);
    return asks.found_in(test) && !more.found_in(test);
}

void mark_by_indentation(std::vector<BuildLine>& lines) {
    static const Pattern test(R"(^\s*(?:if|elif|else|except|case)\b)");
    std::vector<std::size_t> open;
    for (auto& line : lines) {
        const auto indent = line.text.find_first_not_of(" \t");
        if (indent == std::string::npos) continue;
        const bool ends_its_test = line.text[indent] == ')';
        while (!open.empty() && open.back() >= indent && !ends_its_test) open.pop_back();
        if (test.found_in(line.text) && !only_asks_for_cuda(line.text)) open.push_back(indent);
        line.conditional = !open.empty() || (contains(line.text, " if ") && contains(line.text, " else"));
    }
}

void mark_by_keywords(std::vector<BuildLine>& lines) {
    static const Pattern opens(R"(^\s*(?:if|ifn?eq|ifn?def|case|function|macro)\b)", Pattern::Case::any);
    static const Pattern turns(R"(^\s*(?:else|elif|elseif)\b)", Pattern::Case::any);
    static const Pattern closes(R"((?:^|;)\s*(?:fi|esac|endif|endfunction|endmacro)\b)", Pattern::Case::any);
    std::vector<bool> open;
    for (auto& line : lines) {
        if (opens.found_in(line.text)) open.push_back(!only_asks_for_cuda(line.text));
        if (!open.empty() && turns.found_in(line.text)) open.back() = true;
        line.conditional = std::ranges::count(open, true) > 0;
        if (!open.empty() && closes.found_in(line.text)) open.pop_back();
    }
}

std::string architectures_on(std::string_view line) {
    static const Pattern code(R"(\bcode=([\\"'\[]*(?:(?:sm|compute)_\d+[af]?,?)+))");
    static const Pattern shorthand(R"((?:-arch|--gpu-architecture)[= "',]+(sm|compute)_(\d+[af]?))");
    static const Pattern for_torch(R"(TORCH_CUDA_ARCH_LIST["'\]]*\s*=\s*["']?(\d[\d.; +PTXaf]*))");
    static const Pattern for_cmake(R"(CUDA_ARCHITECTURES[ ="']+((?:\d+[af]?(?:-real|-virtual)?[; ]*)+))");
    std::string names;
    for (const auto& match : code.search_all(line)) names += replace_all(match[1], "\\", "") + " ";
    // These two forms ask for PTX as well.
    for (const auto& match : shorthand.search_all(line))
        names.append(match[1]).append("_").append(match[2]).append(match[1] == "sm" ? "+PTX " : " ");
    if (const auto match = for_cmake.search(line)) {
        for (const auto one : words((*match)[1], "; "))
            names += replace_all(one, "-real", "") + (contains(one, "-") ? " " : "+PTX ");
    }
    if (const auto match = for_torch.search(line)) names += (*match)[1];
    return compat::KernelSet::parse(names).str();
}

}  // namespace

std::optional<BuildLanguage> build_language_of(std::string_view path) {
    static const Pattern script(R"(^(?:make|build|compile|install|setup)\.sh$)");
    const auto name = base_name(path);
    if (name == "setup.py" || name == "build.py") return BuildLanguage::python;
    if (name == "CMakeLists.txt") return BuildLanguage::cmake;
    if (name == "Makefile" || name == "makefile" || name == "Makefile.config") return BuildLanguage::make;
    return name.ends_with(".sh") && script.found_in(name) ? std::optional(BuildLanguage::shell)
                                                          : std::nullopt;
}

std::vector<BuildLine> read_build_file(std::string_view text, BuildLanguage language) {
    static const Pattern token(
        R"x(((?s:""".*?"""|'''.*?'''|#\[\[.*?(?:\]\]|\z))|#[^\n]*)|\$\{?#|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')x");
    static const Pattern message(R"(^\s*@?(?:echo|printf?|message|raise)\b)", Pattern::Case::any);
    const auto code = blanked(text, token);
    std::vector<BuildLine> lines;
    for (const auto line : split(code, '\n'))
        lines.push_back({message.found_in(line) ? "" : std::string(line)});
    (language == BuildLanguage::python ? mark_by_indentation : mark_by_keywords)(lines);
    return lines;
}

std::vector<ArchitectureLine> fixed_architectures(const std::vector<BuildLine>& lines) {
    static const Pattern chosen(
        R"((?:sm|compute)_(?:[{$%"']|\d+[af]\b)|get_device_capability|get_arch_list|nvidia-smi|select_nvcc_arch|)"
        R"(-arch[= "',]+(?:native|all|[$\{])|(?:ARCH_LIST|ARCHITECTURES)\b.*(?:\$|native|all|\d[af]\b|in os\.environ)|)"
        R"((?:get|getenv|setdefault)\(.TORCH_CUDA_ARCH_LIST)");
    static const Pattern only_a_default(R"(\?=|\bCACHE\b|:-)");
    std::vector<ArchitectureLine> found;
    for (std::size_t index = 0; index < lines.size(); ++index) {
        const auto& [text, conditional] = lines[index];
        if (chosen.found_in(text)) return {};
        auto names = architectures_on(text);
        if (names.empty()) continue;
        if (conditional || only_a_default.found_in(text)) return {};
        found.push_back({index, std::move(names)});
    }
    return found;
}

}  // namespace cuwhy::inspect
