#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "util/byte_source.hpp"

namespace cuwhy::formats {

// Shows the start of a stream without consuming it. A failure of the stream reads as its end, so
// that what came before is still used; failure() tells afterwards.
class PeekSource final : public ByteSource {
public:
    explicit PeekSource(ByteSource& input) : input_(input) {}

    // The next `size` bytes, or all that is left. Copies only if they span pieces.
    std::string_view peek(std::size_t size);
    // Drops bytes that peek() has shown.
    void skip(std::size_t size) { ahead_.remove_prefix(size); }
    // As next(), which never fails.
    std::string_view take();
    Result<std::string_view> next() override { return take(); }

    const std::optional<Error>& failure() const { return failure_; }
    std::uint64_t bytes_read() const { return bytes_read_; }

private:
    std::string_view pull();

    ByteSource& input_;
    std::string_view ahead_;
    std::string joined_;
    bool ended_ = false;
    std::optional<Error> failure_;
    std::uint64_t bytes_read_ = 0;
};

}  // namespace cuwhy::formats
