#include "online/session.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <thread>

#include "online/dates.hpp"
#include "online/throttle.hpp"
#include "util/pattern.hpp"
#include "util/text.hpp"
#include "util/url.hpp"

namespace cuwhy::answers {
namespace {

constexpr std::int64_t kFreshSeconds = 6 * 3600;
constexpr std::int64_t kLongestWait = 5;
constexpr std::int64_t kSessionSeconds = 25;
constexpr int kMostRedirects = 3;

// In the cache: these three lines, then the body.
struct KeptReply {
    std::int64_t fetched = 0;
    std::string etag;
    std::string next;
    std::string body;

    std::string encode() const { return fmt::format("{}\n{}\n{}\n{}", fetched, etag, next, body); }

    static KeptReply decode(std::string_view text) {
        static const Pattern kHead(R"(^(\d{1,12})\n([ -~]*)\n([!-~]*)\n)");
        const auto head = kHead.search(text);
        if (!head) return {};
        return {parse_integer((*head)[1]).value_or(0), std::string((*head)[2]), std::string((*head)[3]),
                std::string(head->rest)};
    }
};

std::string next_link(const host::HttpResponse& response) {
    static const Pattern kNext(R"(<([^<>]*)>\s*;\s*rel="?next\b)");
    const auto match = kNext.search(host::header_value(response.headers, "link"));
    return match ? std::string((*match)[1]) : "";
}

Error refusal_of(const host::HttpResponse& response) {
    constexpr std::size_t kLongestReason = 200;
    const auto json = Json::parse(response.body).value_or(Json{});
    auto reason = json["message"].text() + json["error_message"].text();
    for (const auto& error : json["errors"].items()) reason += error.text();
    reason.resize(std::min(reason.size(), kLongestReason));
    return {fmt::format("it answered HTTP {}{}{}", response.status, reason.empty() ? "" : ": ", reason)};
}

}  // namespace

Session::Session(std::string base, host::HttpClient client, const host::DiskCache& cache)
    : base_(std::move(base)),
      client_(std::move(client)),
      cache_(cache),
      headers_{{"accept", "application/json"}, {"user-agent", "cuwhy"}},
      deadline_(seconds_now() + kSessionSeconds) {}

void Session::authorise(std::string secret) {
    headers_["authorization"] = "Bearer " + secret;
    secret_ = std::move(secret);
}

void Session::note(std::string message) {
    if (std::find(notes_.begin(), notes_.end(), message) == notes_.end())
        notes_.push_back(std::move(message));
}

Result<Page> Session::get(const std::string& url, const std::string& limit) {
    auto kept = KeptReply::decode(cache_.get(url).value_or(""));
    const auto kept_json = Json::parse(kept.body);
    const auto age = seconds_now() - kept.fetched;
    if (kept_json && age >= 0 && age < kFreshSeconds) return Page{*kept_json, kept.next};

    const auto fall_back = [&](const Error& error) -> Result<Page> {
        if (!kept_json) return error;
        note("showing an earlier reply, as " + error.message);
        return Page{*kept_json, kept.next};
    };
    auto response = request(url, limit, kept_json ? kept.etag : "");
    if (!response) return fall_back(response.error());
    if (response->status == 200) {
        kept = {.etag = std::string(host::header_value(response->headers, "etag")),
                .next = next_link(*response),
                .body = std::move(response->body)};
    } else if (response->status != 304) {
        return fall_back(refusal_of(*response));
    }
    const auto json = Json::parse(kept.body);
    if (!json) return Error{"its reply is not JSON"};
    kept.fetched = seconds_now();
    // A search that GitHub cut short may do better next time.
    if (!(*json)["incomplete_results"].flag()) cache_.put(url, kept.encode());
    return Page{*json, kept.next};
}

Result<host::HttpResponse> Session::request(const std::string& url, const std::string& limit,
                                            std::string_view etag) {
    for (bool retried = false;; retried = true) {
        if (const auto turn = wait_for_turn(limit); !turn) return turn.error();
        auto response = follow(url, etag);
        if (!response) return response;
        if (response->status == 401 && headers_.erase("authorization") > 0) {
            note("it refused GITHUB_TOKEN, so the search went on without it");
            continue;
        }
        const auto throttle = throttle_of(*response, seconds_now());
        if (throttle.seconds > 0) pause(throttle.whole_site ? "" : limit, throttle.seconds);
        if (response->status < 400 || throttle.seconds == 0 || retried) return response;
    }
}

// Redirects are followed here and not by libcurl, so that no header can reach another host.
Result<host::HttpResponse> Session::follow(std::string url, std::string_view etag) {
    auto headers = headers_;
    if (!etag.empty()) headers["if-none-match"] = etag;
    for (int hop = 0; hop <= kMostRedirects; ++hop) {
        if (!url.starts_with(base_ + "/") || !is_web_address(url))
            return Error{"it pointed to another site, which was not asked"};
        auto response = client_.get(url, headers);
        if (!response) {
            deadline_ = 0;  // or each of the remaining requests would wait to fail too
            return response;
        }
        if (!secret_.empty()) {
            response->body = replace_all(response->body, secret_, "[token]");
            for (auto& [name, value] : response->headers) value = replace_all(value, secret_, "[token]");
        }
        url = host::header_value(response->headers, "location");
        if (response->status / 100 != 3 || url.empty()) return response;
    }
    return Error{"it redirects too many times"};
}

// Pauses are kept in the cache, so that running cuwhy again does not break them.
Result<Done> Session::wait_for_turn(const std::string& limit) {
    if (seconds_now() > deadline_) return Error{"it stopped answering in time"};
    std::int64_t until = 0;
    for (const auto& name : {limit, std::string()}) {
        const auto kept = parse_integer(cache_.get(fmt::format("pause {} {}", base_, name)).value_or(""));
        until = std::max({until, paused_until_[name], kept.value_or(0)});
    }
    const auto wait = until - seconds_now();
    if (wait > kLongestWait + 1) return Error{fmt::format("its rate limit allows more in {} s", wait)};
    if (wait > 0) std::this_thread::sleep_until(std::chrono::system_clock::from_time_t(until));
    return Done{};
}

void Session::pause(const std::string& limit, std::int64_t seconds) {
    const auto until = seconds_now() + seconds + 1;  // the clock's second has partly passed
    paused_until_[limit] = until;
    cache_.put(fmt::format("pause {} {}", base_, limit), std::to_string(until));
}

}  // namespace cuwhy::answers
