#include "inspect/projects/readers.hpp"

#include "util/pattern.hpp"
#include "util/text.hpp"

namespace cuwhy::inspect {

ProjectReader reader_for(std::string_view path) {
    struct Kind {
        Pattern name;
        ProjectReader reader;
    };
    static const Kind kinds[] = {
        {Pattern(R"(/(?:(?:pyproject|pixi)\.toml|pipfile)$)"), read_manifest},
        {Pattern(R"(/(?:(?:uv|poetry|pdm)\.lock|pylock(?:\.[^./]+)?\.toml)$)"), read_toml_lock},
        {Pattern(R"(/[^/]*compose[^/]*\.ya?ml$)"), read_compose},
        {Pattern(R"(/(?:(?:pixi|pipfile)\.lock|[^/]*(?:env|conda)[^/]*\.ya?ml)$)"), read_yaml_packages},
        {Pattern(R"(/setup\.py$)"), read_setup_py},
        {Pattern(R"(/setup\.cfg$)"), read_setup_cfg},
        {Pattern(R"((?:/[^/]*(?:req|constraints)|requirements/)[^/]*\.(?:txt|in)$)"), read_requirements},
        {Pattern(R"(/(?:(?:docker|container)file(?:[-_.][^/]*)?|[^/]*\.dockerfile)$)"), read_dockerfile}};
    static const Pattern about_one(R"(\.(?:md|rst|log|dockerignore)$)");
    const auto plain = "/" + lower(path);
    for (const auto& [name, reader] : kinds) {
        if (name.found_in(plain) && !about_one.found_in(plain)) return reader;
    }
    return nullptr;
}

}  // namespace cuwhy::inspect
