// Triton brings its own assembler, but builds a launcher in C when it first runs a kernel.
#include <algorithm>

#include "inspect/python/python.hpp"
#include "util/path.hpp"
#include "util/text.hpp"

namespace cuwhy::inspect {
namespace {

// Every PyTorch brings Triton, and most programs never call it.
bool has_a_user(const Python& python) {
    return std::ranges::any_of(words("vllm sglang unsloth liger-kernel"),
                               [&](auto name) { return find_package(python.packages, name) != nullptr; });
}

bool lacks_compiler(const Python& python) {
    const auto& host = python.survey.host;
    if (host.variable("CC")) return false;
    // The job's PATH may have more on it than ours, which for an image is not known at all.
    for (const std::string name : {"gcc", "clang"}) {
        if (host.which(name) || host.exists("/usr/bin/" + name) ||
            host.exists(python.environment.prefix + "/bin/" + name))
            return false;
    }
    return true;
}

// Empty if it is there, or if the interpreter's own installation is not found.
std::string absent_header(const Python& python) {
    const auto& host = python.survey.host;
    const auto program = host.real_path(python.environment.executable).value_or("");
    const auto home = parent_path(parent_path(program));
    const std::string name(base_name(program));
    if (!host.exists(join_path(home, "lib/" + name + "/os.py")) &&
        !host.exists(join_path(home, "lib64/" + name + "/os.py")))
        return {};
    const auto header = join_path(home, "include/" + name + "/Python.h");
    return host.exists(header) ? "" : header;
}

}  // namespace

void survey_triton(Python& python) {
    auto& survey = python.survey;
    if (find_package(python.packages, "triton") == nullptr || !has_a_user(python)) return;
    const auto note_lack = [&](FactValue lack, const std::string& text) {
        const std::string subject = "Triton's launcher";
        survey.note("extension.package", "triton", {}, subject);
        survey.quote(lack.name(), std::string(lack.value()), subject, {}, text);
    };
    if (lacks_compiler(python))
        note_lack("extension.lacks=compiler", "CC is not set, and neither gcc nor clang is on PATH");
    if (const auto header = absent_header(python); !header.empty())
        note_lack("extension.lacks=headers", header + " is not there");
}

}  // namespace cuwhy::inspect
