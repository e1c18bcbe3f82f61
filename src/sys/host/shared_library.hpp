#pragma once

#include <string>

#include "util/result.hpp"

namespace cuwhy::host {

// A library that is loaded into this process, for good.
class SharedLibrary {
public:
    enum class Scope { local, global };

    // By its path, or by a name that the loader searches for. The error is in the loader's words.
    static Result<SharedLibrary> open(const std::string& name, Scope scope = Scope::local);

    Result<void*> find(const char* symbol) const;
    // Null if there is none.
    template <typename Function>
    Function* function(const char* symbol) const {
        return reinterpret_cast<Function*>(find(symbol).value_or(nullptr));
    }
    // Of the file that holds the address; empty if none does.
    static std::string path_holding(void* address);

private:
    explicit SharedLibrary(void* handle) : handle_(handle) {}

    void* handle_;
};

}  // namespace cuwhy::host
