#include "watch/temporary_folder.hpp"

#include "host/writing.hpp"

namespace cuwhy::watch {

TemporaryFolder::TemporaryFolder() : path_(host::make_temporary_folder()) {}

TemporaryFolder::~TemporaryFolder() {
    if (!path_.empty()) host::remove_tree(path_);
}

}  // namespace cuwhy::watch
