#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "util/byte_source.hpp"

// The platform defines these: see src/sys/containers.
namespace cuwhy::formats {

// How many of a file's first bytes tell whether it is an archive.
inline constexpr std::size_t kArchiveHeadSize = 512;

// Whether these first bytes start a zip (so also a wheel) or a tar.
bool is_archive(std::string_view head);
// Whether they start a gzip, zstd, xz or bzip2 stream.
bool is_compressed(std::string_view head);

struct Member {
    std::string name;
    std::optional<std::uint64_t> size;  // unpacked, as the archive claims; absent if it says so only later
};

// May read any part of `content`, or none. Returns whether to go on to the next member.
using MemberVisitor = std::function<bool(const Member& member, ByteSource& content)>;

// Visits the regular files of a zip or a tar, compressed or not, in one pass and in bounded memory.
// Fails at the first damage that it cannot step over, after visiting all that came before.
Result<Done> walk_archive(ByteSource& input, const MemberVisitor& visit);

}  // namespace cuwhy::formats
