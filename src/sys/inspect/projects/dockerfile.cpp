#include <algorithm>
#include <map>

#include "inspect/projects/readers.hpp"
#include "util/pattern.hpp"
#include "util/text.hpp"

namespace cuwhy::inspect {
namespace {

using Variables = std::map<std::string, std::string, std::less<>>;

// With continued lines and here-documents joined, and comments left out.
std::vector<Mention> instructions_of(std::string_view text) {
    static const Pattern here_document(R"((?:^|[^<])<<-?['"]?([A-Za-z_]\w*))");
    static const Pattern remark(R"(\s#\s.*)");
    std::vector<Mention> instructions;
    std::uint64_t number = 0;
    bool continues = false;
    std::string terminator;
    for (const auto raw : split(text, '\n')) {
        auto line = trim(raw);
        ++number;
        if (line.empty() || line.starts_with('#')) continue;
        if (!continues && terminator.empty()) instructions.push_back({"", number});
        continues = line.ends_with('\\');
        if (continues) line.remove_suffix(1);
        instructions.back().text +=
            remark.replace_all(line, "") + (continues || terminator.empty() ? " " : "; ");
        if (line == terminator) {
            terminator.clear();
        } else if (const auto opened = here_document.search(line); opened && terminator.empty()) {
            terminator = (*opened)[1];
        }
    }
    return instructions;
}

// One that has no value stays as it is, so that what holds it is not understood.
std::string expanded(std::string_view text, const Variables& variables) {
    constexpr std::size_t kLongest = 1 << 16;
    static const Pattern variable(R"(\$(?:(\w+)|\{(\w+)(?::?-([^}]*))?\}))");
    std::string result;
    for (auto match = variable.search(text); match && result.size() < kLongest;
         match = variable.search(text)) {
        const auto known = variables.find(std::string((*match)[1]).append((*match)[2]));
        result += text.substr(0, text.size() - match->rest.size() - (*match)[0].size());
        result += known != variables.end() ? known->second : (*match)[(*match)[3].empty() ? 0 : 3];
        text = match->rest;
    }
    return result.append(text);
}

std::vector<std::string> arguments_of(std::string_view command) {
    static const Pattern argument(R"x((?:"[^"]*"|'[^']*'|[^\s"'])+)x");
    std::vector<std::string> arguments;
    for (const auto& match : argument.search_all(command)) {
        std::erase_if(arguments.emplace_back(match[0]), [](char c) { return c == '"' || c == '\''; });
    }
    return arguments;
}

Declared installed_by(std::string_view arguments, bool conda, std::uint64_t line) {
    static const Pattern takes_a_value(
        R"(^(?:-[rcifn]|--(?:requirement|constraint|(?:extra-)?index-url|find-links|torch-backend|channel|name|file))$)");
    Declared step;
    std::string option;
    for (const auto& argument : arguments_of(arguments)) {
        if (takes_a_value.found_in(argument)) {
            option = argument + " ";
            continue;
        }
        if (!conda) step.add_pip(option + argument, {.line = line});
        if (conda && option.empty()) step.add_conda(argument, {.line = line});
        option.clear();
    }
    // An index serves only the command that names it.
    for (auto& package : step.packages) {
        for (const auto& index : step.indexes) package.index += index.text + " ";
    }
    return step;
}

void add_all(Declared& stage, const Declared& step) {
    std::ranges::copy(step.packages, std::back_inserter(stage.packages));
    std::ranges::copy(step.includes, std::back_inserter(stage.includes));
    std::ranges::copy(step.unread, std::back_inserter(stage.unread));
    if (!step.includes.empty()) std::ranges::copy(step.indexes, std::back_inserter(stage.indexes));
}

std::string options_in(const Variables& variables) {
    static const Pattern index(R"(^(?:PIP|UV)_(?:EXTRA_)?INDEX(?:_URL)?$)");
    std::string options;
    for (const auto& [name, value] : variables) {
        if (index.found_in(name)) options += " --extra-index-url " + value;
        if (name == "UV_TORCH_BACKEND") options += " --torch-backend " + value;
    }
    return options;
}

// An installer keeps what is there, unless it is told to replace it or asked for another version.
void add_run(Declared& stage, std::string_view script, const Variables& variables, std::uint64_t line) {
    static const Pattern install(
        R"x(\b(?:pip[\d.]*|(conda|mamba|micromamba))(?:\s+-\S+)*\s+(install|create|uninstall|remove)\s((?:"[^"]*"|'[^']*'|[^;&|"'])*))x");
    static const Pattern replacing(R"(\s(?:-U|--upgrade|--(?:force-)?reinstall)\s)");
    static const Pattern branching(R"(;\s*(?:then|esac)\b)");
    const bool branches = branching.found_in(script);
    int number = 0;
    for (const auto& command : install.search_all(script)) {
        const bool conda = !command[1].empty();
        const bool removes = command[2] == "uninstall" || command[2] == "remove";
        auto step = installed_by(std::string(command[3]) + (conda ? "" : options_in(variables)), conda, line);
        const auto branch = std::to_string(line) + "." + std::to_string(++number);
        for (auto& asked : step.packages) {
            if (!decides_a_framework(asked.name)) continue;
            if (branches && is_a_framework(asked.name)) asked.group = branch;
            if (!removes && !replacing.found_in(std::string(command[0]) + " ") &&
                (branches || !asked.versions.starts_with("==")))
                continue;
            std::erase_if(stage.packages, [&](const Requirement& there) {
                return there.name == asked.name || (asked.name == "pytorch" && there.name == "torch");
            });
        }
        if (!removes) add_all(stage, step);
    }
}

// The stage from which a COPY takes installed packages or wheels, if it does.
std::string packages_copied_from(std::string_view instruction) {
    static const Pattern copy(
        R"(--from=(\S+)(?:\s.*(?:conda|env|-packages|/usr/local|\.local|wheel|whl)|\s+/(?:usr|opt|app|install)?/?\s))");
    const auto match = copy.search(instruction);
    return match ? lower((*match)[1]) : "";
}

void set_variables(Variables& variables, const std::vector<std::string>& settings) {
    for (const auto& setting : settings) {
        if (const auto equals = setting.find('='); equals != std::string::npos)
            variables[setting.substr(0, equals)] = setting.substr(equals + 1);
    }
    if (settings.size() == 2 && !contains(settings[0], "=") && !contains(settings[1], "="))
        variables[settings[0]] = settings[1];
}

}  // namespace

void add_image(Declared& declared, std::string_view image, Requirement where) {
    static const Pattern tagged(
        R"((?:^|/)(pytorch/pytorch|tensorflow/tensorflow|vllm/vllm-openai|lmsysorg/sglang):v?(\d+\.\d+(?:\.\d+)?(?:\.post\d+)?)(?:-([^@]*))?)");
    static const Pattern with_a_framework(R"(torch|tensorflow|jax|vllm|sglang|tritonserver|rapidsai|^\$)");
    static const Pattern cuda_base(R"((?:^|/)nvidia/cuda:(\d+\.\d+))");
    if (const auto cuda = cuda_base.search(image))
        declared.cuda_images.push_back({std::string((*cuda)[1]), where.line});
    const auto match = tagged.search(image);
    if (!match) {
        if (with_a_framework.found_in(image))
            declared.unread.push_back({"the image's name does not tell which release it holds", where.line});
        return;
    }
    const auto name = base_name((*match)[1]);
    where.build = (*match)[3];
    where.preinstalled = true;
    if (name == "tensorflow" && !contains(where.build, "gpu")) return;
    declared.add_named(name == "pytorch" ? "torch" : name.substr(0, name.find('-')), (*match)[2],
                       std::move(where));
}

Result<Declared> read_dockerfile(std::string_view text) {
    constexpr std::size_t kMostInstructions = 5000;
    static const Pattern lifts_the_requirement(R"(NVIDIA_(?:DISABLE_REQUIRE[= ]"?[1tT]|REQUIRE_CUDA))");
    const auto instructions = instructions_of(text);
    if (instructions.size() > kMostInstructions) return Error{"it has more than 5,000 instructions"};
    Variables variables;
    std::map<std::string, Declared> stages;
    Declared* stage = &stages[""];
    for (const auto& [spelt, line] : instructions) {
        const auto instruction = expanded(spelt, variables);
        auto arguments = arguments_of(instruction);
        std::erase_if(arguments, [](const std::string& one) { return one.starts_with("--"); });
        if (arguments.size() < 2) continue;
        const auto verb = lower(arguments[0]);
        arguments.erase(arguments.begin());
        if (verb == "arg" || verb == "env") set_variables(variables, arguments);
        if (verb == "env" && lifts_the_requirement.found_in(instruction)) stage->cuda_images.clear();
        if (verb == "run") add_run(*stage, instruction, variables, line);
        if (const auto from = stages.find(packages_copied_from(instruction));
            verb == "copy" && from != stages.end() && !from->first.empty() &&
            std::ranges::none_of(stage->packages, is_a_framework, &Requirement::name) &&
            stage->includes.empty())
            add_all(*stage, Declared(from->second));
        if (verb != "from") continue;
        Declared base;
        add_image(base, arguments[0], {.line = line});
        if (const auto earlier = stages.find(lower(arguments[0])); earlier != stages.end())
            base = earlier->second;
        stage = &stages[arguments.size() > 2 ? lower(arguments[2]) : ""];
        *stage = std::move(base);
    }
    return *stage;
}

}  // namespace cuwhy::inspect
