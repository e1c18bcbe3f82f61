#pragma once

#include <string>
#include <string_view>

#include "host/shared_library.hpp"

// Only for a rung's own process: these load NVIDIA's libraries, and end the process at the first fault.
namespace cuwhy::watch {

// One line of the rung's answer, which ladder.cpp reads: `step`, `fact`, `passed`, `skipped`, `failed` or
// `wrong`.
void tell(std::string_view key, std::string_view text);
[[noreturn]] void conclude(std::string_view key, std::string_view text);

class Library {
public:
    // `statuses` names its status codes in status-codes.tsv.
    Library(const std::string& path, std::string statuses);

    // Arguments must have the very types of the function's parameters, as nothing converts them.
    template <typename Returned = int, typename... Arguments>
    Returned attempt(const char* name, Arguments... arguments) const {
        return reinterpret_cast<Returned (*)(Arguments...)>(enter(name))(arguments...);
    }
    template <typename... Arguments>
    void call(const char* name, Arguments... arguments) const {
        require(name, attempt(name, arguments...));
    }
    void require(std::string_view name, int status) const;
    std::string path_of(const char* function) const;

    std::string statuses;
    std::string context;  // " on GPU 1", for messages

private:
    void* enter(const char* name) const;

    host::SharedLibrary library_;
};

}  // namespace cuwhy::watch
