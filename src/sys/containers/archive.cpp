#include "formats/archive.hpp"

#include <archive.h>
#include <archive_entry.h>

#include <clocale>
#include <cwchar>
#include <memory>

#include "formats/decompress.hpp"
#include "formats/peek_source.hpp"
#include "formats/tar_index.hpp"
#include "formats/text/wide_text.hpp"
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

// Empty if it has none.
std::string path_of(archive_entry* entry) {
#ifdef _WIN32  // where only the wide name is spelled in every script
    const wchar_t* wide = archive_entry_pathname_w(entry);
    if (wide == nullptr) return {};
    return as_utf8("\xFF\xFE" + std::string(reinterpret_cast<const char*>(wide), 2 * std::wcslen(wide)));
#else
    const char* path = archive_entry_pathname(entry);
    return path == nullptr ? "" : path;
#endif
}

Member member_of(archive_entry* entry) {
    Member member{path_of(entry)};
    if (member.name.empty()) member.name = "(unnamed)";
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

// libarchive's place in a tar whose members it steps over.
struct TarCursor {
    const RandomAccess& tar;
    std::uint64_t at = 0;
    std::string piece;
    std::optional<Error> failure;

    static la_ssize_t read(archive*, void* cursor, const void** block) {
        constexpr std::size_t kPiece = 4096;
        auto& self = *static_cast<TarCursor*>(cursor);
        auto bytes = self.tar.read_at(self.at, kPiece);
        if (!bytes) self.failure = bytes.error();
        self.piece = bytes ? std::move(*bytes) : "";
        self.at += self.piece.size();
        *block = self.piece.data();
        return static_cast<la_ssize_t>(self.piece.size());
    }
    static la_int64_t skip(archive*, void* cursor, la_int64_t count) {
        static_cast<TarCursor*>(cursor)->at += count;
        return count;
    }
};

TarEntry tar_entry_of(archive* reader, archive_entry* entry) {
    const auto text = [](const char* name) { return std::string(name == nullptr ? "" : name); };
    using enum TarEntry::Kind;
    const auto type = archive_entry_filetype(entry);
    const char* original = archive_entry_hardlink(entry);
    const auto plain_or_sparse = archive_entry_sparse_count(entry) == 0 ? file : sparse_file;
    return {.path = path_of(entry),
            .kind = original != nullptr ? hard_link
                    : type == AE_IFREG  ? plain_or_sparse
                    : type == AE_IFDIR  ? folder
                    : type == AE_IFLNK  ? link
                                        : other,
            .target = text(original != nullptr ? original : archive_entry_symlink(entry)),
            .mode = archive_entry_perm(entry),
            .offset = static_cast<std::uint64_t>(archive_filter_bytes(reader, 0)),
            .size = static_cast<std::uint64_t>(archive_entry_size(entry))};
}

}  // namespace

Result<std::vector<TarEntry>> index_tar(const RandomAccess& tar, std::size_t memory) {
    const std::unique_ptr<archive, decltype(&archive_read_free)> reader(archive_read_new(),
                                                                        archive_read_free);
    archive_read_support_format_tar(reader.get());
    archive_read_support_format_empty(reader.get());
    TarCursor cursor{tar};
    int status =
        archive_read_open2(reader.get(), &cursor, nullptr, TarCursor::read, TarCursor::skip, nullptr);
    std::vector<TarEntry> entries;
    std::size_t used = 0;
    for (archive_entry* entry = nullptr; status == ARCHIVE_OK || status == ARCHIVE_WARN;) {
        status = read_header(reader.get(), &entry);
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN) break;
        used += entries.emplace_back(tar_entry_of(reader.get(), entry)).footprint();
        if (used > memory) return Error{"it has more files than cuwhy lists in memory (unpack it first)"};
    }
    if (cursor.failure) return *cursor.failure;
    if (status != ARCHIVE_EOF && entries.empty()) return archive_damage(reader.get());
    // A compressed stream's checksum is at its end.
    if (const auto end = tar.read_at(tar.size(), 1); !end) return end.error();
    // `umoci insert` stops at its last file's last byte, without padding, and other tools accept that.
    if (!entries.empty() && entries.back().offset + entries.back().size == tar.size()) return entries;
    if (status != ARCHIVE_EOF) return archive_damage(reader.get());
    // To libarchive, a step beyond the end is the end.
    if (cursor.at > tar.size()) return Error{"the archive is cut short"};
    return entries;
}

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
