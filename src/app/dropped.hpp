#pragma once

#include "host/host.hpp"
#include "model/report.hpp"

namespace cuwhy::app {

struct DroppedReport {
    Report report;
    bool is_check = false;
};

// With no command given: checks the machine, or an environment, a binary or a project; explains anything
// else.
Result<DroppedReport> look_into_dropped(const std::vector<std::string>& paths);

// Where `explain` found nothing, adds a note if the input was a fragment, was meant for `check`, or has files
// that were passed over.
void hint_at_unread(Report& report, const std::vector<std::string>& paths, std::uint64_t bytes_read);

// A terminal types the path of what is dropped on it.
std::optional<std::string> file_dropped_on_terminal(std::string_view typed);

}  // namespace cuwhy::app
