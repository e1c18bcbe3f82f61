#include "formats/decompress.hpp"

#define ZLIB_CONST
#include <bzlib.h>
#include <fmt/core.h>
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <algorithm>
#include <span>
#include <vector>

#include "formats/archive.hpp"
#include "formats/limits.hpp"

namespace cuwhy::formats {
namespace {

enum class Step { more, finished, damaged, too_large };

// Each codec decodes one stream. step() shortens `in` by what it used and `out` by what it filled.
struct Codec {
    Codec() = default;
    Codec(const Codec&) = delete;
    Codec& operator=(const Codec&) = delete;
    virtual ~Codec() = default;
    virtual Step step(std::string_view& in, std::span<char>& out) = 0;
};

// zlib, liblzma and libbz2 give their streams the same four fields.
template <typename Stream, typename Decode>
auto advance_stream(Stream& stream, std::string_view& in, std::span<char>& out, Decode decode) {
    const auto offered = static_cast<unsigned>(std::min<std::size_t>(in.size(), 1U << 30));
    stream.next_in = reinterpret_cast<decltype(stream.next_in)>(const_cast<char*>(in.data()));
    stream.avail_in = offered;
    stream.next_out = reinterpret_cast<decltype(stream.next_out)>(out.data());
    stream.avail_out = static_cast<unsigned>(out.size());
    const auto status = decode();
    in.remove_prefix(offered - stream.avail_in);
    out = out.last(stream.avail_out);
    return status;
}

struct Gzip final : Codec {
    Gzip() { inflateInit2(&stream, 16 + MAX_WBITS); }
    ~Gzip() override { inflateEnd(&stream); }
    Step step(std::string_view& in, std::span<char>& out) override {
        const int status = advance_stream(stream, in, out, [&] { return inflate(&stream, Z_NO_FLUSH); });
        if (status == Z_STREAM_END) return Step::finished;
        return status == Z_OK || status == Z_BUF_ERROR ? Step::more : Step::damaged;
    }
    z_stream stream{};
};

struct Xz final : Codec {
    ~Xz() override { lzma_end(&stream); }
    Step step(std::string_view& in, std::span<char>& out) override {
        if (opened != LZMA_OK) return Step::too_large;
        const auto status = advance_stream(stream, in, out, [&] { return lzma_code(&stream, LZMA_RUN); });
        if (status == LZMA_STREAM_END) return Step::finished;
        if (status == LZMA_MEMLIMIT_ERROR) return Step::too_large;
        return status == LZMA_OK || status == LZMA_BUF_ERROR ? Step::more : Step::damaged;
    }
    lzma_stream stream{};
    lzma_ret opened = lzma_stream_decoder(&stream, std::uint64_t{1} << kMaxWindowLog, 0);
};

struct Bzip2 final : Codec {
    Bzip2() { BZ2_bzDecompressInit(&stream, 0, 0); }
    ~Bzip2() override { BZ2_bzDecompressEnd(&stream); }
    Step step(std::string_view& in, std::span<char>& out) override {
        const int status = advance_stream(stream, in, out, [&] { return BZ2_bzDecompress(&stream); });
        if (status == BZ_STREAM_END) return Step::finished;
        return status == BZ_OK ? Step::more : Step::damaged;
    }
    bz_stream stream{};
};

struct Zstd final : Codec {
    Zstd() { ZSTD_DCtx_setParameter(context, ZSTD_d_windowLogMax, kMaxWindowLog); }
    ~Zstd() override { ZSTD_freeDCtx(context); }
    Step step(std::string_view& in, std::span<char>& out) override {
        ZSTD_inBuffer from{in.data(), in.size(), 0};
        ZSTD_outBuffer to{out.data(), out.size(), 0};
        const std::size_t status = ZSTD_decompressStream(context, &to, &from);
        in.remove_prefix(from.pos);
        out = out.subspan(to.pos);
        if (ZSTD_getErrorCode(status) == ZSTD_error_frameParameter_windowTooLarge) return Step::too_large;
        if (ZSTD_isError(status) != 0) return Step::damaged;
        return status == 0 ? Step::finished : Step::more;
    }
    ZSTD_DCtx* context = ZSTD_createDCtx();
};

struct Compression {
    std::string_view name;
    std::string_view magic;
    std::unique_ptr<Codec> (*open)();
};

template <typename Kind>
std::unique_ptr<Codec> open_codec() {
    return std::make_unique<Kind>();
}

const Compression* compression_of(std::string_view head) {
    static constexpr Compression kCompressions[] = {
        {"gzip", "\x1f\x8b\x08", open_codec<Gzip>},     {"zstd", "\x28\xb5\x2f\xfd", open_codec<Zstd>},
        {"zstd", "\x50\x2a\x4d\x18", open_codec<Zstd>},  // the skippable frame that pzstd starts with
        {"xz", "\xfd\x37\x7a\x58\x5a", open_codec<Xz>}, {"bzip2", "BZh", open_codec<Bzip2>},
    };
    for (const auto& compression : kCompressions) {
        if (head.starts_with(compression.magic)) return &compression;
    }
    return nullptr;
}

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
        switch (codec_->step(pending_, room)) {
            case Step::finished:
                return codec_.reset();
            case Step::damaged:
                return fail("is damaged");
            case Step::too_large:
                return fail(fmt::format("needs more than the limit of {} MiB of memory (unpack it first)",
                                        1 << (kMaxWindowLog - 20)));
            case Step::more:
                if (input_ended_ && room.size() == before) fail("is cut short");
        }
    }

    void fail(std::string_view how) {
        if (!failure_) failure_ = Error{fmt::format("the {} data {}", compression_.name, how)};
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
