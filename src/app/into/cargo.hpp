#pragma once

#include "inspect/inventory.hpp"
#include "model/new_environment.hpp"

namespace cuwhy::app {

// What becomes of the old environment's packages that the prescription does not name.
struct Cargo {
    std::vector<inspect::PythonPackage> python;
    std::vector<inspect::CondaPackage> conda;
    std::vector<std::string> for_installer;
    std::vector<NewEnvironment::Remark> not_carried;
};

// Fails if one of `unwanted` is not there to leave out.
Result<Cargo> sort_cargo(const inspect::Inventory& old, const std::vector<Install>& moved, const Facts& facts,
                         const std::vector<std::string>& unwanted);

}  // namespace cuwhy::app
