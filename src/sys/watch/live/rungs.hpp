#pragma once

#include <string>
#include <vector>

namespace cuwhy::watch {

// The body of a rung's own process. `libraries` are loaded in order, and the last is the one on trial.
[[noreturn]] void perform_rung(const std::string& name, const std::vector<std::string>& libraries);

// Each returns what it showed.
std::string try_cublas(const std::string& path);
std::string try_cudnn(const std::string& path);

// The files beside this one, embedded by the build.
std::string_view probe_ptx();
std::string_view framework_probe();

}  // namespace cuwhy::watch
