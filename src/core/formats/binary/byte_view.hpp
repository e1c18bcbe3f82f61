#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace cuwhy::formats {

static_assert(std::endian::native == std::endian::little, "CUDA runs only on little-endian machines");

// The one way in which an offset from a file meets memory. Whatever lies outside reads as zero or empty.
class ByteView {
public:
    explicit ByteView(std::string_view bytes) : bytes_(bytes) {}

    std::size_t size() const { return bytes_.size(); }
    bool holds(std::uint64_t offset, std::uint64_t count) const {
        return offset <= size() && count <= size() - offset;
    }

    std::uint8_t u8(std::uint64_t offset) const { return number<std::uint8_t>(offset); }
    std::uint16_t u16(std::uint64_t offset) const { return number<std::uint16_t>(offset); }
    std::uint32_t u32(std::uint64_t offset) const { return number<std::uint32_t>(offset); }
    std::uint64_t u64(std::uint64_t offset) const { return number<std::uint64_t>(offset); }

    std::string_view text(std::uint64_t offset, std::uint64_t count) const {
        return holds(offset, count) ? bytes_.substr(offset, count) : std::string_view{};
    }
    ByteView part(std::uint64_t offset, std::uint64_t count) const { return ByteView(text(offset, count)); }
    // Up to a NUL. The limit keeps a table with no NUL in it from making every look-up a full scan.
    std::string_view c_string(std::uint64_t offset) const {
        constexpr std::size_t kLongest = 1 << 16;
        const auto rest = offset < size() ? bytes_.substr(offset, kLongest) : std::string_view{};
        return rest.substr(0, rest.find('\0'));
    }

private:
    template <typename Number>
    Number number(std::uint64_t offset) const {
        Number value = 0;
        if (holds(offset, sizeof value)) std::memcpy(&value, bytes_.data() + offset, sizeof value);
        return value;
    }

    std::string_view bytes_;
};

}  // namespace cuwhy::formats
