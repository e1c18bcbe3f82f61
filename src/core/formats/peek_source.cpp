#include "formats/peek_source.hpp"

#include <utility>

namespace cuwhy::formats {

std::string_view PeekSource::pull() {
    if (ended_) return {};
    const auto piece = input_.next();
    if (!piece) failure_ = piece.error();
    ended_ = !piece || piece->empty();
    if (ended_) return {};
    bytes_read_ += piece->size();
    return *piece;
}

std::string_view PeekSource::peek(std::size_t size) {
    if (ahead_.empty()) ahead_ = pull();
    if (ahead_.size() < size && !ended_) {
        joined_ = std::string(ahead_);
        while (joined_.size() < size && !ended_) joined_ += pull();
        ahead_ = joined_;
    }
    return ahead_.substr(0, size);
}

std::string_view PeekSource::take() {
    return ahead_.empty() ? pull() : std::exchange(ahead_, {});
}

}  // namespace cuwhy::formats
