#include "inspect/project_manager.hpp"

#include "util/path.hpp"
#include "util/text.hpp"

namespace cuwhy::inspect {

void note_project_manager(Survey& survey, const std::string& path, Evident evident) {
    const auto& host = survey.host;
    const bool is_folder = host.is(path, host::Kind::folder);
    const auto name = is_folder ? std::string_view() : base_name(path);
    const auto folder = is_folder ? path : parent_path(path);
    const auto beside = [&](const char* file) { return normal_path(join_path(folder, file)); };
    const auto note = [&](FactValue manager, const std::string& file) { survey.state(manager, {}, file); };

    if (is_folder || name == "pyproject.toml" || name == "uv.lock" || name == "poetry.lock") {
        const auto file = beside("pyproject.toml");
        const auto text = evident == Evident::by_any_file ? host.read(file).value_or("") : "";
        if (host.exists(beside("uv.lock"))) return note("project.manager=uv", file);
        if (host.exists(beside("poetry.lock")) || contains(text, "[tool.poetry"))
            return note("project.manager=poetry", file);
        if (contains(text, "[tool.uv")) return note("project.manager=uv", file);
    }
    if (evident != Evident::by_any_file) return;
    for (const char* file : {"environment.yml", "environment.yaml"}) {
        if ((is_folder || name == file) && host.exists(beside(file)))
            return note("project.manager=conda", beside(file));
    }
}

}  // namespace cuwhy::inspect
