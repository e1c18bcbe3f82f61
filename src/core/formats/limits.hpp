#pragma once

#include <cstddef>
#include <cstdint>

// What unpacking will not go beyond. docs/inputs.md states each of them.
namespace cuwhy::formats {

inline constexpr int kMaxNesting = 8;
inline constexpr std::size_t kMaxMembers = 100'000;
// An input may unpack to this much, plus kMaxUnpackRatio times its own size.
inline constexpr std::uint64_t kUnpackAllowance = std::uint64_t{4} << 30;
inline constexpr std::uint64_t kMaxUnpackRatio = 200;
// The history that a decompressor may keep: enough for `xz -9` and `zstd --ultra -22`.
inline constexpr int kMaxWindowLog = 27;

inline constexpr std::uint64_t kMaxNotebookSize = std::uint64_t{1} << 30;
inline constexpr int kMaxCells = 100'000;
inline constexpr std::size_t kMaxCellText = std::size_t{32} << 20;
inline constexpr std::size_t kMaxRecordSize = std::size_t{4} << 20;
inline constexpr std::uint64_t kMaxPageSize = std::uint64_t{128} << 20;
// The memory that the data of one dump may take.
inline constexpr std::size_t kMaxTreeSize = std::size_t{1} << 30;
inline constexpr const char* kTreeTooLarge = "its data exceed the limit of 1 GiB";

}  // namespace cuwhy::formats
