#pragma once

#include <string>

#include "model/report.hpp"
#include "render/options.hpp"

// A report in each format. All are valid UTF-8, and hold no control code that came from the input.
namespace cuwhy::render {

std::string text(const Report& report, const Options& options = {});
// As docs/report.schema.json describes it.
std::string json(const Report& report);
// The same members, into an open object.
void write_report(class JsonWriter& out, const Report& report);
// Ready to post: without user names, host names, addresses and tokens.
std::string markdown(const Report& report, const Options& options = {});

}  // namespace cuwhy::render
