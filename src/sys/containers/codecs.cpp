#include "containers/codecs.hpp"

#define ZLIB_CONST
#define ZSTD_STATIC_LINKING_ONLY  // for an allocator of our own
#include <bzlib.h>
#include <fmt/core.h>
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <algorithm>
#include <vector>

#include "formats/limits.hpp"

namespace cuwhy::formats {
namespace {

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
    explicit Gzip(int window_bits = 16 + MAX_WBITS) { inflateInit2(&stream, window_bits); }
    ~Gzip() override { inflateEnd(&stream); }
    Step step(std::string_view& in, std::span<char>& out) override {
        const int status = advance_stream(stream, in, out, [&] { return inflate(&stream, Z_NO_FLUSH); });
        if (status == Z_STREAM_END) return Step::finished;
        return status == Z_OK || status == Z_BUF_ERROR ? Step::more : Step::damaged;
    }
    Bookmark bookmark() override {
        constexpr std::size_t kStateAndWindow = 40 << 10;
        const auto copy = std::make_shared<Gzip>();
        copy->become(*this);
        return {[this, copy] { become(*copy); }, kStateAndWindow};
    }
    void become(Gzip& other) {
        inflateEnd(&stream);
        inflateCopy(&stream, &other.stream);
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
    // zstd cannot copy a context in the middle of a frame. But all that it knows lies in the memory that we
    // gave it, which stays in place until the frame's end, so the same bytes there are the same state.
    Bookmark bookmark() override {
        std::string saved;
        saved.reserve(given);
        for (const auto& [bytes, size] : memory) saved.append(bytes.get(), size);
        auto restore = [this, saved = std::move(saved)] {
            std::size_t at = 0;
            for (const auto& [bytes, size] : memory) at += saved.copy(bytes.get(), size, at);
        };
        return {std::move(restore), given};
    }
    static void* allocate(void* codec, std::size_t size) {
        auto& self = *static_cast<Zstd*>(codec);
        self.given += size;
        return self.memory.emplace_back(new char[size], size).first.get();
    }
    std::vector<std::pair<std::unique_ptr<char[]>, std::size_t>> memory;
    std::size_t given = 0;
    ZSTD_DCtx* context = ZSTD_createDCtx_advanced({allocate, [](void*, void*) {}, this});
};

template <typename Kind>
std::unique_ptr<Codec> open_codec() {
    return std::make_unique<Kind>();
}

}  // namespace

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

const Compression& bare_deflate() {
    static constexpr Compression kDeflate{
        "deflate", "", []() -> std::unique_ptr<Codec> { return std::make_unique<Gzip>(-MAX_WBITS); }};
    return kDeflate;
}

Error Compression::failure(Step last) const {
    if (last == Step::too_large)
        return {fmt::format("the {} data needs more than the limit of {} MiB of memory (unpack it first)",
                            name, 1 << (kMaxWindowLog - 20))};
    return {fmt::format("the {} data is {}", name, last == Step::damaged ? "damaged" : "cut short")};
}

}  // namespace cuwhy::formats
