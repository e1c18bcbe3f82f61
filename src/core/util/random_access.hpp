#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>

#include "util/result.hpp"

namespace cuwhy {

// Bytes that can be read in any order.
class RandomAccess {
public:
    virtual ~RandomAccess() = default;
    virtual std::uint64_t size() const = 0;
    // Fewer than `count` bytes come back only at the end.
    virtual Result<std::string> read_at(std::uint64_t offset, std::size_t count) const = 0;
};

class MemoryAccess final : public RandomAccess {
public:
    explicit MemoryAccess(std::string bytes) : bytes_(std::move(bytes)) {}

    std::uint64_t size() const override { return bytes_.size(); }
    Result<std::string> read_at(std::uint64_t offset, std::size_t count) const override {
        return offset < bytes_.size() ? bytes_.substr(offset, count) : std::string();
    }

private:
    std::string bytes_;
};

}  // namespace cuwhy
