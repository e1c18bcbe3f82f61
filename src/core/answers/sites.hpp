#pragma once

#include <string_view>

namespace cuwhy::answers {

enum class Api { github, stack_exchange, discourse };

struct KnownSite {
    std::string_view name;
    Api api;
    std::string_view variable;  // replaces `base`, or turns the site off
    std::string_view base;
    std::string_view search_page;  // the encoded query follows
};

inline constexpr KnownSite kSites[] = {
    {"GitHub", Api::github, "CUWHY_GITHUB_URL", "https://api.github.com",
     "https://github.com/search?type=issues&q="},
    {"Stack Overflow", Api::stack_exchange, "CUWHY_STACKEXCHANGE_URL", "https://api.stackexchange.com",
     "https://stackoverflow.com/search?q="},
    {"PyTorch Forums", Api::discourse, "CUWHY_PYTORCH_FORUM_URL", "https://discuss.pytorch.org",
     "https://discuss.pytorch.org/search?q="},
    {"NVIDIA Developer Forums", Api::discourse, "CUWHY_NVIDIA_FORUM_URL",
     "https://forums.developer.nvidia.com", "https://forums.developer.nvidia.com/search?q="},
};

}  // namespace cuwhy::answers
