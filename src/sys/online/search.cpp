#include "online/search.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <future>

#include "answers/gather.hpp"
#include "answers/sites.hpp"
#include "host/user_folders.hpp"
#include "online/apis.hpp"
#include "util/pattern.hpp"
#include "util/text.hpp"
#include "util/url.hpp"

namespace cuwhy::answers {
namespace {

constexpr std::uint64_t kCacheSize = std::uint64_t{16} << 20;

std::string setting(const host::Host& machine, std::string_view name) {
    return std::string(trim(machine.variable(name).value_or("")));
}

std::string answers_folder(const host::Host& machine) {
    const auto folder = host::cache_folder(machine);
    return folder.empty() ? "" : folder + "/answers";
}

void offer_token(Session& session, const std::string& token) {
    static const Pattern kPrivateWay(R"(^https://|^http://(127\.0\.0\.1|localhost|\[::1\])(:\d+)?(/|$))");
    static const Pattern kToken(R"(^[\w.~+/=-]+$)");
    if (token.empty()) return;
    if (!kToken.found_in(token)) return session.note("GITHUB_TOKEN is not a token, and was not sent");
    if (!kPrivateWay.found_in(session.base())) return session.note("GITHUB_TOKEN is not sent without TLS");
    session.authorise(token);
}

Found ask_site(const KnownSite& known, std::string base, std::string_view query, const host::Host& machine,
               Site& site) {
    if (!is_web_address(base))
        return Error{fmt::format("{} is not an http or https address", known.variable)};
    while (base.ends_with('/')) base.pop_back();
    auto certificates = setting(machine, "CURL_CA_BUNDLE");
    if (certificates.empty()) certificates = setting(machine, "SSL_CERT_FILE");
    auto client = host::HttpClient::open(std::move(certificates));
    if (!client) return client.error();

    const host::DiskCache cache(answers_folder(machine), kCacheSize);
    Session session(std::move(base), std::move(*client), cache);
    if (known.api == Api::github) offer_token(session, setting(machine, "GITHUB_TOKEN"));
    const auto search = known.api == Api::github           ? search_github
                        : known.api == Api::stack_exchange ? search_stack_exchange
                                                           : search_discourse;
    auto found = search(session, query);
    site.notes = session.notes();
    return found;
}

}  // namespace

void search_online(Answers& answers, const host::Host& machine) {
    std::vector<std::future<Found>> searches(answers.sites.size());
    for (std::size_t i = 0; i < searches.size(); ++i) {
        const auto base = setting(machine, kSites[i].variable);
        if (base == "off") continue;
        searches[i] = std::async(std::launch::async, [&, i, base] {
            return ask_site(kSites[i], base.empty() ? std::string(kSites[i].base) : base, answers.query,
                            machine, answers.sites[i]);
        });
    }
    for (std::size_t i = 0; i < searches.size(); ++i) {
        if (!searches[i].valid()) continue;
        auto found = searches[i].get();
        auto& site = answers.sites[i];
        if (!found) {
            site.status = "failed";
            site.notes.push_back(found.error().message);
            continue;
        }
        site.status = site.notes.empty() ? "ok" : "partial";
        if (found->empty() && site.notes.empty()) site.notes.emplace_back("it has nothing for this query");
        for (auto& discussion : *found) discussion.source = site.name;
        add_found(answers, std::move(*found));
    }
}

}  // namespace cuwhy::answers
