#pragma once

#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "formats/binary/region.hpp"
#include "model/report.hpp"

namespace cuwhy::fuzz {

// Each target defines it.
void test_one(std::string_view bytes);

inline void require(bool holds, const char* promise) {
    if (holds) return;
    std::fprintf(stderr, "broken promise: %s\n", promise);
    std::abort();
}

inline formats::Region region_of(std::string_view bytes) {
    return formats::Region(std::make_shared<MemoryAccess>(std::string(bytes)));
}

// Renders it as text, JSON and Markdown, none of which may hold a control code or invalid UTF-8.
void require_clean_output(const Report& report);

// What `check PATH` does with a file of these bytes.
void check_binary(const std::string& path, std::string_view bytes);

}  // namespace cuwhy::fuzz
