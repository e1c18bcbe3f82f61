#pragma once

#include <cstddef>
#include <string_view>

#include "util/result.hpp"

namespace cuwhy {

// A stream of bytes, read once from start to end.
class ByteSource {
public:
    virtual ~ByteSource() = default;
    // The next piece, valid until the next call; empty at the end.
    virtual Result<std::string_view> next() = 0;
};

class MemorySource final : public ByteSource {
public:
    explicit MemorySource(std::string_view bytes, std::size_t piece_size = std::size_t{1} << 18)
        : rest_(bytes), piece_size_(piece_size) {}

    Result<std::string_view> next() override {
        const auto piece = rest_.substr(0, piece_size_);
        rest_.remove_prefix(piece.size());
        return piece;
    }

private:
    std::string_view rest_;
    std::size_t piece_size_;
};

}  // namespace cuwhy
