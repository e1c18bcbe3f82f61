#include "watch/temporary_folder.hpp"

#include <ftw.h>

#include <cstdio>
#include <cstdlib>

#include "host/host.hpp"

namespace cuwhy::watch {

TemporaryFolder::TemporaryFolder() {
    for (const auto& parent : {host::real().variable("TMPDIR").value_or(""), std::string("/tmp")}) {
        std::string path = parent + "/cuwhy-XXXXXX";
        if (!parent.starts_with('/') || mkdtemp(path.data()) == nullptr) continue;
        path_ = path;
        return;
    }
}

TemporaryFolder::~TemporaryFolder() {
    constexpr int kOpenFolders = 16;
    const auto remove_one = [](const char* path, const struct stat*, int, FTW*) {
        std::remove(path);
        return 0;
    };
    if (!path_.empty()) nftw(path_.c_str(), remove_one, kOpenFolders, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

}  // namespace cuwhy::watch
