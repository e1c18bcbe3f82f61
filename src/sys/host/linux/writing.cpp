#include "host/writing.hpp"

#include <fcntl.h>
#include <ftw.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "host/host.hpp"
#include "util/path.hpp"
#include "util/text.hpp"

namespace cuwhy::host {
namespace {

Descriptor open_folder_of(const std::string& path) {
    return Descriptor(::open(parent_path(path).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
}

// Some file systems cannot; the change has been made all the same.
void sync_folder_of(const std::string& path) {
    if (const auto folder = open_folder_of(path)) ::fsync(folder.get());
}

// These return errno, or 0.
int write_fully(int file, std::string_view bytes) {
    // Past a quota on file size, an error is wanted and not death.
    const auto handler = std::signal(SIGXFSZ, SIG_IGN);
    int code = 0;
    while (!bytes.empty() && code == 0) {
        const auto count = ::write(file, bytes.data(), bytes.size());
        if (count >= 0) bytes.remove_prefix(count);
        if (count < 0 && errno != EINTR) code = errno;
    }
    std::signal(SIGXFSZ, handler);
    return code;
}

int copy_extended_attributes(const std::string& from, int to) {
    constexpr std::size_t kLargest = 65536;  // the kernel's limit, for the list and for a value
    std::string names(kLargest, '\0');
    std::string value(kLargest, '\0');
    const auto size = ::listxattr(from.c_str(), names.data(), names.size());
    ::fremovexattr(to, "system.posix_acl_access");  // the folder's default is not the file's
    for (const auto name : words({names.data(), size < 0 ? 0 : static_cast<std::size_t>(size)}, {"\0", 1})) {
        const std::string key(name);
        const auto length = ::getxattr(from.c_str(), key.c_str(), value.data(), value.size());
        const bool copied = length >= 0 && ::fsetxattr(to, key.c_str(), value.data(), length, 0) == 0;
        // The system labels a new file by itself.
        if (!copied && !name.starts_with("security.")) return errno;
    }
    return 0;
}

// `model` is the file whose owner and mode it takes, if any.
Result<Done> fill_scratch(const std::string& path, std::string_view bytes, const std::string& scratch,
                          const FileInfo* model) {
    const Descriptor file(::open(scratch.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    if (!file) return Error{path + ": cannot write in its folder" + system_error("", errno).message, errno};
    if (const int code = write_fully(file.get(), bytes)) return system_error(path, code);
    if (model != nullptr) {
        struct stat made{};
        const bool same_owner =
            ::fstat(file.get(), &made) == 0 && made.st_uid == model->uid && made.st_gid == model->gid;
        if (!same_owner && ::fchown(file.get(), model->uid, model->gid) != 0) {
            return Error{path + ": cannot keep its owner and group; run as its owner, or fix a copy", errno};
        }
        if (const int code = copy_extended_attributes(path, file.get())) return system_error(path, code);
        if (::fchmod(file.get(), model->mode) != 0) return system_error(path, errno);
    }
    if (::fsync(file.get()) != 0) return system_error(path, errno);
    return Done{};
}

// Puts the scratch file in place if all went well so far, and leaves nothing behind if not.
Result<Done> commit_scratch(Result<Done> prepared, const std::string& scratch, const std::string& path) {
    if (prepared && ::rename(scratch.c_str(), path.c_str()) != 0) prepared = system_error(path, errno);
    if (prepared) sync_folder_of(path);
    if (!prepared) ::unlink(scratch.c_str());
    return prepared;
}

}  // namespace

Result<Done> replace_contents(const std::string& path, std::string_view expected, std::string_view bytes,
                              const std::string& scratch) {
    // Keeps out a cuwhy with another journal, on file systems that can lock a folder.
    const auto folder = open_folder_of(path);
    if (folder) ::flock(folder.get(), LOCK_EX);
    const auto info = real().stat(path);
    if (!info) return info.error();
    auto prepared = fill_scratch(path, bytes, scratch, &*info);
    // Compared last, to leave an editor the least time to get in between.
    if (prepared && (real().read_link(path) || real().read(path).value_or("") != expected)) {
        prepared = Error{path + ": it changed while cuwhy was at work, so it is left as it is"};
    }
    return commit_scratch(prepared, scratch, path);
}

Result<Done> write_private(const std::string& path, std::string_view bytes, const std::string& scratch) {
    return commit_scratch(fill_scratch(path, bytes, scratch, nullptr), scratch, path);
}

Result<Done> make_private_folders(const std::string& path) {
    if (real().is(path, Kind::folder)) return Done{};
    if (parent_path(path) != path) {
        if (auto parent = make_private_folders(parent_path(path)); !parent) return parent;
    }
    if (::mkdir(path.c_str(), 0700) != 0) {
        const int code = errno == EEXIST ? ENOTDIR : errno;
        if (!real().is(path, Kind::folder)) return system_error(path, code);
    }
    sync_folder_of(path);
    return Done{};
}

std::string make_temporary_folder() {
    for (const auto& parent : {real().variable("TMPDIR").value_or(""), std::string("/tmp")}) {
        std::string path = parent + "/cuwhy-XXXXXX";
        if (is_absolute(parent) && mkdtemp(path.data()) != nullptr) return path;
    }
    return {};
}

Result<Done> move_to_new_name(const std::string& from, const std::string& to) {
    constexpr unsigned kNoReplace = 1;  // old C libraries have neither the name nor the wrapper
    auto result = ::syscall(SYS_renameat2, AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), kNoReplace);
    if (result != 0 && (errno == EINVAL || errno == ENOSYS)) {  // NFS
        struct stat taken{};
        if (::lstat(to.c_str(), &taken) == 0) return system_error(to, EEXIST);
        result = ::rename(from.c_str(), to.c_str());
    }
    if (result != 0) return system_error(errno == EEXIST ? to : from, errno);
    sync_folder_of(to);
    return Done{};
}

Result<Done> remove_file(const std::string& path) {
    if (::unlink(path.c_str()) != 0)
        return errno == ENOENT ? Result<Done>(Done{}) : system_error(path, errno);
    sync_folder_of(path);
    return Done{};
}

void remove_tree(const std::string& path) {
    constexpr int kOpenFolders = 16;
    const auto remove_one = [](const char* found, const struct stat*, int, FTW*) {
        std::remove(found);
        return 0;
    };
    nftw(path.c_str(), remove_one, kOpenFolders, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

bool empty_file(const std::string& path) {
    return ::truncate(path.c_str(), 0) == 0;
}

Result<Descriptor> lock_file(const std::string& path) {
    Descriptor file(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
    if (!file) return system_error(path, errno);
    while (::flock(file.get(), LOCK_EX) != 0) {
        if (errno == ENOSYS || errno == ENOLCK || errno == EOPNOTSUPP) break;  // Lustre without flock
        if (errno != EINTR) return system_error(path, errno);
    }
    return file;
}

std::string unique_token() {
    const auto now = std::chrono::system_clock::now().time_since_epoch();
    return std::to_string(::getpid()) + "-" + std::to_string(std::chrono::nanoseconds(now).count());
}

}  // namespace cuwhy::host
