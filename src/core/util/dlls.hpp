#pragma once

#include <string_view>

// What several components know of DLLs.
namespace cuwhy {

bool is_vc_runtime(std::string_view path);
// Of one release, as python311.dll is.
bool is_pythons_dll(std::string_view path);
// Whether the line has one of the errors or exit codes with which Windows refuses a DLL.
bool tells_of_a_refused_dll(std::string_view line);

}  // namespace cuwhy
