#pragma once

#include <string>

namespace cuwhy::watch {

// A private folder that is removed with all in it. Its path is empty if none could be made.
class TemporaryFolder {
public:
    TemporaryFolder();
    TemporaryFolder(const TemporaryFolder&) = delete;
    TemporaryFolder& operator=(const TemporaryFolder&) = delete;
    ~TemporaryFolder();

    const std::string& path() const { return path_; }

private:
    std::string path_;
};

}  // namespace cuwhy::watch
