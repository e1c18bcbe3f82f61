#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "util/byte_source.hpp"
#include "util/random_access.hpp"
#include "util/result.hpp"

namespace cuwhy::host {

enum class Kind { file, folder, link, other };
enum class Access { read, write, execute };

struct FileInfo {
    Kind kind = Kind::other;
    std::uint64_t size = 0;
    unsigned mode = 0;  // the permission bits
    unsigned uid = 0;
    unsigned gid = 0;
    std::uint64_t device = 0;  // with `inode`, the file's identity
    std::uint64_t inode = 0;
    std::int64_t modified = 0;  // seconds since 1970
};

struct Entry {
    std::string name;
    Kind kind = Kind::other;  // of the entry itself: links are not followed
};

struct Space {
    std::uint64_t total = 0;
    std::uint64_t free = 0;
};

struct Input {
    std::unique_ptr<ByteSource> bytes;
    std::optional<std::uint64_t> size;  // unknown for pipes and terminals
    bool terminal = false;
};

using Variables = std::map<std::string, std::string, std::less<>>;

struct Child {
    std::vector<std::string> arguments;  // the first is the program; a bare name is looked up on our PATH
    std::map<std::string, std::optional<std::string>> variables;  // changes to ours; nullopt removes one
    std::chrono::milliseconds limit{10'000};
    std::size_t output_limit = std::size_t{16} << 20;  // for each stream; the rest is dropped
};

struct Outcome {
    int status = 0;  // as a shell gives it: 128 plus the signal, if one ended the child
    int signal = 0;
    bool timed_out = false;
    std::string out;
    std::string err;

    // Windows's codes for a crash are negative.
    bool crashed() const { return signal != 0 || status < 0; }
};

inline constexpr std::size_t kReadLimit = std::size_t{64} << 20;

// The reading half of the machine. Errors name the path and carry errno; see absent().
class Host {
public:
    virtual ~Host() = default;

    // Follows links.
    virtual Result<FileInfo> stat(const std::string& path) const = 0;
    // Sorted by name.
    virtual Result<std::vector<Entry>> list(const std::string& folder) const = 0;
    // Fails with EINVAL if the path is no link.
    virtual Result<std::string> read_link(const std::string& path) const = 0;
    // Absolute, and free of links, `.` and `..`.
    virtual Result<std::string> real_path(const std::string& path) const = 0;
    virtual Result<Done> access(const std::string& path, Access wanted) const = 0;
    // Of the file system that holds the path.
    virtual Result<Space> space(const std::string& path) const = 0;

    // Named pipes too, for which it waits.
    virtual Result<Input> open(const std::string& path) const = 0;
    virtual Input standard_input() const = 0;
    // Regular files only, so it never waits.
    virtual Result<std::unique_ptr<RandomAccess>> open_random(const std::string& path) const = 0;

    virtual const Variables& variables() const = 0;
    virtual unsigned uid() const = 0;
    virtual std::string host_name() const = 0;
    // As `uname -m` gives it.
    virtual std::string cpu() const = 0;
    virtual std::string current_folder() const = 0;

    // With no standard input. Fails only if the child cannot be started.
    virtual Result<Outcome> run(const Child& child) const = 0;

    // A whole regular file, those of /proc and /sys included. Fails with EFBIG beyond the limit.
    Result<std::string> read(const std::string& path, std::size_t limit = kReadLimit) const;
    // The same, also of a pipe, and of standard input as `-`.
    Result<std::string> read_whole(const std::string& path) const;
    // At most `size` bytes from the start of a regular file; empty if it cannot be read.
    std::string head(const std::string& path, std::size_t size) const;
    std::optional<std::string> variable(std::string_view name) const;
    bool exists(const std::string& path) const { return static_cast<bool>(stat(path)); }
    bool is(const std::string& path, Kind kind) const;
    // The folders of PATH, in order.
    std::vector<std::string> search_path() const;
    // The path if it is a program; on Windows also with one of a program's endings.
    std::optional<std::string> program_at(const std::string& path) const;
    // The first program of that name on PATH.
    std::optional<std::string> which(std::string_view program) const;
    // From /etc/passwd; the number if it is not there. On Windows every file counts as the user's.
    std::string user_name(unsigned uid) const;
};

// The machine that this process runs on.
const Host& real();
// The path of the running cuwhy.
std::string own_executable();

// Whether nothing is there, as opposed to something that cannot be read.
bool absent(const Error& error);
// "PATH: Permission denied".
Error system_error(const std::string& path, int code);

}  // namespace cuwhy::host
