// https://api.stackexchange.com/docs
#include <fmt/core.h>

#include "online/apis.hpp"
#include "online/dates.hpp"
#include "util/text.hpp"
#include "util/url.hpp"

namespace cuwhy::answers {
namespace {

// The licence asks for the author's name, a link to their profile and a link to the post.
std::string licence_of_post(const Json& post) {
    const auto licence = post["content_license"].text();
    return licence.empty() ? "CC BY-SA" : licence;
}

// One request covers the answers of all the questions.
void read_answers(Session& session, const std::vector<std::string>& ids, std::vector<Discussion>& questions) {
    for (int number = 1; number <= kPagesPerThread; ++number) {
        const auto page = session.get(fmt::format("{}/2.3/questions/{}/answers?site=stackoverflow&order=desc"
                                                  "&sort=votes&filter=withbody&pagesize=100&page={}",
                                                  session.base(), join(ids, ";"), number),
                                      "answers");
        if (!page) return session.note("some answers were not read, as " + page.error().message);
        for (const auto& answer : page->json["items"].items()) {
            for (std::size_t i = 0; i < ids.size(); ++i) {
                if (ids[i] != std::to_string(answer["question_id"].number())) continue;
                questions[i].replies.push_back(
                    {.author = text_of_html(answer["owner"]["display_name"].text()),
                     .author_url = answer["owner"]["link"].address(),
                     .url = fmt::format("https://stackoverflow.com/a/{}", answer["answer_id"].number()),
                     .text = text_of_html(answer["body"].text()),
                     .licence = licence_of_post(answer),
                     .score = answer["score"].number(),
                     .accepted = answer["is_accepted"].flag()});
            }
        }
        if (!page->json["has_more"].flag()) return;
    }
    session.note("only the highest-voted answers were read");
}

}  // namespace

Found search_stack_exchange(Session& session, std::string_view query) {
    const auto page = session.get(
        fmt::format("{}/2.3/search/advanced?site=stackoverflow&order=desc&sort=relevance&q={}&pagesize={}",
                    session.base(), url_encode(query), kThreadsPerSite),
        "search");
    if (!page) return page.error();
    if (!page->json["items"].is_list()) return unexpected_reply();

    std::vector<Discussion> questions;
    std::vector<std::string> ids;
    for (const auto& item : page->json["items"].items()) {
        if (questions.size() == kThreadsPerSite) break;
        ids.push_back(std::to_string(item["question_id"].number()));
        questions.push_back({.url = item["link"].address(),
                             .title = text_of_html(item["title"].text()),
                             .state = item["accepted_answer_id"].present() ? "solved"
                                      : item["closed_date"].present()      ? "closed"
                                                                           : "open",
                             .author = text_of_html(item["owner"]["display_name"].text()),
                             .author_url = item["owner"]["link"].address(),
                             .licence = licence_of_post(item),
                             .age_days = days_since(item["creation_date"].number()),
                             .comments = item["answer_count"].number()});
    }
    if (!ids.empty()) read_answers(session, ids, questions);
    return questions;
}

}  // namespace cuwhy::answers
