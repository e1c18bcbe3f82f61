#include <cstdio>
#include <exception>
#include <new>

#include "cli/command.hpp"
#include "cli/desktop.hpp"
#include "cli/kubernetes.hpp"
#include "host/terminal.hpp"

int main(int argc, char** argv) try {
    using namespace cuwhy::cli;
    const auto arguments = cuwhy::host::start_process(argc, argv);
    return is_started_from_desktop(arguments)
               ? run_from_desktop(arguments)
               : dispatch(with_kubectls_habits(arguments, argc > 0 ? argv[0] : ""));
} catch (const std::bad_alloc&) {
    std::fputs("cuwhy: this needs more memory than the process may have\n", stderr);
    return cuwhy::cli::kExitBadCall;
} catch (const std::exception& error) {
    std::fprintf(stderr, "cuwhy: internal error: %s\n", error.what());
    return cuwhy::cli::kExitBadCall;
}
