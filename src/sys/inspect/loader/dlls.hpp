#pragma once

#include "formats/binary/pe_tables.hpp"

// What the names and bytes of Windows's libraries tell.
namespace cuwhy::inspect {

// A DLL, or an extension of Python's.
bool is_dll_name(std::string_view path);
bool is_exe_name(std::string_view path);
// "libcudnn_ops.so" for cudnn_ops64_9.dll, so that one set of rules serves both systems. A file that is not
// NVIDIA's or PyTorch's keeps its base name.
std::string name_on_linux(std::string_view path);

// Of any DLL; empty if it tells none.
std::string dll_version(const formats::Pe& pe, const std::map<std::string_view, std::uint32_t>& exports);
// 12 for cudart64_12.dll, and 10.2 for cudart64_102.dll.
std::optional<Version> cuda_of_runtime_dll(std::string_view name);

}  // namespace cuwhy::inspect
