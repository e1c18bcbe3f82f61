#include "render/html/parts.hpp"

namespace cuwhy::render {

Html stack_list(const std::vector<StackGroup>& groups) {
    Html items;
    for (const auto& group : groups) {
        Html frames;
        for (const auto& frame : group.frames) {
            const auto& own = group.user_frame;
            const bool is_own = own && own->file == frame.file && own->line == frame.line;
            frames += tag(is_own ? "li.own" : "li", Html(describe(frame)) + tag_if_any("pre", frame.code));
        }
        const auto summary = tag("strong", group.who) + " " + (group.odd ? badge("odd") + " " : Html{}) +
                             html_prose(group.state);
        items += tag("details.stack", tag("summary", summary) + tag_if_any("ol.frames", frames));
    }
    return items;
}

}  // namespace cuwhy::render
