#include "render/answers.hpp"
#include "render/json_writer.hpp"

namespace cuwhy::render {
namespace {

void remedies_member(JsonWriter& out, const std::vector<JudgedRemedy>& remedies) {
    out.key("remedies").objects(remedies, [&](const JudgedRemedy& remedy) {
        out.key("id").string(remedy.id);
        out.key("title").string(remedy.title);
        out.key("mark").string(name_of(remedy.fit));
        out.key("because").string(remedy.because);
    });
}

template <typename Post>
void attribution_members(JsonWriter& out, const Post& post) {
    out.key("url").string(post.url);
    out.optional("author", post.author);
    out.optional("author_url", post.author_url);
    out.optional("licence", post.licence);
}

void discussion_members(JsonWriter& out, const Discussion& thread) {
    out.key("source").string(thread.source);
    out.key("title").string(thread.title);
    attribution_members(out, thread);
    out.optional("cause", thread.cause);
    out.optional("summary", thread.summary);
    out.key("concerns").strings(thread.concerns);
    remedies_member(out, thread.remedies);
    if (thread.source == "index") return;
    out.key("state").string(thread.state);
    if (thread.age_days) out.key("age_days").number(*thread.age_days);
    out.key("comments").number(thread.comments);
    if (thread.maintainer_comments) out.key("maintainer_comments").number(*thread.maintainer_comments);
    out.key("duplicates").strings(thread.duplicates);
    out.key("replies").objects(thread.replies, [&](const Reply& reply) {
        attribution_members(out, reply);
        out.key("text").string(reply.text);
        out.key("score").number(reply.score);
        out.key("accepted").boolean(reply.accepted);
        out.key("maintainer").boolean(reply.by_maintainer);
        remedies_member(out, reply.remedies);
    });
}

}  // namespace

std::string answers_json(const Answers& answers) {
    JsonWriter out;
    out.object([&] {
        out.key("schema").number(1);
        out.key("kind").string("answers");
        out.key("verdict").string(name_of(answers.report.verdict));
        out.key("diagnoses").objects(answers.report.diagnoses, [&](const Diagnosis& diagnosis) {
            out.key("cause").string(diagnosis.cause);
            out.key("confidence").string(name_of(diagnosis.confidence));
            out.key("summary").string(diagnosis.summary);
        });
        out.optional("query", answers.query);
        remedies_member(out, answers.remedies);
        out.key("threads").objects(answers.threads,
                                   [&](const Discussion& thread) { discussion_members(out, thread); });
        out.key("sites").objects(answers.sites, [&](const Site& site) {
            out.key("name").string(site.name);
            out.key("search_url").string(site.search_url);
            out.optional("status", site.status);
            out.key("notes").strings(site.notes);
        });
        out.key("warnings").strings(answers.report.warnings);
    });
    return out.str();
}

}  // namespace cuwhy::render
