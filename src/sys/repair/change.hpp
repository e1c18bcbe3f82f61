#pragma once

#include <string>

namespace cuwhy::repair {

// One step that cuwhy can make and take back. Paths are absolute.
struct Change {
    enum class Kind { edit, move };

    Kind kind = Kind::edit;
    std::string path;
    std::string other_path;  // where a move puts it; the scratch file of an edit, which the journal chooses
    std::string before;      // an edit's bytes
    std::string after;
};

}  // namespace cuwhy::repair
