#include "formats/binary_kind.hpp"

#include <algorithm>
#include <utility>

#include "util/count_bytes.hpp"
#include "util/pattern.hpp"

namespace cuwhy::formats {

std::string_view known_binary_kind(std::string_view head) {
    using namespace std::string_view_literals;
    static constexpr std::pair<std::string_view, std::string_view> kMagics[] = {
        {"\177ELF", "an ELF binary (`cuwhy check` judges those)"},
        {"!<arch>\n", "a static library or a Debian package"},
        {"MZ\x90\0"sv, "a Windows binary"},
        {"\x89PNG", "a PNG image"},
        {"\xff\xd8\xff", "a JPEG image"},
        {"GIF87a", "a GIF image"},
        {"GIF89a", "a GIF image"},
        {"%PDF-", "a PDF document"},
        {"\x89HDF", "an HDF5 file"},
        {"\x93NUMPY", "a NumPy array"},
        {"\x80\x02", "a pickle"},
        {"\x80\x03", "a pickle"},
        {"\x80\x04", "a pickle"},
        {"\x80\x05", "a pickle"},
        {"SQLite format 3\0"sv, "an SQLite database"},
        {"7z\xbc\xaf\x27\x1c", "a 7z archive (unpack it first)"},
        {"Rar!\x1a\x07", "a RAR archive (unpack it first)"},
        {"\x04\x22\x4d\x18", "LZ4 data (unpack it first)"},
    };
    for (const auto& [magic, kind] : kMagics) {
        if (head.starts_with(magic)) return kind;
    }
    if (head.size() < 10) return {};
    // These two hold enough text near their start to pass for it.
    if (head.starts_with("GGUF") && head.substr(5).starts_with("\0\0\0"sv)) return "a GGUF model";
    if (head.substr(4).starts_with("\0\0\0\0{\""sv) && !head.starts_with("\0\0"sv)) {
        return "a safetensors file";
    }
    return {};
}

bool is_git_lfs_pointer(std::string_view text) {
    static const Pattern fields(R"(^[^\n]*\n(?:ext-.*\n)*oid sha256:[0-9a-f]{64}\r?\nsize \d+\s*$)");
    return text.starts_with("version https://git-lfs.github.com/spec/v1") && fields.found_in(text);
}

bool looks_binary(std::string_view head) {
    const auto controls = count_bytes(head, [](unsigned char byte) {
        constexpr auto is_within = [](unsigned char value, char first, char last) {
            return static_cast<unsigned char>(value - first) <= last - first;
        };
        // Not a terminal's.
        return is_within(byte, '\x01', '\x06') || (is_within(byte, '\x10', '\x1f') && byte != '\x1b');
    });
    if (controls == 0) return false;
    const auto counted = std::ssize(head) - std::count(head.begin(), head.end(), '\0');
    const auto high =
        std::count_if(head.begin(), head.end(), [](unsigned char byte) { return byte >= 0x7f; });
    // Random bytes are 8% such controls, and 58% outside ASCII text. Legacy encodings have no controls,
    // and a log with a control in each line is otherwise ASCII.
    return controls * 40 > counted && (controls + high) * 5 > counted;
}

}  // namespace cuwhy::formats
