#include "host/shared_library.hpp"

#include <dlfcn.h>

namespace cuwhy::host {

Result<SharedLibrary> SharedLibrary::open(const std::string& name, Scope scope) {
    void* handle = dlopen(name.c_str(), RTLD_LAZY | (scope == Scope::global ? RTLD_GLOBAL : RTLD_LOCAL));
    if (handle == nullptr) return Error{dlerror()};
    return SharedLibrary(handle);
}

Result<void*> SharedLibrary::find(const char* symbol) const {
    if (void* address = dlsym(handle_, symbol)) return address;
    const char* problem = dlerror();
    return Error{problem != nullptr ? problem : symbol};
}

std::string SharedLibrary::path_holding(void* address) {
    Dl_info found{};
    return dladdr(address, &found) != 0 ? found.dli_fname : "";
}

}  // namespace cuwhy::host
