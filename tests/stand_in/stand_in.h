// Shared by the stand-ins for NVIDIA's libraries. They serve the calls of `check --live` and nothing
// more: the real CUDA runtime refuses them. With WITH_NVIDIA_HEADERS, the compiler holds every
// prototype and constant against the real header.
//
//   STAND_IN_GPUS=N                                    the number of GPUs; 1 by default
//   STAND_IN_FAULT=CALL=STATUS|hang|crash|wrong        what goes wrong; `wrong` corrupts data silently
//   STAND_IN_FAULTY_GPU=N                              only while that GPU's context is current
#pragma once

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef WITH_NVIDIA_HEADERS
#define CONSTANT(name, value) _Static_assert(name == value, #name)
#else
#define CONSTANT(name, value) enum { name = value }
#endif

static inline const char* fault_of(const char* call) {
    const char* fault = getenv("STAND_IN_FAULT");
    const size_t length = strlen(call);
    return fault && strncmp(fault, call, length) == 0 && fault[length] == '=' ? fault + length + 1 : "";
}

static inline int corrupts(const char* call) {
    return strcmp(fault_of(call), "wrong") == 0;
}

static inline int injected_status(const char* call) {
    const char* fault = fault_of(call);
    while (strcmp(fault, "hang") == 0) sleep(1);
    if (strcmp(fault, "crash") == 0) raise(SIGSEGV);
    return atoi(fault);
}

#define REQUIRE(condition, status) \
    if (!(condition)) return status
#define MAY_FAIL(call) REQUIRE(injected_status(call) == 0, injected_status(call))
