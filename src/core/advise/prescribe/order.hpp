#pragma once

#include "advise/prescribe/sets.hpp"

// The best set for what `cuwhy prescribe` is asked.
namespace cuwhy::advise {

struct Order {
    std::optional<Framework> framework;
    std::string framework_versions;
    std::string framework_extras;
    bool names_framework = false;  // and so wants its newest, whatever is installed
    const Build* kept = nullptr;   // the installed build
    Wishes wishes;                 // the named ones first, in the user's order
    std::vector<std::string> unjudged;
};

// TensorFlow's rows stand for every patch of a release, and a tag such as +cu126 names PyTorch's flavour.
bool is_allowed(const Build& build, const std::string& versions);

// The installed framework stays if it runs, unless it is named. Otherwise the newest releases win, of the
// packages in the order in which they were named, then of the framework.
std::optional<PackageSet> best_set(const Order& order, const Target& target);

}  // namespace cuwhy::advise
