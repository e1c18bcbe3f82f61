#pragma once

#include "model/answers.hpp"
#include "online/session.hpp"

// Each search fails only if it finds nothing for a fault; what it could not read goes into the notes.
namespace cuwhy::answers {

inline constexpr std::size_t kThreadsPerSite = 4;
inline constexpr int kPagesPerThread = 3;

using Found = Result<std::vector<Discussion>>;

Found search_github(Session& session, std::string_view query);
Found search_stack_exchange(Session& session, std::string_view query);
Found search_discourse(Session& session, std::string_view query);

// A site's HTML as text, without what it quotes from others.
std::string text_of_html(std::string_view html);

inline Error unexpected_reply() {
    return {"its reply does not have the documented form"};
}

}  // namespace cuwhy::answers
