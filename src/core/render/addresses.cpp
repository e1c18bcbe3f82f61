#include "render/addresses.hpp"

#include <algorithm>

#include "render/replace_chosen.hpp"
#include "util/text.hpp"

namespace cuwhy::render {
namespace {

struct AddressForm {
    Pattern pattern;
    std::string_view replacement;
};

const AddressForm kAddressForms[] = {
    {Pattern(R"(\b(GPU|MIG)-[0-9a-f]{8}-[0-9a-f-]{4,})"), R"(\1-<uuid>)"},
    {Pattern(R"(\b[0-9a-f]{2}(?::[0-9a-f]{2}){5}\b)", Pattern::Case::any), "<address>"},
    {Pattern(R"(\b[2f][0-9a-f]{3}(?:(?::[0-9a-f]{1,4}){7}|(?::[0-9a-f]{1,4})*:(?::[0-9a-f]{1,4})+)\b)"),
     "<address>"},
    {Pattern(R"(\b(?:\d{1,3}\.){3}(\[\d+(?:[,-]\d+)+\]))"), R"(<address>\1)"},  // folded as hosts are
    {Pattern(R"(\bip(?:-\d{1,3}){4}\b)"), "<host>"},
    {Pattern(
         R"(\b[a-z][\w-]*(?:\.[\w-]+)+\.(?:internal|intranet|lan|corp|edu|gov|cluster\.local|(?:ac|edu)\.[a-z]{2})\b)"),
     "<host>"},
};

const Pattern kEmail(R"(\b[\w.+-]+@[A-Za-z][\w-]*(?:\.[\w-]+)*\.[A-Za-z]{2,}\b)");
const Pattern kDottedQuad(R"((\d+)(?:\.\d{1,3}){3}(\.\d+|:\d+|<\d+>)?)");
const Pattern kVersionContext(
    R"((?:\b(?:lib|nvidia.)?(?:cu|nv|nccl|tensorrt)[\w.-]*|version|package\.\S+|==|\bv)\W{0,20}$)",
    Pattern::Case::any);
const Pattern kUrlHost(
    R"(\b(?:https?|wss?|tcp|ssh|s?ftp|s3a?|gs|hdfs|grpc|redis|postgres\w*|mysql|mongodb)://(?:<token>@)?([A-Za-z][\w.-]*))");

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

}  // namespace

std::string without_addresses(std::string_view text) {
    std::string result = replace_chosen(text, kEmail, "<email>", [](const Match& match, std::string_view) {
        const bool is_matrix_product = match.rest.starts_with('(');
        return is_matrix_product ? std::string_view{} : match[0];
    });
    for (const auto& [pattern, replacement] : kAddressForms)
        result = pattern.replace_all(result, replacement);
    result = replace_chosen(result, kUrlHost, "<host>", [](const Match& match, std::string_view) {
        return is_public_site(match[1]) ? std::string_view{} : match[1];
    });
    return replace_chosen(result, kDottedQuad, "<address>", [](const Match& match, std::string_view before) {
        return match[0].substr(0, is_private_address(match, before) ? match[0].size() - match[2].size() : 0);
    });
}

}  // namespace cuwhy::render
