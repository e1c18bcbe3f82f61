#pragma once

#include "render/html/log_pane.hpp"
#include "render/outline.hpp"

// The sections of a view. Each is nothing if it has nothing to say.
namespace cuwhy::render {

Html cause_name(const View& view, CauseId id);
Html fix_list(const std::vector<Fix>& fixes);
Html evidence_list(const LogPane& pane, const Quote* failure, const std::vector<Quote>& evidence);
Html program_place(const std::optional<Frame>& frame);
// One failure's diagnosis; `extra` goes between the headline and the fixes.
Html case_card(const View& view, const LogPane& pane, const Case& subject, const Html& extra);
Html rival_list(const View& view, const LogPane& pane, const Case& subject);

Html rank_grid(const std::vector<RankGroup>& groups);
Html stack_list(const std::vector<StackGroup>& groups);
Html memory_charts(const std::vector<MemoryUse>& memory);

Html advice_list(const std::vector<JudgedRemedy>& remedies);
Html thread_list(const std::vector<Discussion>& threads);
Html site_links(const Answers& answers);

}  // namespace cuwhy::render
