#pragma once

#include <algorithm>
#include <memory>

#include "util/random_access.hpp"

namespace cuwhy::formats {

// A stretch of a file, which it keeps open. It never reaches beyond the file, whatever size was claimed.
class Region {
public:
    Region() = default;
    explicit Region(std::shared_ptr<const RandomAccess> file)
        : file_(std::move(file)), size_(file_->size()) {}

    std::uint64_t size() const { return size_; }
    bool holds(std::uint64_t offset, std::uint64_t count) const {
        return offset <= size_ && count <= size_ - offset;
    }

    Region part(std::uint64_t offset, std::uint64_t count) const {
        Region inner = *this;
        offset = std::min(offset, size_);
        inner.start_ += offset;
        inner.size_ = std::min(count, size_ - offset);
        return inner;
    }

    // Short at the end, and empty where the file cannot be read: to a parser, both are damage.
    std::string read(std::uint64_t offset = 0, std::uint64_t count = kLargestRead) const {
        if (offset >= size_) return {};
        auto bytes = file_->read_at(start_ + offset, std::min({count, size_ - offset, kLargestRead}));
        return bytes ? std::move(*bytes) : std::string();
    }

private:
    static constexpr std::uint64_t kLargestRead = std::uint64_t{1} << 28;

    std::shared_ptr<const RandomAccess> file_;
    std::uint64_t start_ = 0;
    std::uint64_t size_ = 0;
};

// A file inside an archive.
struct NamedRegion {
    std::string name;
    Region bytes;
};

}  // namespace cuwhy::formats
