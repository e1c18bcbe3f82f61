#pragma once

#include "advise/prescribe/choice.hpp"
#include "compat/releases.hpp"

// The releases of other packages that go with one build of the framework.
namespace cuwhy::advise {

struct Member {
    const compat::Release* release;
    Wish wish;
    bool is_wished = true;  // rather than needed by another member

    std::string_view package() const { return release->package.raw; }
    std::string_view version() const { return release->version.raw; }
    bool moves() const;
};

struct PackageSet {
    const Build* build = nullptr;  // null if no member needs a framework
    std::vector<Member> members;
    std::vector<std::string> unjudged;  // requirements that are left to the installer
    bool is_complete = false;           // nothing is to be added that the user only may have

    const Member* find(std::string_view package) const;
    // Those for which all of it exists, ascending.
    std::vector<Version> pythons() const;
};

// Each wish in turn gets the release that is nearest to the installed one, or else the newest, of those that
// run on the target and agree with the members before it. No choice is taken back: this is no resolver.
std::optional<PackageSet> set_around(const Build* build, const Wishes& wishes, const Target& target);

// The torchvision or torchaudio that PyTorch's makers pair with the build; empty if there is none.
std::string_view companion_of(const Build& build, std::string_view package);
// Whether PyTorch's index has that torchaudio in the build's flavour.
bool has_torchaudio_flavour(const Build& build, std::string_view version);

}  // namespace cuwhy::advise
