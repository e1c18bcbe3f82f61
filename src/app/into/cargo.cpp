#include "app/into/cargo.hpp"

#include <algorithm>
#include <set>

#include "compat/pep440.hpp"
#include "inspect/python/packages.hpp"
#include "util/pattern.hpp"
#include "util/text.hpp"

namespace cuwhy::app {
namespace {

using inspect::CondaPackage;
using inspect::PythonPackage;
using PackageNames = std::set<std::string>;

// Such a package is there only because a framework asked for it, and the next build may need another.
bool is_gpu_runtime(const std::string& name) {
    static const Pattern runtime(
        R"(^(?:nvidia-|cuda|cudnn|nccl|lib(?:cu[^r]|curand|nv|npp|torch|magma)|(?:pytorch-|torch)?triton$|)"
        R"(pytorch-(?:cuda|mutex)$|jaxlib$|jax-cuda))");
    return runtime.found_in(name);
}

// TensorFlow is published under several names, which hold the same module.
std::string common_name(const std::string& package) {
    static const Pattern tensorflow(R"(^(?:tensorflow-[cg]pu|tf-nightly(?:-[cg]pu)?)$)");
    return tensorflow.found_in(package) ? "tensorflow" : inspect::package_name(package);
}

template <typename Package>
bool needs_any(const Package& package, const PackageNames& names) {
    return std::ranges::any_of(package.needs, [&](const auto& need) { return names.contains(need); });
}

// Those of `packages` that `roots` bring in as their runtime, directly or through one another.
template <typename Package>
PackageNames runtime_of(const PackageNames& roots, const std::vector<Package>& packages) {
    PackageNames runtime;
    for (std::size_t before = SIZE_MAX; before != runtime.size();) {
        before = runtime.size();
        for (const auto& package : packages) {
            if (!roots.contains(package.name) && !runtime.contains(package.name)) continue;
            std::ranges::copy_if(package.needs, std::inserter(runtime, runtime.end()), is_gpu_runtime);
        }
    }
    return runtime;
}

// Empty if it can be carried.
std::string obstacle_to(const PythonPackage& package, const PackageNames& moved) {
    if (!package.origin.empty()) return package.origin;
    if (package.name.empty() || !is_alnum(package.name[0]) || !compat::PackageVersion::parse(package.version))
        return "its record gives no name and version that an index could have";
    if (needs_any(package, moved) && (package.built_for_machine || contains(package.version, "+")))
        return "it was compiled for a package that moves; build it again";
    return {};
}

// The prescription comes from pip, so what needs it must too: conda would bring its own build back.
std::vector<PythonPackage> sort_conda_cargo(const inspect::Inventory& old, const PackageNames& moved,
                                            const PackageNames& unwanted, Cargo& cargo) {
    PackageNames replaced;
    for (const auto& package : old.conda) {
        const auto is_moved = [&](const PythonPackage& one) { return moved.contains(common_name(one.name)); };
        if (std::ranges::any_of(package.provides, is_moved)) replaced.insert(package.name);
    }
    const auto runtime = runtime_of(replaced, old.conda);
    auto dependents = replaced;
    for (std::size_t before = 0; before != dependents.size();) {
        before = dependents.size();
        for (const auto& package : old.conda) {
            if (needs_any(package, dependents)) dependents.insert(package.name);
        }
    }
    std::vector<PythonPackage> for_pip;
    for (const auto& package : old.conda) {
        if (replaced.contains(package.name) || unwanted.contains(inspect::package_name(package.name)))
            continue;
        if (runtime.contains(package.name)) {
            cargo.for_installer.push_back(package.name);
        } else if (!dependents.contains(package.name)) {
            cargo.conda.push_back(package);
        } else if (package.provides.empty()) {
            cargo.not_carried.push_back({package.name, "it needs conda's build of a package that moves"});
        } else {
            for (auto one : package.provides) {
                one.origin.clear();  // the folder that conda built it in
                if (!one.version.empty()) for_pip.push_back(std::move(one));
            }
        }
    }
    return for_pip;
}

}  // namespace

Result<Cargo> sort_cargo(const inspect::Inventory& old, const std::vector<Install>& moved, const Facts& facts,
                         const std::vector<std::string>& unwanted) {
    Cargo cargo;
    PackageNames left_out;
    for (const auto& name : unwanted) {
        const auto is_it = [&](const auto& one) {
            return inspect::package_name(one.name) == inspect::package_name(name);
        };
        if (std::ranges::none_of(old.python, is_it) && std::ranges::none_of(old.conda, is_it))
            return Error{"--without: the old environment has no package '" + name + "'"};
        left_out.insert(inspect::package_name(name));
    }
    PackageNames replaced;
    for (const auto& one : moved) replaced.insert(common_name(one.package));
    replaced.erase("python");

    auto packages = sort_conda_cargo(old, replaced, left_out, cargo);
    packages.insert(packages.end(), old.python.begin(), old.python.end());
    for (const auto& package : packages) {
        if (replaced.contains(common_name(package.name))) replaced.insert(package.name);
    }
    for (const auto& name : left_out) {
        if (replaced.contains(name)) return Error{"--without: " + name + " is part of the prescription"};
        cargo.not_carried.push_back({name, "left out by --without"});
    }
    auto runtime = runtime_of(replaced, packages);
    // What only the old release of a moved package required would not load beside the new PyTorch.
    for (const Fact* follower : facts.all("compiled_for_torch")) {
        if (replaced.contains(follower->subject)) runtime.insert(follower->value);
    }
    for (auto& package : packages) {
        if (replaced.contains(package.name) || left_out.contains(package.name)) continue;
        if (runtime.contains(package.name)) {
            cargo.for_installer.push_back(package.name);
        } else if (auto obstacle = obstacle_to(package, replaced); !obstacle.empty()) {
            cargo.not_carried.push_back({package.name, std::move(obstacle)});
        } else {
            cargo.python.push_back(std::move(package));
        }
    }
    return cargo;
}

}  // namespace cuwhy::app
