#include "render/secrets.hpp"

#include <algorithm>

#include "util/pattern.hpp"
#include "util/text.hpp"

namespace cuwhy::render {
namespace {

struct Secret {
    Pattern pattern;
    std::string_view replacement;
};

const Secret kSecrets[] = {
    {Pattern(R"((://)[^/\s@]+@)"), R"(\1<token>@)"},
    {Pattern(R"(\b(?:(?:hf|gh[pousr]|github_pat|wandb_v\d)_|(?:sk|glpat|nvapi|pypi|xox[a-z])-)[\w-]{16,})"),
     "<token>"},
    {Pattern(R"(\b(?:A[KS]IA[0-9A-Z]{16}|AIza[\w-]{35}|eyJ[\w-]{8,}\.[\w-]+\.[\w-]*))"), "<token>"},
    {Pattern(R"(\b(Bearer|Authorization: *\w+) +[\w.~+/=-]{8,})"), R"(\1 <token>)"},
    {Pattern(
         R"(((?:token|secret|passw(?:or)?d|credentials?|\bsig|signature|(?:api|access|secret|private)[_-]?key|\bkey))"
         R"(["']? ?(?:=|["']:) ?["']?)[^\s"'&,;)<]{6,})",
         Pattern::Case::any),
     R"(\1<token>)"},
    {Pattern(
         R"(((?:--[\w-]*(?:token|secret|password|key)|password:|[_-]token:|[_ -]key:|wandb login) +)[^\s"'<]{8,})",
         Pattern::Case::any),
     R"(\1<token>)"},
    {Pattern(R"(\b[\w.+-]+@[A-Za-z][\w-]*(?:\.[\w-]+)*\.[A-Za-z]{2,}\b)"), "<email>"},
    {Pattern(R"(\b(GPU|MIG)-[0-9a-f]{8}-[0-9a-f-]{4,})"), R"(\1-<uuid>)"},
    {Pattern(R"(\b[0-9a-f]{2}(?::[0-9a-f]{2}){5}\b)", Pattern::Case::any), "<address>"},
    {Pattern(R"(\b[2f][0-9a-f]{3}(?:(?::[0-9a-f]{1,4}){7}|(?::[0-9a-f]{1,4})*:(?::[0-9a-f]{1,4})+)\b)"),
     "<address>"},
    {Pattern(R"(\bip(?:-\d{1,3}){4}\b)"), "<host>"},
    {Pattern(
         R"(\b[a-z][\w-]*(?:\.[\w-]+)+\.(?:internal|lan|corp|edu|gov|cluster\.local|(?:ac|edu)\.[a-z]{2})\b)"),
     "<host>"},
};

const Pattern kDottedQuad(R"((\d+)(?:\.\d{1,3}){3}(\.\d+|:\d+|<\d+>)?)");
const Pattern kVersionContext(
    R"((?:\b(?:lib|nvidia.)?(?:cu|nv|nccl|tensorrt)[\w.-]*|version|package\.\S+|==|\bv)\W{0,20}$)",
    Pattern::Case::any);
const Pattern kUrlHost(R"(\b(?:https?|tcp|ssh|s3|gs)://(?:<token>@)?([A-Za-z][\w.-]*))");

// NVIDIA's libraries have versions such as 9.1.0.70 and 10.3.5.147.
bool is_private_address(const Match& match, std::string_view before) {
    if (match[0].starts_with("127.") || match[0].starts_with("0.0.0.0") || match[2].starts_with('.'))
        return false;
    const auto first = parse_integer(match[1]).value_or(256);
    if (first > 255) return false;
    if (!match[2].empty() || first > 30) return true;
    return first >= 10 &&
           !kVersionContext.found_in(before.substr(before.size() - std::min<std::size_t>(before.size(), 80)));
}

bool is_public_site(std::string_view host) {
    constexpr std::string_view kSites[] = {
        "localhost",    "pytorch.org",    "nvidia.com",        "nvidia.github.io", "github.com",
        "pypi.org",     "tensorflow.org", "jax.dev",           "googleapis.com",   "readthedocs.io",
        "anaconda.org", "huggingface.co", "stackoverflow.com", "python.org",       "microsoft.com",
        "docker.com",   "vllm.ai",        "kubernetes.io",     "schedmd.com",      "google.com"};
    const std::string dotted = "." + lower(host.ends_with('.') ? host.substr(0, host.size() - 1) : host);
    return std::any_of(std::begin(kSites), std::end(kSites),
                       [&](std::string_view site) { return dotted.ends_with("." + std::string(site)); });
}

// Replaces the part of each match that `choose` returns, unless that is empty.
template <typename Choose>
std::string replace_chosen(std::string_view text, const Pattern& pattern, std::string_view replacement,
                           const Choose& choose) {
    std::string result;
    std::size_t done = 0;
    for (const auto& match : pattern.search_all(text)) {
        const std::string_view part = choose(match, text.substr(0, match[0].data() - text.data()));
        if (part.empty()) continue;
        const auto at = static_cast<std::size_t>(part.data() - text.data());
        result.append(text.substr(done, at - done)).append(replacement);
        done = at + part.size();
    }
    return result.append(text.substr(done));
}

}  // namespace

std::string without_secrets(std::string_view text) {
    std::string result(text);
    for (const auto& [pattern, replacement] : kSecrets) result = pattern.replace_all(result, replacement);
    result = replace_chosen(result, kUrlHost, "<host>", [](const Match& match, std::string_view) {
        return is_public_site(match[1]) ? std::string_view{} : match[1];
    });
    return replace_chosen(result, kDottedQuad, "<address>", [](const Match& match, std::string_view before) {
        return match[0].substr(0, is_private_address(match, before) ? match[0].size() - match[2].size() : 0);
    });
}

}  // namespace cuwhy::render
