#include "formats/archive.hpp"

#include <archive.h>
#include <archive_entry.h>

#include <clocale>
#include <memory>

#include "formats/decompress.hpp"
#include "formats/peek_source.hpp"
#include "util/text.hpp"

namespace cuwhy::formats {
namespace {

Error archive_damage(archive* reader) {
    const char* said = archive_error_string(reader);
    const std::string_view detail = said == nullptr ? "truncated" : trim(said);
    if (contains_caseless(detail, "passphrase")) return {"it is encrypted"};
    // -5 is zlib's word for input that ran out.
    if (contains_caseless(detail, "truncated") || detail.ends_with("(-5)"))
        return {"the archive is cut short"};
    return {"the archive is damaged (" + std::string(detail) + ")"};
}

class MemberSource final : public ByteSource {
public:
    explicit MemberSource(archive* reader) : reader_(reader) {}

    Result<std::string_view> next() override {
        while (status_ == ARCHIVE_OK) {
            const void* block = nullptr;
            std::size_t size = 0;
            la_int64_t offset = 0;  // the holes of a sparse file are left out
            status_ = archive_read_data_block(reader_, &block, &size, &offset);
            // A wrong checksum comes with the last block, which is still worth reading.
            if (size > 0 && status_ >= ARCHIVE_WARN) {
                return std::string_view(static_cast<const char*>(block), size);
            }
        }
        if (status_ == ARCHIVE_EOF) return std::string_view{};
        return archive_damage(reader_);
    }

    bool fatal() const { return status_ == ARCHIVE_FATAL; }

private:
    archive* reader_;
    int status_ = ARCHIVE_OK;
};

// libarchive converts names to the locale's encoding, and drops those that "C" cannot spell.
int read_header(archive* reader, archive_entry** entry) {
#ifdef LC_CTYPE_MASK
    static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    const locale_t previous = uselocale(utf8);
    const int status = archive_read_next_header(reader, entry);
    uselocale(previous);
    return status;
#else
    return archive_read_next_header(reader, entry);
#endif
}

Member member_of(archive_entry* entry) {
    const char* path = archive_entry_pathname(entry);
    Member member{path == nullptr ? "(unnamed)" : path};
    if (member.name.starts_with("./")) member.name.erase(0, 2);
    if (archive_entry_size_is_set(entry) != 0) member.size = archive_entry_size(entry);
    return member;
}

Result<Done> walk_members(PeekSource& input, const MemberVisitor& visit) {
    const std::unique_ptr<archive, decltype(&archive_read_free)> reader(archive_read_new(),
                                                                        archive_read_free);
    // Naming the formats keeps the others, and libxml2 with them, out of the binary.
    archive_read_support_format_zip_streamable(reader.get());
    archive_read_support_format_tar(reader.get());
    const auto supply = [](archive*, void* source, const void** block) {
        const auto piece = static_cast<PeekSource*>(source)->take();
        *block = piece.data();
        return static_cast<la_ssize_t>(piece.size());
    };
    if (archive_read_open(reader.get(), &input, nullptr, supply, nullptr) != ARCHIVE_OK) {
        return archive_damage(reader.get());
    }
    for (;;) {
        archive_entry* entry = nullptr;
        const int status = read_header(reader.get(), &entry);
        if (status == ARCHIVE_EOF) return Done{};
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN) return archive_damage(reader.get());
        if (archive_entry_filetype(entry) != AE_IFREG) continue;
        MemberSource content(reader.get());
        if (!visit(member_of(entry), content)) return Done{};
        if (content.fatal()) return archive_damage(reader.get());
    }
}

}  // namespace

bool is_archive(std::string_view head) {
    using namespace std::string_view_literals;
    constexpr std::size_t kTarMagicAt = 257;
    if (head.starts_with("PK\x03\x04") || head.starts_with("PK\x05\x06")) return true;
    const auto magic = head.substr(std::min(kTarMagicAt, head.size()));
    return magic.starts_with("ustar\0"sv) || magic.starts_with("ustar  \0"sv);
}

Result<Done> walk_archive(ByteSource& input, const MemberVisitor& visit) {
    PeekSource outer(input);
    const auto decompressed = decompress(outer.peek(kArchiveHeadSize), outer);
    PeekSource inner(decompressed ? *decompressed : outer);
    auto walked = is_archive(inner.peek(kArchiveHeadSize)) ? walk_members(inner, visit)
                                                           : Error{"it is not a zip or tar archive"};
    if (outer.failure()) return *outer.failure();
    if (inner.failure()) return *inner.failure();
    return walked;
}

}  // namespace cuwhy::formats
