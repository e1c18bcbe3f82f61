#pragma once

#include <vector>

#include "knowledge/causes.hpp"
#include "model/report.hpp"

// Fixes that are worked out from the facts. Each gives none where the facts do not suffice.
namespace cuwhy::advise {

using Fixes = std::vector<Fix>;

Fixes prescribe(knowledge::Prescriber prescriber, const Facts& facts);

// frameworks.cpp
Fixes build_for_gpu(const Facts& facts);
Fixes build_for_driver(const Facts& facts);
Fixes cuda_build(const Facts& facts);
Fixes next_release(const Facts& facts);
Fixes matching_companions(const Facts& facts);
Fixes framework_libraries(const Facts& facts);

// toolchains.cpp
Fixes whole_environment(const Facts& facts);
Fixes period_environment(const Facts& facts);
Fixes matching_toolkit(const Facts& facts);

// extensions.cpp
Fixes extension_rebuild(const Facts& facts);

// libraries.cpp
Fixes library_path(const Facts& facts);
Fixes driver_path(const Facts& facts);
Fixes library_packages(const Facts& facts);
Fixes missing_library(const Facts& facts);

// resources.cpp
Fixes memory_holders(const Facts& facts);
Fixes fragmentation(const Facts& facts);
Fixes caffe_engine(const Facts& facts);

}  // namespace cuwhy::advise
