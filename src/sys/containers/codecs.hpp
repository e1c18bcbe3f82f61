#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string_view>

#include "util/result.hpp"

namespace cuwhy::formats {

enum class Step { more, finished, damaged, too_large };

// Takes the codec that made it, which must still exist, back to where it was then.
struct Bookmark {
    std::function<void()> restore;
    std::size_t memory = 0;
};

// Each codec decodes one stream. step() shortens `in` by what it used and `out` by what it filled.
struct Codec {
    Codec() = default;
    Codec(const Codec&) = delete;
    Codec& operator=(const Codec&) = delete;
    virtual ~Codec() = default;
    virtual Step step(std::string_view& in, std::span<char>& out) = 0;
    // Only gzip and zstd make one, and only once they have given some output.
    virtual Bookmark bookmark() { return {}; }
};

struct Compression {
    std::string_view name;
    std::string_view magic;
    std::unique_ptr<Codec> (*open)();

    // Of a codec that stopped at this step; one that wants `more` has run out of input.
    Error failure(Step last) const;
};

// Null if these first bytes start no compressed stream.
const Compression* compression_of(std::string_view head);
// It has no magic.
const Compression& bare_deflate();

}  // namespace cuwhy::formats
