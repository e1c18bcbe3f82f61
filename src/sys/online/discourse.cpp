// https://docs.discourse.org
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "online/apis.hpp"
#include "online/dates.hpp"
#include "util/url.hpp"

namespace cuwhy::answers {
namespace {

constexpr std::int64_t kLikeAction = 2;
constexpr std::int64_t kRegularPost = 1;
constexpr std::size_t kPostsPerPage = 20;

void add_post(const Session& session, const Json& post, Discussion& topic) {
    if (post["hidden"].flag() || post["post_type"].number() != kRegularPost) return;
    const auto author = post["username"].text();
    const auto author_url = session.base() + "/u/" + url_encode(author);
    if (post["post_number"].number() == 1) {
        topic.author = author;
        topic.author_url = author_url;
        return;
    }
    Reply reply{.author = author,
                .author_url = author_url,
                .url = fmt::format("{}/{}", topic.url, post["post_number"].number()),
                .text = text_of_html(post["cooked"].text()),
                .accepted = post["accepted_answer"].flag(),
                .by_maintainer = post["staff"].flag() || post["moderator"].flag() || post["admin"].flag()};
    for (const auto& action : post["actions_summary"].items()) {
        if (action["id"].number() == kLikeAction) reply.score = action["count"].number();
    }
    if (reply.accepted) topic.state = "solved";
    if (reply.by_maintainer) ++*topic.maintainer_comments;
    topic.replies.push_back(std::move(reply));
}

// A topic comes with its first posts, and with the ids of all.
void read_posts(Session& session, std::int64_t id, const Json& stream, Discussion& topic) {
    const auto first = stream["posts"].items();
    for (const auto& post : first) add_post(session, post, topic);
    const auto ids = stream["stream"].items();
    std::size_t next = first.size();
    for (int count = 1; next < ids.size(); ++count) {
        if (count == kPagesPerThread) return session.note("only the start of a long thread was read");
        auto url = fmt::format("{}/t/{}/posts.json?", session.base(), id);
        for (const auto end = std::min(ids.size(), next + kPostsPerPage); next < end; ++next)
            url += fmt::format("post_ids%5B%5D={}&", ids[next].number());
        url.pop_back();
        const auto page = session.get(url);
        if (!page) return session.note("some posts were not read, as " + page.error().message);
        for (const auto& post : page->json["post_stream"]["posts"].items()) add_post(session, post, topic);
    }
}

}  // namespace

Found search_discourse(Session& session, std::string_view query) {
    const auto page = session.get(fmt::format("{}/search.json?q={}", session.base(), url_encode(query)));
    if (!page) return page.error();
    if (const auto error = page->json["grouped_search_result"]["error"]; error.present())
        return Error{"it answered: " + error.text()};

    std::vector<Discussion> topics;
    std::set<std::int64_t> asked;
    for (const auto& hit : page->json["posts"].items()) {
        if (asked.size() == kThreadsPerSite) break;
        const auto id = hit["topic_id"].number();
        if (!asked.insert(id).second) continue;
        const auto found = session.get(fmt::format("{}/t/{}.json", session.base(), id));
        if (!found) {
            session.note("a topic was not read, as " + found.error().message);
            continue;
        }
        const auto& json = found->json;
        Discussion topic{
            .url = fmt::format("{}/t/{}/{}", session.base(), url_encode(json["slug"].text()), id),
            .title = json["title"].text(),
            .state = json["closed"].flag() ? "closed" : "open",
            .age_days = days_since(parse_time(json["created_at"].text())),
            .comments = std::max<std::int64_t>(0, json["posts_count"].number() - 1),
            .maintainer_comments = 0};
        read_posts(session, id, json["post_stream"], topic);
        topics.push_back(std::move(topic));
    }
    return topics;
}

}  // namespace cuwhy::answers
