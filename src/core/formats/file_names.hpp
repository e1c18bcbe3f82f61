#pragma once

#include <string_view>

// In a folder or an archive only logs hold failures: sources, documents and data sets quote errors that
// never happened, and a list of requirements names versions that need not be installed.
namespace cuwhy::formats {

enum class Named {
    log,
    table,  // JSON, CSV or a pickle: read only if it is a dump, or its records have a time or a level
    other,
};

// What the path, which is relative to that folder or archive, says of a file.
Named named_as(std::string_view path);
bool may_hold_logs(std::string_view folder_name);

}  // namespace cuwhy::formats
