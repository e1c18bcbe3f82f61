#pragma once

#include "formats/tar_index.hpp"
#include "host/host.hpp"

namespace cuwhy::inspect::images {

// The files of tars that are laid over one another as an image's layers are, read where they lie. It is
// seen as root would see it, and runs nothing.
class TarHost final : public host::Host {
public:
    // Plain or compressed; `memory` is for the latter.
    Result<Done> add_layer(std::shared_ptr<const RandomAccess> file, std::size_t memory);
    // The first read that failed. Its reader may have taken the file for a damaged one.
    const std::optional<Error>& failure() const { return failure_; }
    // Links are not followed.
    std::vector<std::string> folders_holding(const std::string& name) const;

    Result<host::FileInfo> stat(const std::string& path) const override;
    Result<std::vector<host::Entry>> list(const std::string& folder) const override;
    Result<std::string> read_link(const std::string& path) const override;
    Result<std::string> real_path(const std::string& path) const override;
    Result<Done> access(const std::string& path, host::Access wanted) const override;
    Result<std::unique_ptr<RandomAccess>> open_random(const std::string& path) const override;
    const host::Variables& variables() const override { return environment; }
    std::string cpu() const override { return processor; }
    std::string current_folder() const override { return working_folder; }

    Result<host::Space> space(const std::string&) const override { return host::Space(); }
    Result<host::Input> open(const std::string& path) const override {
        return Error{path + ": not a stream"};
    }
    host::Input standard_input() const override { return {std::make_unique<MemorySource>("")}; }
    unsigned uid() const override { return 0; }
    std::string host_name() const override { return {}; }
    Result<host::Outcome> run(const host::Child&) const override {
        return Error{"nothing is run in an image"};
    }

    host::Variables environment;
    std::string processor;
    std::string working_folder = "/";

private:
    struct Node {
        host::FileInfo info{.kind = host::Kind::folder, .mode = 0755};
        std::string target;                       // of a link
        std::shared_ptr<const RandomAccess> tar;  // null if the content does not lie in one piece
        std::uint64_t offset = 0;
    };

    Result<Done> add(const formats::TarEntry& entry, const std::shared_ptr<const RandomAccess>& tar);
    Result<std::string> make_folder(const std::string& path);
    Result<Done> spend(std::size_t memory);
    void apply_whiteout(const std::string& path);
    void empty_folder(const std::string& real);
    Result<std::string> link_target(const std::string& real) const;
    Result<const Node*> find(const std::string& path) const;

    std::map<std::string, Node> nodes_{{"/", {}}};  // by their paths, which hold no link
    std::uint64_t inodes_ = 0;
    std::size_t memory_left_ = std::size_t{1} << 30;  // for the list of files
    mutable std::optional<Error> failure_;
};

}  // namespace cuwhy::inspect::images
