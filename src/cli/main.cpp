#include <malloc.h>

#include <cstdio>
#include <exception>

#include "cli/command.hpp"

int main(int argc, char** argv) try {
    // A thread's heap otherwise grows by a page at a time, with a system call for each.
    mallopt(M_TOP_PAD, 16 << 20);
    return cuwhy::cli::dispatch({argv + 1, argv + argc});
} catch (const std::exception& error) {
    std::fprintf(stderr, "cuwhy: internal error: %s\n", error.what());
    return cuwhy::cli::kExitBadCall;
}
