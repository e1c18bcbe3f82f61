#pragma once

#include "formats/binary/pe_tables.hpp"
#include "util/dlls.hpp"

// What the names and bytes of Windows's libraries tell.
namespace cuwhy::inspect {

// A DLL, or an extension of Python's.
bool is_dll_name(std::string_view path);
bool is_exe_name(std::string_view path);
// "libcudnn_ops.so" for cudnn_ops64_9.dll, so that one set of rules serves both systems. A file that is not
// NVIDIA's or PyTorch's keeps its base name.
std::string name_on_linux(std::string_view path);
bool is_gpu_dll(std::string_view name);
// It comes with NVIDIA's driver.
bool is_driver_dll(std::string_view name);
// Whether a DLL of this name is no part of Windows, even if it lies in System32.
bool is_redistributed(std::string_view name);
// Windows 10 maps these names to its own files, whatever copies a program brings.
bool is_part_of_windows(std::string_view name);

// Of any DLL; empty if it tells none.
std::string dll_version(const formats::Pe& pe, const std::map<std::string_view, std::uint32_t>& exports);
// "560.94" for the 32.0.15.6094 of one of the driver's files; empty if it is no such number.
std::string driver_of_dll_version(std::string_view version);
// 12 for cudart64_12.dll, and 10.2 for cudart64_102.dll.
std::optional<Version> cuda_of_runtime_dll(std::string_view name);

}  // namespace cuwhy::inspect
