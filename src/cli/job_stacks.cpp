#include "app/job_stacks.hpp"

#include "cli/commands.hpp"
#include "cli/output.hpp"

namespace cuwhy::cli {

Command job_stacks_command() {
    return {.name = app::kJobStacksCommand, .run = [] { return print(app::stacks_of_own_job()); }};
}

}  // namespace cuwhy::cli
