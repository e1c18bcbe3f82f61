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

// Where `explain` found nothing in a file that is meant for `check`, adds a note with the command.
void point_to_check(Report& report, const std::vector<std::string>& paths);

}  // namespace cuwhy::app
