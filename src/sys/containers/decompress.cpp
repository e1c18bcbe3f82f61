#include "formats/decompress.hpp"

#include <algorithm>
#include <vector>

#include "containers/codecs.hpp"
#include "formats/archive.hpp"

namespace cuwhy::formats {
namespace {

class Decompressor final : public ByteSource {
public:
    Decompressor(const Compression& compression, ByteSource& input)
        : compression_(compression), input_(input) {}

    Result<std::string_view> next() override {
        std::span<char> room(buffer_);
        while (!room.empty() && !ended_) fill(room);
        const std::string_view filled(buffer_.data(), buffer_.size() - room.size());
        if (filled.empty() && failure_) return *failure_;
        return filled;
    }

private:
    void fill(std::span<char>& room) {
        if (pending_.empty() && !input_ended_) {
            const auto piece = input_.next();
            if (!piece) failure_ = piece.error();
            pending_ = piece.value_or({});
            input_ended_ = pending_.empty();
        }
        if (!codec_) {
            // Appending to a file, and parallel compressors, put streams end to end, at times padded.
            pending_.remove_prefix(std::min(pending_.find_first_not_of('\0'), pending_.size()));
            ended_ = input_ended_;
            if (pending_.empty()) return;
            codec_ = compression_.open();
        }
        const std::size_t before = room.size();
        const Step step = codec_->step(pending_, room);
        if (step == Step::finished) return codec_.reset();
        if (step == Step::more && (!input_ended_ || room.size() != before)) return;
        if (!failure_) failure_ = compression_.failure(step);
        ended_ = true;
    }

    const Compression& compression_;
    ByteSource& input_;
    std::unique_ptr<Codec> codec_;
    std::vector<char> buffer_ = std::vector<char>(std::size_t{1} << 18);
    std::string_view pending_;
    bool input_ended_ = false;
    bool ended_ = false;
    std::optional<Error> failure_;
};

}  // namespace

bool is_compressed(std::string_view head) {
    return compression_of(head) != nullptr;
}

std::unique_ptr<ByteSource> decompress(std::string_view head, ByteSource& input) {
    const Compression* compression = compression_of(head);
    if (compression == nullptr) return nullptr;
    return std::make_unique<Decompressor>(*compression, input);
}

}  // namespace cuwhy::formats
