// The signal handlers of a watched Python. On SIGURG, and before a fatal signal takes its course, they have
// faulthandler write the stacks to a file in $CUWHY_STACKS. Nothing here allocates or keeps a file open.
#include <fcntl.h>
#include <link.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <unwind.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <charconv>
#include <climits>
#include <csetjmp>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>

namespace {

constexpr long kMostDescriptors = 65536;  // as in _cuwhy_hook.py
constexpr int kMostCalls = 64;

struct FatalSignal {
    int number;
    const char* name;  // faulthandler's
    struct sigaction previous;
};
FatalSignal fatal_signals[] = {{SIGSEGV, "Segmentation fault"},
                               {SIGBUS, "Bus error"},
                               {SIGABRT, "Aborted"},
                               {SIGFPE, "Floating point exception"},
                               {SIGILL, "Illegal instruction"}};

char folder[PATH_MAX];
int output = -1;
void (*faulthandler)(int) = nullptr;
alignas(16) char spare_stack[256 << 10];  // for a crash that is an overflow of the real one

std::atomic<long> writer = 0;  // the thread that is writing
sigjmp_buf way_out;

void put(const char* text) {
    [[maybe_unused]] const auto written = write(output, text, std::strlen(text));
}

// Other threads change the frames that are being read, so a fault must end only the reading.
void on_fault_while_reading(int signal, siginfo_t* info, void* /*context*/) {
    if (syscall(SYS_gettid) == writer) siglongjmp(way_out, 1);
    // Another thread's own fault comes again, until the job's handlers are back.
    if (info->si_code <= 0) raise(signal);
}

// The loader's lock may be held by a thread that waits for this one, so a timer ends the reading too.
class Deadline {
public:
    Deadline() {
        sigevent fault{};
        fault.sigev_notify = SIGEV_THREAD_ID;
        fault.sigev_signo = SIGSEGV;
        fault._sigev_un._tid = static_cast<pid_t>(writer.load());
        constexpr itimerspec kPatience{.it_value = {.tv_sec = 2}};
        // Old C libraries have their wrappers in librt, which the job may not have loaded.
        if (syscall(SYS_timer_create, CLOCK_MONOTONIC, &fault, &timer_) == 0)
            syscall(SYS_timer_settime, timer_, 0, &kPatience, nullptr);
    }
    Deadline(const Deadline&) = delete;
    Deadline& operator=(const Deadline&) = delete;
    ~Deadline() { syscall(SYS_timer_delete, timer_); }

private:
    int timer_ = -1;
};

void guarded(void (*read)()) {
    struct sigaction guard{};
    guard.sa_sigaction = on_fault_while_reading;
    guard.sa_flags = SA_SIGINFO | SA_ONSTACK;
    struct sigaction on_segv{};
    struct sigaction on_bus{};
    sigaction(SIGSEGV, &guard, &on_segv);
    sigaction(SIGBUS, &guard, &on_bus);
    {
        const Deadline deadline;
        if (sigsetjmp(way_out, 1) == 0) read();
    }
    sigaction(SIGSEGV, &on_segv, nullptr);
    sigaction(SIGBUS, &on_bus, nullptr);
}

// As they are now: /proc shows only those that the process started with.
void put_rank_variables() {
    for (char** variable = environ; variable != nullptr && *variable != nullptr; ++variable) {
        if (std::strstr(*variable, "RANK=") == nullptr && std::strstr(*variable, "_SIZE=") == nullptr &&
            std::strstr(*variable, "_PROCID=") == nullptr)
            continue;
        put(*variable);
        put("\n");
    }
}

void on_request(int signal);

void put_python_stacks() {
    // Python takes the handler away when it shuts faulthandler down.
    struct sigaction present{};
    sigaction(SIGURG, nullptr, &present);
    if (present.sa_handler == on_request) faulthandler(SIGURG);
}

_Unwind_Ptr calls[kMostCalls];
int depth = 0;

_Unwind_Reason_Code note_call(_Unwind_Context* context, void* /*unused*/) {
    int was_interrupted = 0;
    const auto address = _Unwind_GetIPInfo(context, &was_interrupted);
    if (was_interrupted != 0) depth = 0;  // those so far were signal handlers
    calls[depth++] = address;
    return depth < kMostCalls ? _URC_NO_REASON : _URC_END_OF_STACK;
}

int put_if_it_holds(dl_phdr_info* library, std::size_t /*size*/, void* call) {
    const auto address = *static_cast<_Unwind_Ptr*>(call) - library->dlpi_addr;
    const auto holds = [&](const auto& part) {
        return part.p_type == PT_LOAD && address - part.p_vaddr < part.p_memsz;
    };
    if (std::none_of(library->dlpi_phdr, library->dlpi_phdr + library->dlpi_phnum, holds)) return 0;
    put("  Binary file \"");
    put(library->dlpi_name[0] != '\0' ? library->dlpi_name : "python");
    put("\"\n");
    return 1;
}

// In the form that Python itself prints from 3.14.
void put_native_stack() {
    depth = 0;
    guarded([] { _Unwind_Backtrace(note_call, nullptr); });
    put("\nCurrent thread's C stack trace (most recent call first):\n");
    guarded([] {
        for (int call = 0; call < depth; ++call) dl_iterate_phdr(put_if_it_holds, &calls[call]);
    });
}

// Which file a bus error touched tells its cause.
void put_mappings(const void* touched) {
    char text[1024]{};
    std::to_chars(text, text + 16, reinterpret_cast<std::uintptr_t>(touched), 16);
    put("\nTouched: ");
    put(text);
    put("\n");
    const int maps = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
    for (ssize_t size = 0; (size = read(maps, text, sizeof text - 1)) > 0; put(text)) text[size] = '\0';
    close(maps);
}

// "1234.look"
void name_file(char (&name)[32], const char* ending) {
    char* end = std::to_chars(name, name + 16, getpid()).ptr;
    std::memcpy(end, ending, std::strlen(ending) + 1);
}

// The file gets its name only when it is whole.
void write_stacks(int in_folder, const char* fatal_signal, const void* touched) {
    char part[32];
    char whole[32];
    name_file(part, ".part");
    name_file(whole, fatal_signal != nullptr ? ".crash" : ".look");
    const int file = openat(in_folder, part, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
    const int copy = fcntl(file, F_DUPFD_CLOEXEC, output);
    // Otherwise the job has that descriptor in use.
    if (copy == output) {
        guarded(put_rank_variables);
        if (fatal_signal != nullptr) {
            put("Fatal Python error: ");
            put(fatal_signal);
            put("\n\n");
        }
        guarded(put_python_stacks);
        if (fatal_signal != nullptr) put_native_stack();
        if (touched != nullptr) put_mappings(touched);
        renameat(in_folder, part, in_folder, whole);
    }
    close(copy);
    close(file);
}

bool try_to_write(const char* fatal_signal, const void* touched) {
    long nobody = 0;
    if (!writer.compare_exchange_strong(nobody, syscall(SYS_gettid))) return false;
    const int jobs_errno = errno;
    // Once cuwhy has removed the folder, anyone may make one of that name.
    const int in_folder = open(folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (struct stat info{}; fstat(in_folder, &info) == 0 && info.st_uid == geteuid())
        write_stacks(in_folder, fatal_signal, touched);
    close(in_folder);
    errno = jobs_errno;
    writer = 0;
    return true;
}

void on_request(int /*signal*/) {
    try_to_write(nullptr, nullptr);
}

void on_fatal_signal(int number, siginfo_t* info, void* /*context*/) {
    auto& signal = *std::ranges::find(fatal_signals, number, &FatalSignal::number);
    const void* touched = number == SIGBUS && info->si_code == BUS_ADRERR ? info->si_addr : nullptr;
    constexpr timespec kPause{0, 10'000'000};
    for (int tries = 0; tries < 500 && !try_to_write(signal.name, touched); ++tries)
        nanosleep(&kPause, nullptr);
    sigaction(number, &signal.previous, nullptr);
    signal.previous = {};  // that handler may pass the signal back to this one
    // A fault happens again on return, so the kernel's log and a core file show the real place.
    if (info->si_code <= 0) raise(number);
}

bool take_over_from_faulthandler() {
    const char* named = std::getenv("CUWHY_STACKS");
    if (named == nullptr || std::strlen(named) >= sizeof folder) return false;
    std::memcpy(folder, named, std::strlen(named) + 1);
    output = static_cast<int>(std::min(sysconf(_SC_OPEN_MAX), kMostDescriptors)) - 1;
    const stack_t stack{.ss_sp = spare_stack, .ss_size = sizeof spare_stack};
    sigaltstack(&stack, nullptr);
    struct sigaction ours{};
    ours.sa_handler = on_request;
    ours.sa_flags = SA_RESTART;
    struct sigaction theirs{};
    sigaction(SIGURG, &ours, &theirs);
    faulthandler = theirs.sa_handler;
    return true;
}

}  // namespace

// Python calls this on loading the library, and again whenever the handlers are to be put first.
extern "C" [[gnu::visibility("default")]] void*
PyInit__cuwhy_handlers() {  // NOLINT(bugprone-reserved-identifier)
    if (faulthandler == nullptr && !take_over_from_faulthandler()) return nullptr;
    struct sigaction ours{};
    ours.sa_sigaction = on_fatal_signal;
    ours.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
    for (auto& signal : fatal_signals) {
        struct sigaction present{};
        sigaction(signal.number, nullptr, &present);
        if (present.sa_handler != SIG_IGN && present.sa_sigaction != on_fatal_signal)
            sigaction(signal.number, &ours, &signal.previous);
    }
    return nullptr;
}
