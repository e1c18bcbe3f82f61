#include "render/answers.hpp"
#include "render/html/parts.hpp"
#include "util/text.hpp"

namespace cuwhy::render {
namespace {

Html remedy_marks(const std::vector<JudgedRemedy>& remedies) {
    Html marks;
    for (const auto& remedy : remedies)
        marks += tag("span", badge(name_of(remedy.fit)) + " " + remedy.title, {{"title", remedy.because}});
    return tag_if_any("p.marks", marks);
}

Html reply_quote(const Reply& reply) {
    return tag("blockquote", tag("p", reply.text) + remedy_marks(reply.remedies) +
                                 tag("p.soft", outside_link(describe(reply), reply.author_url) + ", " +
                                                   outside_link("the whole answer", reply.url)));
}

}  // namespace

Html advice_list(const std::vector<JudgedRemedy>& remedies) {
    Html items;
    for (const auto& remedy : remedies) {
        items += tag("li", badge(name_of(remedy.fit)) +
                               tag("p", Html(capitalised(remedy.title)) + tag("span.soft", remedy.because)));
    }
    return tag_if_any("ul.advice", items);
}

Html thread_list(const std::vector<Discussion>& threads) {
    Html items;
    for (const auto& thread : threads) {
        Html about = describe(thread);
        if (!thread.author.empty()) about += Html("; by ") + outside_link(thread.author, thread.author_url);
        for (const auto& copy : thread.duplicates) about += Html("; ") + outside_link("also here", copy);
        Html item = outside_link(thread.title, thread.url) + tag_if_any("p", thread.summary) +
                    tag_if_any("p.soft", about) + remedy_marks(thread.remedies);
        for (const auto& reply : thread.replies) item += reply_quote(reply);
        items += tag("li", item);
    }
    return tag_if_any("ul.threads", items);
}

Html site_links(const Answers& answers) {
    Html links;
    for (const auto& site : answers.sites) {
        links += (links.empty() ? "" : ", ") + outside_link(site.name, site.search_url);
        if (!site.notes.empty()) links += " (" + join(site.notes, "; ") + ")";
    }
    return links.empty() ? Html{}
                         : tag("p.soft", "Search for " + tag("code", answers.query) + " on " + links);
}

}  // namespace cuwhy::render
