#pragma once

#include <map>
#include <vector>

#include "host/net/cache.hpp"
#include "host/net/client.hpp"
#include "online/json.hpp"

namespace cuwhy::answers {

struct Page {
    Json json;
    std::string next;  // the address of the following page, if the Link header has one
};

// The requests to one site: one at a time, never outside `base`, within its rate limits, and through
// the cache.
class Session {
public:
    Session(std::string base, host::HttpClient client, const host::DiskCache& cache);

    // Sent with each request. The secret is removed from whatever comes back.
    void add_header(const std::string& name, std::string value) { headers_[name] = std::move(value); }
    void authorise(std::string secret);

    // `limit` names the rate limit that the request counts against.
    Result<Page> get(const std::string& url, const std::string& limit = {});

    const std::string& base() const { return base_; }
    // Why the results are not all there is, or not fresh.
    void note(std::string message);
    const std::vector<std::string>& notes() const { return notes_; }

private:
    Result<host::HttpResponse> request(const std::string& url, const std::string& limit,
                                       std::string_view etag);
    Result<host::HttpResponse> follow(std::string url, std::string_view etag);
    Result<Done> wait_for_turn(const std::string& limit);
    void pause(const std::string& limit, std::int64_t seconds);

    std::string base_;
    host::HttpClient client_;
    const host::DiskCache& cache_;
    host::HttpHeaders headers_;
    std::string secret_;
    std::int64_t deadline_;
    std::map<std::string, std::int64_t> paused_until_;
    std::vector<std::string> notes_;
};

}  // namespace cuwhy::answers
