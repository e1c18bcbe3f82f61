#pragma once

#include "model/prescription.hpp"
#include "render/options.hpp"

namespace cuwhy::render {

std::string text(const Prescription& prescription, const Style& style);
std::string json(const Prescription& prescription);

}  // namespace cuwhy::render
