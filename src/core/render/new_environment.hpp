#pragma once

#include "model/new_environment.hpp"
#include "render/options.hpp"

namespace cuwhy::render {

std::string plan_text(const NewEnvironment& made, const Style& style);
std::string outcome_text(const NewEnvironment& made, const Style& style);
std::string json(const NewEnvironment& made);

}  // namespace cuwhy::render
