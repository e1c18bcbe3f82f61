// https://docs.github.com/rest/search/search and https://docs.github.com/rest/issues/comments
#include <fmt/core.h>

#include "online/apis.hpp"
#include "online/dates.hpp"
#include "util/url.hpp"

namespace cuwhy::answers {
namespace {

Reply reply_of_comment(const Json& comment) {
    const auto reactions = comment["reactions"];
    const auto association = comment["author_association"].text();
    Reply reply{
        .author = comment["user"]["login"].text(),
        .author_url = comment["user"]["html_url"].address(),
        .url = comment["html_url"].address(),
        .text = comment["body"].text(),
        .score = -reactions["-1"].number(),
        .by_maintainer = association == "OWNER" || association == "MEMBER" || association == "COLLABORATOR"};
    for (const auto* approving : {"+1", "heart", "hooray", "rocket"})
        reply.score += reactions[approving].number();
    return reply;
}

void read_comments(Session& session, std::string url, Discussion& issue) {
    for (int count = 0; !url.empty(); ++count) {
        if (count == kPagesPerThread) return session.note("only the start of a long thread was read");
        const auto page = session.get(url, "core");
        if (!page) return session.note("some comments were not read, as " + page.error().message);
        issue.maintainer_comments = issue.maintainer_comments.value_or(0);
        for (const auto& comment : page->json.items()) {
            if (comment["user"]["type"].text() == "Bot") continue;
            issue.replies.push_back(reply_of_comment(comment));
            if (issue.replies.back().by_maintainer) ++*issue.maintainer_comments;
        }
        url = page->next;
    }
}

}  // namespace

Found search_github(Session& session, std::string_view query) {
    session.add_header("accept", "application/vnd.github+json");
    session.add_header("x-github-api-version", "2022-11-28");
    // With a token, a search would cover private repositories too.
    const auto terms = url_encode(fmt::format("{} is:issue is:public", query));
    const auto page = session.get(
        fmt::format("{}/search/issues?q={}&per_page={}", session.base(), terms, kThreadsPerSite), "search");
    if (!page) return page.error();
    if (!page->json["items"].is_list()) return unexpected_reply();
    if (page->json["incomplete_results"].flag())
        session.note("its search timed out, and may have missed some");

    std::vector<Discussion> issues;
    for (const auto& item : page->json["items"].items()) {
        if (issues.size() == kThreadsPerSite) break;
        Discussion issue{.url = item["html_url"].address(),
                         .title = item["title"].text(),
                         .state = item["state"].text(),
                         .author = item["user"]["login"].text(),
                         .author_url = item["user"]["html_url"].address(),
                         .age_days = days_since(parse_time(item["created_at"].text())),
                         .comments = item["comments"].number()};
        if (issue.comments > 0) read_comments(session, item["comments_url"].text() + "?per_page=100", issue);
        issues.push_back(std::move(issue));
    }
    return issues;
}

}  // namespace cuwhy::answers
