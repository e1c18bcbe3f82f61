// Reads the bytes as each kind of a project's files.
#include <algorithm>

#include "compat/markers.hpp"
#include "compat/pep440.hpp"
#include "inspect/projects/build_files.hpp"
#include "inspect/projects/readers.hpp"
#include "inspect/projects/source_text.hpp"
#include "target.hpp"

void cuwhy::fuzz::test_one(std::string_view bytes) {
    const auto values = compat::linux_marker_values({3, 12}, "x86_64");
    for (const auto* name : {"requirements.txt", "setup.py", "setup.cfg", "pyproject.toml", "uv.lock",
                             "environment.yml", "compose.yaml", "Dockerfile"}) {
        const auto declared = inspect::reader_for(name)(bytes);
        if (!declared) continue;
        for (const auto& package : declared->packages) {
            require(compat::is_specifier(package.versions), "versions are spelt as PEP 440 has them");
            compat::marker_holds(package.marker, values);
        }
    }
    for (const auto language : {inspect::BuildLanguage::python, inspect::BuildLanguage::make})
        inspect::fixed_architectures(inspect::read_build_file(bytes, language));
    require(std::ranges::count(inspect::unguarded_cxx(inspect::without_cxx_remarks(bytes)), '\n') ==
                std::ranges::count(bytes, '\n') + 1,
            "a source's lines keep their numbers");
}
