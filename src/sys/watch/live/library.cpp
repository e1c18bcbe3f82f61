#include "watch/live/library.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>

#include "knowledge/tables.hpp"
#include "watch/live/ladder.hpp"

namespace cuwhy::watch {

void tell(std::string_view key, std::string_view text) {
    fmt::print("{}{} {}\n", kRungMark, key, text);
    std::fflush(stdout);
}

// Without the libraries' exit handlers, which can hang or crash after a fault.
void conclude(std::string_view key, std::string_view text) {
    tell(key, text);
    _exit(0);
}

Library::Library(const std::string& path, std::string statuses) : statuses(std::move(statuses)) {
    tell("step", "loading " + path);
    handle_ = dlopen(path.c_str(), RTLD_LAZY | RTLD_GLOBAL);
    if (handle_ == nullptr) conclude("failed", dlerror());
}

void* Library::enter(const char* name) const {
    tell("step", name + context);
    void* function = dlsym(handle_, name);
    if (function == nullptr) conclude("failed", dlerror());
    return function;
}

void Library::require(std::string_view name, int status) const {
    if (status == 0) return;
    const auto* known = knowledge::find_status(statuses, std::to_string(status));
    conclude("failed", fmt::format("{}{} failed with {} ({})", name, context,
                                   known != nullptr ? known->name.text() : "an unknown status", status));
}

std::string Library::path_of(const char* function) const {
    Dl_info found{};
    return dladdr(enter(function), &found) != 0 ? found.dli_fname : "";
}

}  // namespace cuwhy::watch
