// Answers e2e/test_packaging_rules.py. A line is "satisfies", a version and specifiers; or "marker", a Python
// and a marker; with tabs between.
#include <iostream>

#include "compat/markers.hpp"
#include "compat/pep440.hpp"
#include "util/text.hpp"

int main() {
    using namespace cuwhy;
    for (std::string line; std::getline(std::cin, line);) {
        const auto cells = split(line, '\t');
        if (cells.size() != 3) return 2;
        const auto python = Version::parse(cells[1]).value_or(Version());
        const auto truth =
            cells[0] == "satisfies"
                ? compat::satisfies(cells[1], cells[2])
                : compat::marker_holds(cells[2], compat::linux_marker_values(python, "x86_64"));
        std::cout << (!truth ? "None\n" : *truth ? "True\n" : "False\n");
    }
}
