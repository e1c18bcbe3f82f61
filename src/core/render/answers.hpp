#pragma once

#include "model/answers.hpp"
#include "render/options.hpp"

// What `cuwhy answers` prints. None of it holds a control code or markup that came from a site.
namespace cuwhy::render {

std::string answers_text(const Answers& answers, const Style& style);
std::string answers_json(const Answers& answers);
std::string answers_markdown(const Answers& answers);

// "GitHub; closed; 7 years old; 12 comments, 2 by maintainers", or what a shipped thread concerns.
std::string describe(const Discussion& thread);
// "kim (maintainer), +14, accepted, CC BY-SA 4.0".
std::string describe(const Reply& reply);

}  // namespace cuwhy::render
