#pragma once

#include "host/host.hpp"

namespace cuwhy::watch {

// This machine as a job sees it: with the job's environment variables in place of ours.
class JobHost final : public host::Host {
public:
    JobHost(const host::Host& machine, host::Variables variables)
        : machine_(machine), variables_(std::move(variables)) {}

    const host::Variables& variables() const override { return variables_; }

    Result<host::FileInfo> stat(const std::string& path) const override { return machine_.stat(path); }
    Result<std::vector<host::Entry>> list(const std::string& folder) const override {
        return machine_.list(folder);
    }
    Result<std::string> read_link(const std::string& path) const override { return machine_.read_link(path); }
    Result<std::string> real_path(const std::string& path) const override { return machine_.real_path(path); }
    Result<Done> access(const std::string& path, host::Access wanted) const override {
        return machine_.access(path, wanted);
    }
    Result<host::Space> space(const std::string& path) const override { return machine_.space(path); }
    Result<host::Input> open(const std::string& path) const override { return machine_.open(path); }
    host::Input standard_input() const override { return machine_.standard_input(); }
    Result<std::unique_ptr<RandomAccess>> open_random(const std::string& path) const override {
        return machine_.open_random(path);
    }
    unsigned uid() const override { return machine_.uid(); }
    std::string host_name() const override { return machine_.host_name(); }
    std::string cpu() const override { return machine_.cpu(); }
    std::string current_folder() const override { return machine_.current_folder(); }
    // In our own environment: another's LD_PRELOAD must not get into a child of ours.
    Result<host::Outcome> run(const host::Child& child) const override { return machine_.run(child); }

private:
    const host::Host& machine_;
    host::Variables variables_;
};

}  // namespace cuwhy::watch
