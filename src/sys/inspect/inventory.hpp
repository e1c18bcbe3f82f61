#pragma once

#include "inspect/python/environment.hpp"

// All that is installed in an environment, by its installers' records.
namespace cuwhy::inspect {

struct PythonPackage {
    std::string name;
    std::string version;
    std::vector<std::string> needs;    // with those of its extras
    std::vector<std::string> modules;  // to import
    std::string origin;                // in words, if it came from no index
    bool built_for_machine = false;    // its wheel is tagged linux, and not manylinux
};

struct CondaPackage {
    std::string name;
    std::string version;
    std::vector<std::string> needs;
    std::string channel;
    std::vector<PythonPackage> provides;  // none of these is in Inventory::python
};

struct Inventory {
    std::vector<PythonPackage> python;
    std::vector<CondaPackage> conda;

    // Whoever installed them.
    std::vector<PythonPackage> all_python() const;
};

// By the text of its direct_url.json.
bool is_editable(const std::string& direct_url);

// Fails if a record cannot be read, since its package would be lost in silence.
Result<Inventory> take_inventory(const host::Host& host, const Environment& environment);
// Of its files; for a Python that is no environment, only of its packages.
std::uint64_t size_of(const host::Host& host, const Environment& environment);

}  // namespace cuwhy::inspect
