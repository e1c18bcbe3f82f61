#include "host/host.hpp"

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "util/byte_size.hpp"
#include "util/path.hpp"
#include "util/text.hpp"

namespace cuwhy::host {
namespace {

Error too_large(const std::string& path, std::size_t limit) {
    return {path + ": too large, at over " + format_bytes(static_cast<double>(limit)), EFBIG};
}

}  // namespace

bool absent(const Error& error) {
    return error.code == ENOENT || error.code == ENOTDIR;
}

Error system_error(const std::string& path, int code) {
    return {path + ": " + std::generic_category().message(code), code};
}

Result<std::string> Host::read(const std::string& path, std::size_t limit) const {
    const auto file = open_random(path);
    if (!file) return file.error();
    if ((*file)->size() > limit) return too_large(path, limit);
    // The files of /proc claim to be empty, so the size is only a first guess.
    const std::size_t step = std::max<std::size_t>((*file)->size() + 1, 16384);
    std::string bytes;
    while (bytes.size() <= limit) {
        const auto piece = (*file)->read_at(bytes.size(), step);
        if (!piece) return piece.error();
        bytes += *piece;
        if (piece->size() < step && bytes.size() <= limit) return bytes;
    }
    return too_large(path, limit);
}

Result<std::string> Host::read_whole(const std::string& path) const {
    auto input = path == "-" ? Result<Input>(standard_input()) : open(path);
    if (!input) return input.error();
    std::string bytes;
    for (;;) {
        const auto piece = input->bytes->next();
        if (!piece) return piece.error();
        if (piece->empty()) return bytes;
        bytes += *piece;
        if (bytes.size() > kReadLimit) return too_large(path, kReadLimit);
    }
}

std::string Host::head(const std::string& path, std::size_t size) const {
    const auto file = open_random(path);
    return file ? (*file)->read_at(0, size).value_or("") : "";
}

std::optional<std::string> Host::variable(std::string_view name) const {
    const auto found = variables().find(name);
    if (found == variables().end()) return std::nullopt;
    return found->second;
}

bool Host::is(const std::string& path, Kind kind) const {
    if (kind == Kind::link) return static_cast<bool>(read_link(path));
    const auto info = stat(path);
    return info && info->kind == kind;
}

std::vector<std::string> Host::search_path() const {
    const auto listed = variable("PATH").value_or(kOnWindows ? "" : "/usr/bin:/bin");
    std::vector<std::string> folders;
    for (const auto folder : split(listed, kPathListSeparator[0])) {
        if (!kOnWindows) folders.emplace_back(folder.empty() ? "." : folder);
        if (kOnWindows && !folder.empty()) folders.push_back(normal_path(replace_all(folder, "\"", "")));
    }
    return folders;
}

std::optional<std::string> Host::program_at(const std::string& path) const {
    const auto endings = kOnWindows ? words(".com .exe .bat .cmd") : std::vector<std::string_view>{""};
    for (const auto ending : endings) {
        auto program = lower(path).ends_with(ending) ? path : path + std::string(ending);
        if (is(program, Kind::file) && access(program, Access::execute)) return program;
    }
    return std::nullopt;
}

std::optional<std::string> Host::which(std::string_view program) const {
    for (const auto& folder : search_path()) {
        if (auto path = program_at(join_path(folder, program))) return path;
    }
    return std::nullopt;
}

std::string Host::user_name(unsigned uid) const {
    if (kOnWindows) return variable("USERNAME").value_or("");
    const auto users = read("/etc/passwd").value_or("");
    for (const auto line : split(users, '\n')) {
        const auto fields = split(line, ':');
        if (fields.size() > 2 && parse_integer(fields[2]) == uid) return std::string(fields[0]);
    }
    return std::to_string(uid);
}

}  // namespace cuwhy::host
