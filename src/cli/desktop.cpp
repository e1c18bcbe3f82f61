#include "cli/desktop.hpp"

#include <algorithm>

#include "app/check.hpp"
#include "app/dropped.hpp"
#include "cli/interview.hpp"
#include "cli/output.hpp"
#include "host/user_folders.hpp"
#include "host/writing.hpp"
#include "util/path.hpp"

namespace cuwhy::cli {
namespace {

Result<Done> show_in_browser(const std::string& page) {
    const auto folder = host::cache_folder(host::real());
    if (folder.empty()) return Error{"LOCALAPPDATA names no folder for the report"};
    const auto path = join_path(folder, "report.html");
    if (auto made = host::make_private_folders(folder); !made) return made;
    if (auto saved = host::write_private(path, page, path + "." + host::unique_token()); !saved) return saved;
    return host::open_for_the_user(path);
}

// The window would close before the words could be read.
int hold_window(const Error& error) {
    print_error(error);
    print("Press Enter to close this window.");
    read_reply();
    return kExitBadCall;
}

}  // namespace

bool is_started_from_desktop(const std::vector<std::string>& arguments) {
    return host::has_own_window() && std::ranges::all_of(arguments, is_absolute);
}

int run_from_desktop(const std::vector<std::string>& paths) {
    print(paths.empty() ? "cuwhy is checking this machine...\n" : "cuwhy is reading...\n");
    const auto found = app::look_into_dropped(paths);
    if (!found) return hold_window(found.error());
    render::Options options;
    if (found->is_check)
        options = {.mode = render::Mode::independent, .all_well = app::all_well(found->report)};
    const auto shown = show_in_browser(format_report(found->report, {.format_name = "html"}, options));
    if (shown) return kExitDone;
    print(format_report(found->report, {}, options));
    return hold_window(shown.error());
}

}  // namespace cuwhy::cli
