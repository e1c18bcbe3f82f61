#pragma once

#include <memory>

#include "host/host.hpp"

namespace cuwhy::repair {

// Fails unless the path is an empty folder, or could be made one. Touches nothing.
Result<Done> can_build_in(const host::Host& host, const std::string& path);

// A folder that installers fill, and that is left as it was found unless keep() is called: an environment
// cannot be built elsewhere and renamed. Only one may exist at a time.
class GuardedFolder {
public:
    // `scratch` is an existing folder, which is removed in any case.
    static Result<std::unique_ptr<GuardedFolder>> open(const std::string& path, const std::string& scratch);
    // Returns when the clearing is done, as does an interruption.
    virtual ~GuardedFolder() = default;

    // The status as a shell gives it. The program is a path; all that it prints goes to our standard error.
    virtual Result<int> run(std::vector<std::string> command, const host::Variables& variables) const = 0;
    virtual void keep() = 0;
};

// Of all in it, and perhaps of the folder too.
void clear_folder(const std::string& path, bool remove_too);

}  // namespace cuwhy::repair
