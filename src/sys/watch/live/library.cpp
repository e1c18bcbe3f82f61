#include "watch/live/library.hpp"

#include <fmt/format.h>

#include <cstdio>
#include <cstdlib>

#include "knowledge/tables.hpp"
#include "watch/live/ladder.hpp"

namespace cuwhy::watch {
namespace {

host::SharedLibrary load_or_conclude(const std::string& path) {
    tell("step", "loading " + path);
    const auto library = host::SharedLibrary::open(path, host::SharedLibrary::Scope::global);
    if (!library) conclude("failed", library.error().message);
    return *library;
}

}  // namespace

void tell(std::string_view key, std::string_view text) {
    fmt::print("{}{} {}\n", kRungMark, key, text);
    std::fflush(stdout);
}

// Without the libraries' exit handlers, which can hang or crash after a fault.
void conclude(std::string_view key, std::string_view text) {
    tell(key, text);
    std::_Exit(0);
}

Library::Library(const std::string& path, std::string statuses)
    : statuses(std::move(statuses)), library_(load_or_conclude(path)) {}

void* Library::enter(const char* name) const {
    tell("step", name + context);
    const auto function = library_.find(name);
    if (!function) conclude("failed", function.error().message);
    return *function;
}

void Library::require(std::string_view name, int status) const {
    if (status == 0) return;
    const auto* known = knowledge::find_status(statuses, std::to_string(status));
    conclude("failed", fmt::format("{}{} failed with {} ({})", name, context,
                                   known != nullptr ? known->name.text() : "an unknown status", status));
}

std::string Library::path_of(const char* function) const {
    return host::SharedLibrary::path_holding(enter(function));
}

}  // namespace cuwhy::watch
