#include "app/weigh.hpp"

#include <memory>

#include "cli/commands.hpp"
#include "cli/output.hpp"

namespace cuwhy::cli {

Command weigh_command() {
    struct Arguments {
        std::vector<std::string> paths;
        bool unfitted = false;
    };
    const auto arguments = std::make_shared<Arguments>();
    return {.name = "dump-weights",
            .options = {{"PATH", "", "Cases", &arguments->paths},
                        {"--unfitted", "", "Has no effect", &arguments->unfitted}},
            .run = [arguments] {
                const auto table = app::weigh(arguments->paths);
                return table ? print(*table) : print_error(table.error());
            }};
}

}  // namespace cuwhy::cli
