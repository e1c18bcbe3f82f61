#include "repair/journal_format.hpp"

#include <fmt/core.h>

#include <array>

#include "formats/checksum.hpp"
#include "util/path.hpp"
#include "util/text.hpp"

namespace cuwhy::repair {
namespace {

constexpr std::string_view kEntryHeading = "cuwhy-journal ";
constexpr int kEntryFormat = 2;
constexpr int kFormatWithoutChecksum = 1;

// Counted rather than escaped, since neither paths nor models need be UTF-8.
constexpr std::array kEntryParts{&Change::path, &Change::other_path, &Change::before, &Change::after};

std::string_view take_line(std::string_view& bytes) {
    const auto end = bytes.find('\n');
    if (end == std::string_view::npos) return {};
    const auto line = bytes.substr(0, end);
    bytes.remove_prefix(end + 1);
    return line;
}

std::string checksum_line(std::string_view bytes) {
    return fmt::format("crc32 {:08x}\n", formats::checksum(bytes));
}

}  // namespace

std::string write_entry(const std::vector<Change>& changes) {
    std::string bytes = std::string(kEntryHeading) + std::to_string(kEntryFormat) + "\n";
    for (const auto& change : changes) {
        bytes += change.kind == Change::Kind::edit ? "edit\n" : "move\n";
        for (const auto part : kEntryParts)
            bytes += std::to_string((change.*part).size()) + "\n" + change.*part + "\n";
    }
    bytes += "end\n";
    return bytes + checksum_line(bytes);
}

Result<std::vector<Change>> read_entry(std::string_view bytes) {
    const Error damaged{"it is damaged"};
    const auto whole = bytes;
    const auto heading = take_line(bytes);
    const auto format = heading.starts_with(kEntryHeading)
                            ? parse_integer(heading.substr(kEntryHeading.size()))
                            : std::nullopt;
    if (!format || *format < kFormatWithoutChecksum) return damaged;
    if (*format > kEntryFormat) {
        return Error{"it has format " + std::to_string(*format) + ", which needs a newer cuwhy"};
    }
    std::vector<Change> changes;
    for (auto kind = take_line(bytes); kind != "end"; kind = take_line(bytes)) {
        if (kind != "edit" && kind != "move") return damaged;
        Change change{.kind = kind == "edit" ? Change::Kind::edit : Change::Kind::move};
        for (const auto part : kEntryParts) {
            const auto size = static_cast<std::uint64_t>(parse_integer(take_line(bytes)).value_or(-1));
            if (size >= bytes.size() || bytes[size] != '\n') return damaged;
            change.*part = bytes.substr(0, size);
            bytes.remove_prefix(size + 1);
        }
        if (!is_absolute(change.path) || !is_absolute(change.other_path)) return damaged;
        changes.push_back(std::move(change));
    }
    const auto checked = whole.substr(0, whole.size() - bytes.size());
    if (bytes != (*format == kFormatWithoutChecksum ? "" : checksum_line(checked))) return damaged;
    return changes;
}

}  // namespace cuwhy::repair
