#pragma once

#include "host/host.hpp"

namespace cuwhy::host {

// An unpacked image, seen as its own programs would see it: no link or `..` leads out of it. It runs
// nothing, and its environment is empty but for a usual PATH.
class RootedHost final : public Host {
public:
    RootedHost(const Host& outer, std::string root) : outer_(outer), root_(std::move(root)) {}

    Result<FileInfo> stat(const std::string& path) const override { return outside(&Host::stat, path); }
    Result<std::vector<Entry>> list(const std::string& folder) const override {
        return outside(&Host::list, folder);
    }
    Result<Space> space(const std::string& path) const override { return outside(&Host::space, path); }
    Result<Input> open(const std::string& path) const override { return outside(&Host::open, path); }
    Result<std::unique_ptr<RandomAccess>> open_random(const std::string& path) const override {
        return outside(&Host::open_random, path);
    }
    Result<Done> access(const std::string& path, Access wanted) const override {
        return outside(&Host::access, path, wanted);
    }
    Result<std::string> read_link(const std::string& path) const override;
    Result<std::string> real_path(const std::string& path) const override;

    Input standard_input() const override { return outer_.standard_input(); }
    const Variables& variables() const override { return variables_; }
    unsigned uid() const override { return outer_.uid(); }
    std::string host_name() const override { return outer_.host_name(); }
    std::string cpu() const override { return outer_.cpu(); }
    std::string current_folder() const override { return "/"; }
    Result<Outcome> run(const Child&) const override { return Error{"nothing is run inside " + root_}; }

private:
    template <typename T, typename... Rest>
    Result<T> outside(Result<T> (Host::*call)(const std::string&, Rest...) const, const std::string& path,
                      Rest... rest) const {
        const auto real = real_path(path);
        if (!real) return real.error();
        return (outer_.*call)(root_ + *real, rest...);
    }

    const Host& outer_;
    std::string root_;
    Variables variables_{{"PATH", "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"}};
};

}  // namespace cuwhy::host
