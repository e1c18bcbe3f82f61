#include "online/throttle.hpp"

#include <algorithm>

#include "online/dates.hpp"
#include "online/json.hpp"
#include "util/pattern.hpp"
#include "util/text.hpp"

namespace cuwhy::answers {

Throttle throttle_of(const host::HttpResponse& response, std::int64_t now) {
    constexpr std::int64_t kUnstated = 60;
    constexpr std::int64_t kOneDay = 86'400;
    const auto pause = [&](std::int64_t seconds, bool whole_site) {
        return Throttle{std::clamp<std::int64_t>(seconds, 1, kOneDay), whole_site};
    };
    const auto header = [&](std::string_view name) { return host::header_value(response.headers, name); };
    if (const auto seconds = parse_integer(header("retry-after"))) return pause(*seconds, true);
    if (const auto time = parse_time(header("retry-after"))) return pause(*time - now, true);

    // GitHub, which counts searches apart from other requests.
    if (header("x-ratelimit-remaining") == "0") {
        const auto reset = parse_integer(header("x-ratelimit-reset"));
        return pause(reset ? std::max(*reset, now) - now : kUnstated, false);
    }

    // Stack Exchange, which says it in the body, and backs off each method apart.
    const auto json = Json::parse(response.body).value_or(Json{});
    if (json["error_name"].text() == "throttle_violation") {
        static const Pattern kAvailable(R"(available in (\d+) seconds)");
        const auto message = json["error_message"].text();
        const auto match = kAvailable.search(message);
        return pause(match ? parse_integer((*match)[1]).value_or(kUnstated) : kUnstated, true);
    }
    if (json["quota_remaining"].present() && json["quota_remaining"].number() <= 0)
        return pause(kOneDay - now % kOneDay, true);
    if (json["backoff"].number() > 0) return pause(json["backoff"].number(), false);

    const bool limited =
        response.status == 429 || (response.status == 403 && contains_caseless(response.body, "rate limit"));
    return limited ? pause(kUnstated, true) : Throttle{};
}

}  // namespace cuwhy::answers
