#pragma once

#include "inspect/inspect.hpp"

// Images as `docker save` writes them or in OCI layout, read without unpacking.
namespace cuwhy::inspect::images {

// Any tar, since only its end may tell, or a layout's folder. `:NAME` may follow the path.
bool may_be_an_image(const host::Host& host, const std::string& path);
// Of the request's only path, with this machine's GPUs and driver. `env` is then inside the image.
Result<Snapshot> snapshot_of_image(const host::Host& host, const Request& request);

}  // namespace cuwhy::inspect::images
