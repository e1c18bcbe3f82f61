#pragma once

#include <sys/types.h>

#include <memory>

#include "host/descriptor.hpp"
#include "host/host.hpp"

namespace cuwhy::repair {

// Fails unless the path is an empty folder, or could be made one. Touches nothing.
Result<Done> can_build_in(const host::Host& host, const std::string& path);

// A folder that installers fill, and that is left as it was found unless keep() is called. An environment
// cannot be built elsewhere and renamed, so a second process does the clearing: it outlives even our SIGKILL.
// Only one may exist at a time.
class GuardedFolder {
public:
    // `scratch` is an existing folder, which is removed in any case.
    static Result<std::unique_ptr<GuardedFolder>> open(const std::string& path, const std::string& scratch);
    GuardedFolder(host::Descriptor line, pid_t guard);
    GuardedFolder(const GuardedFolder&) = delete;
    GuardedFolder& operator=(const GuardedFolder&) = delete;
    // Returns when the clearing is done, as does a signal's handler.
    ~GuardedFolder();

    // The status as a shell gives it. The program is a path; all that it prints goes to our standard error.
    Result<int> run(std::vector<std::string> command, const host::Variables& variables) const;
    void keep() const;

private:
    host::Descriptor line_;
    pid_t guard_;
};

}  // namespace cuwhy::repair
