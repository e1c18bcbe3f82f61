#pragma once

#include <cstdint>

#include "host/net/http.hpp"

namespace cuwhy::answers {

// How long a site asks to be left alone.
struct Throttle {
    std::int64_t seconds = 0;
    bool whole_site = false;  // else only requests under the same limit
};

Throttle throttle_of(const host::HttpResponse& response, std::int64_t now);

}  // namespace cuwhy::answers
