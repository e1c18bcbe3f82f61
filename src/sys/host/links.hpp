#pragma once

#include <functional>
#include <string>

#include "util/result.hpp"

namespace cuwhy::host {

// The target of a link; EINVAL for anything else that exists.
using LinkReader = std::function<Result<std::string>(const std::string& path)>;
// Follows every link of an absolute path, as the kernel does.
Result<std::string> follow_links(const std::string& path, const LinkReader& read_link);

}  // namespace cuwhy::host
