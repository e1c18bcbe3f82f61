// The small formats that other programs, or an earlier cuwhy, hand over.
#include "online/apis.hpp"
#include "online/throttle.hpp"
#include "repair/journal_format.hpp"
#include "target.hpp"
#include "util/host_list.hpp"
#include "util/url.hpp"
#include "watch/stacks/stacks_json.hpp"
#include "watch/witness/kernel_log.hpp"
#include "watch/witness/process_tree.hpp"

void cuwhy::fuzz::test_one(std::string_view bytes) {
    if (const auto changes = repair::read_entry(bytes)) {
        const auto again = repair::read_entry(repair::write_entry(*changes));
        require(again && again->size() == changes->size(), "a journal's entry can be written and read again");
    }
    (void)watch::stacks_from_json(bytes, "node");
    (void)watch::KernelEvent::parse(bytes);
    (void)watch::TaskStat::parse(bytes);
    (void)expand_hosts(bytes);
    (void)expand_numbers(bytes);
    (void)query_values(bytes, "file");
    (void)answers::text_of_html(bytes);
    const std::string text(bytes);
    require(
        answers::throttle_of({429, {{"retry-after", text}, {"x-ratelimit-reset", text}}, text}, 0).seconds >=
            0,
        "a pause does not end in the past");
}
