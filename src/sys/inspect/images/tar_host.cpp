#include "inspect/images/tar_host.hpp"

#include <algorithm>
#include <cerrno>

#include "host/lent_bytes.hpp"
#include "host/links.hpp"
#include "util/path.hpp"
#include "util/text.hpp"

namespace cuwhy::inspect::images {
namespace {

using formats::TarEntry;
using host::Kind;
using host::system_error;

constexpr std::string_view kWhiteout = ".wh.";
constexpr std::string_view kOpaque = ".wh..wh..opq";
constexpr std::size_t kLongestPath = 4096;

// A part of a tar, which records the first read that fails.
class Member final : public RandomAccess {
public:
    Member(std::unique_ptr<RandomAccess> part, std::optional<Error>& failure)
        : part_(std::move(part)), failure_(failure) {}

    std::uint64_t size() const override { return part_->size(); }
    Result<std::string> read_at(std::uint64_t offset, std::size_t count) const override {
        auto bytes = part_->read_at(offset, count);
        if (!bytes && !failure_) failure_ = bytes.error();
        return bytes;
    }

private:
    std::unique_ptr<RandomAccess> part_;
    std::optional<Error>& failure_;
};

Kind kind_of(TarEntry::Kind kind) {
    using enum TarEntry::Kind;
    if (kind == file || kind == sparse_file) return Kind::file;
    return kind == folder ? Kind::folder : kind == link ? Kind::link : Kind::other;
}

// The paths below a folder sort from this up to past_folder(), since '0' follows '/'.
std::string into_folder(const std::string& folder) {
    return folder == "/" ? folder : folder + "/";
}
std::string past_folder(const std::string& folder) {
    return folder == "/" ? "0" : folder + "0";
}

}  // namespace

Result<Done> TarHost::add_layer(std::shared_ptr<const RandomAccess> file, std::size_t memory) {
    const auto tar = formats::decompress_in_place(std::move(file), memory);
    if (!tar) return tar.error();
    auto entries = formats::index_tar(**tar, memory_left_);
    if (!entries) return entries.error();
    // Whiteouts hide only what earlier layers made, wherever they stand in their own.
    for (auto& entry : *entries) {
        entry.path = normal_path("/" + entry.path);
        if (base_name(entry.path).starts_with(kWhiteout)) apply_whiteout(entry.path);
    }
    for (const auto& entry : *entries) {
        if (entry.path == "/" || base_name(entry.path).starts_with(kWhiteout)) continue;
        if (auto added = add(entry, *tar); !added) return added;
    }
    return Done{};
}

void TarHost::apply_whiteout(const std::string& path) {
    // A folder that takes the place of a link hides nothing of the link's target.
    const auto name = base_name(path);
    if (name == kOpaque && read_link(parent_path(path))) return;
    const auto folder = real_path(parent_path(path));
    if (!folder || name == kWhiteout) return;
    if (name == kOpaque) return empty_folder(*folder);
    const auto hidden = join_path(*folder, name.substr(kWhiteout.size()));
    empty_folder(hidden);
    nodes_.erase(hidden);
}

void TarHost::empty_folder(const std::string& real) {
    nodes_.erase(nodes_.upper_bound(into_folder(real)), nodes_.lower_bound(past_folder(real)));
}

Result<Done> TarHost::spend(std::size_t memory) {
    if (memory > memory_left_) return Error{"it has more files than cuwhy lists in memory (unpack it first)"};
    memory_left_ -= memory;
    return Done{};
}

// A tar need not list the folders of its files.
Result<std::string> TarHost::make_folder(const std::string& path) {
    auto real = host::follow_links(path, [this](const std::string& step) -> Result<std::string> {
        if (step.size() > kLongestPath) return system_error(step, ENAMETOOLONG);
        auto target = link_target(step);
        if (target || target.error().code != ENOENT) return target;
        if (!spend(TarEntry{step}.footprint())) return system_error(step, ENOMEM);
        nodes_[step].info.inode = ++inodes_;
        return system_error(step, EINVAL);
    });
    if (real && nodes_.at(*real).info.kind != Kind::folder) return system_error(path, ENOTDIR);
    return real;
}

Result<Done> TarHost::add(const TarEntry& entry, const std::shared_ptr<const RandomAccess>& tar) {
    auto folder = parent_path(entry.path);
    if (const auto known = nodes_.find(folder);
        known == nodes_.end() || known->second.info.kind != Kind::folder) {
        const auto made = make_folder(folder);
        if (!made) return made.error();
        folder = *made;
    }
    Node node{{.kind = kind_of(entry.kind), .size = entry.size, .mode = entry.mode, .inode = ++inodes_},
              entry.target,
              entry.kind == TarEntry::Kind::file ? tar : nullptr,
              entry.offset};
    if (entry.kind == TarEntry::Kind::hard_link) {
        const auto target = normal_path("/" + entry.target);
        const auto original =
            nodes_.find(join_path(real_path(parent_path(target)).value_or(""), base_name(target)));
        if (original == nodes_.end())
            return Error{entry.path + " is a hard link to " + target + ", which is not there"};
        node = original->second;
    }
    const auto path = join_path(folder, base_name(entry.path));
    if (auto spent = spend(entry.footprint() + folder.size() + node.target.size()); !spent) return spent;
    if (node.info.kind != Kind::folder) empty_folder(path);
    nodes_[path] = std::move(node);
    return Done{};
}

Result<std::string> TarHost::link_target(const std::string& real) const {
    const auto found = nodes_.find(real);
    if (found != nodes_.end())
        return found->second.info.kind == Kind::link ? Result(found->second.target)
                                                     : system_error(real, EINVAL);
    return system_error(real, nodes_.at(parent_path(real)).info.kind == Kind::folder ? ENOENT : ENOTDIR);
}

Result<std::string> TarHost::real_path(const std::string& path) const {
    if (path.empty()) return system_error(path, ENOENT);
    return host::follow_links(join_path(working_folder, path),
                              [this](const auto& step) { return link_target(step); });
}

Result<std::string> TarHost::read_link(const std::string& path) const {
    const auto folder = real_path(parent_path(path));
    if (!folder) return system_error(path, folder.error().code);
    return link_target(normal_path(join_path(*folder, base_name(path))));
}

Result<const TarHost::Node*> TarHost::find(const std::string& path) const {
    const auto real = real_path(path);
    if (!real) return real.error();
    return &nodes_.at(*real);
}

Result<host::FileInfo> TarHost::stat(const std::string& path) const {
    const auto node = find(path);
    if (!node) return node.error();
    return (*node)->info;
}

Result<std::vector<host::Entry>> TarHost::list(const std::string& folder) const {
    const auto real = real_path(folder);
    if (!real) return real.error();
    if (nodes_.at(*real).info.kind != Kind::folder) return system_error(folder, ENOTDIR);
    const auto start = into_folder(*real);
    std::vector<host::Entry> entries;
    for (auto next = nodes_.upper_bound(start); next != nodes_.end() && next->first.starts_with(start);) {
        if (const auto slash = next->first.find('/', start.size()); slash != std::string::npos) {
            next = nodes_.lower_bound(past_folder(next->first.substr(0, slash)));
            continue;
        }
        entries.push_back({next->first.substr(start.size()), next->second.info.kind});
        ++next;
    }
    return entries;
}

std::vector<std::string> TarHost::folders_holding(const std::string& name) const {
    std::vector<std::string> folders;
    for (const auto& [path, node] : nodes_) {
        if (base_name(path) == name) folders.push_back(parent_path(path));
    }
    return folders;
}

Result<Done> TarHost::access(const std::string& path, host::Access wanted) const {
    const auto info = stat(path);
    if (!info) return info.error();
    if (wanted == host::Access::execute && info->kind != Kind::folder && (info->mode & 0111U) == 0)
        return system_error(path, EACCES);
    return Done{};
}

Result<std::unique_ptr<RandomAccess>> TarHost::open_random(const std::string& path) const {
    const auto found = find(path);
    if (!found) return found.error();
    const Node& node = **found;
    if (node.info.kind != Kind::file)
        return system_error(path, node.info.kind == Kind::folder ? EISDIR : EINVAL);
    if (!node.tar) return failure_.emplace(Error{path + " is stored as a sparse file (unpack it first)"});
    return {std::make_unique<Member>(host::part_of(node.tar, node.offset, node.info.size), failure_)};
}

}  // namespace cuwhy::inspect::images
