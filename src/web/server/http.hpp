#pragma once

#include "host/net/server.hpp"
#include "web/server/guard.hpp"

namespace cuwhy::web {

inline constexpr std::size_t kBodyLimit = std::size_t{32} << 20;

// No I/O: the reply depends on the request alone.
host::HttpResponse respond(const host::HttpRequest& request, const Audience& audience);
host::HttpResponse refuse(int status, const Error& error);

}  // namespace cuwhy::web
