#pragma once

#include <optional>
#include <string>
#include <vector>

#include "setup/setup.hpp"

// What has to work beside the framework.
namespace cuwhy::advise {

// `vllm[audio]>=0.9`, in its parts.
struct Requirement {
    std::string package;
    std::string extras;  // with their brackets
    std::string versions;

    static std::optional<Requirement> parse(std::string_view text);
    std::string str() const { return package + extras + versions; }
};

// A package of the tables, whose release cuwhy may choose.
struct Wish : Requirement {
    std::string installed;  // the version that is there now
    bool is_named = false;  // by the user, and so in the command even if it stays
};

// A pin by a package that the tables lack, and that therefore stays as it is.
struct Hold : Requirement {
    std::string by;
};

struct Wishes {
    std::vector<Wish> packages;
    std::vector<Hold> holds;
    std::optional<Version> torch;  // the release that the installed packages were chosen for

    bool empty() const { return packages.empty() && holds.empty(); }
};

// These two follow PyTorch by a table of their own, and have a build for each of its flavours.
inline bool is_a_companion(std::string_view package) {
    return package == "torchvision" || package == "torchaudio";
}

// With those of packages that took no part in the failure, and have to work afterwards all the same.
std::vector<const Fact*> all_facts(const Setup& setup, const FactName& name);

// The packages that are installed, pinned by the project, or seen at work in the log.
Wishes wishes_of(const Setup& setup);

}  // namespace cuwhy::advise
