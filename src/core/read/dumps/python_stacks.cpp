#include "read/dumps/python_stacks.hpp"

#include <algorithm>
#include <utility>

#include "knowledge/stack_roles.hpp"
#include "setup/frames.hpp"
#include "util/pattern.hpp"
#include "util/text.hpp"

namespace cuwhy::read {
namespace {

constexpr std::size_t kDeepestStack = 200;
constexpr std::size_t kMostThreads = 256;
constexpr std::size_t kMostOpenDumps = 8192;
constexpr std::size_t kLongestName = 500;
constexpr std::size_t kLongestCaption = 60;
constexpr int kLinesWithinADump = 6;
constexpr int kLinesOfLocals = 60;

bool is_python_source(std::string_view file) {
    return file.ends_with(".py") || file.ends_with(".pyx") || (file.starts_with('<') && file.ends_with('>'));
}

bool joins_its_threads(const std::vector<Frame>& frames) {
    return std::ranges::any_of(frames, [](const Frame& frame) {
        return frame.function == "_shutdown" && base_name(frame.file) == "threading.py";
    });
}

// Newer releases of py-spy put the class before the name.
Frame frame_of(std::string_view file, int line, std::string_view function) {
    return {std::string(file.substr(0, kLongestName)), line,
            std::string(function.substr(function.rfind('.') + 1, kLongestName))};
}

}  // namespace

std::vector<Frame> python_frames(formats::Value frames) {
    std::vector<Frame> kept;
    for (std::size_t index = 0; index < std::min(frames.size(), 5 * kDeepestStack); ++index) {
        const auto frame = frames.at(index);
        if (const auto file = frame["filename"].text(); is_python_source(file) && kept.size() < kDeepestStack)
            kept.push_back(frame_of(file, static_cast<int>(frame["line"].integer()), frame["name"].text()));
    }
    std::ranges::reverse(kept);
    return kept;
}

PythonStackReader::Dump& PythonStackReader::start(const Place& place, bool is_py_spys) {
    Dump& dump = open_[place.rank.value_or(-1)];
    close(dump);
    return dump = {.stack = {.place = place}, .is_py_spys = is_py_spys};
}

void PythonStackReader::close(Dump& dump) {
    auto& threads = dump.threads;
    CallStack& stack = dump.stack;
    std::erase_if(threads, [](const Thread& thread) { return thread.frames.empty(); });
    const bool is_crash = stack.kind == CallStack::Kind::crash;
    if (threads.empty() && stack.libraries.empty()) return;
    if (threads.empty()) threads.emplace_back();
    for (auto& thread : threads) std::ranges::reverse(thread.frames);

    // faulthandler lists the oldest thread last, and py-spy first.
    if (!dump.is_py_spys) std::ranges::reverse(threads);
    const auto was_not_started = [](const Thread& thread) {
        return thread.frames.empty() || base_name(thread.frames.front().file) != "threading.py" ||
               joins_its_threads(thread.frames);
    };
    auto main = std::ranges::find_if(threads, &Thread::is_main);
    if (main == threads.end()) main = std::ranges::find_if(threads, was_not_started);
    const bool has_main = main != threads.end();
    if (!has_main) main = threads.begin();
    const auto communicates = [](const Thread& thread) {
        return knowledge::frame_in_role(thread.frames, knowledge::StackRole::collective) != nullptr;
    };
    auto chosen = is_crash              ? std::ranges::find_if(threads, &Thread::is_current)
                  : communicates(*main) ? main
                                        : std::ranges::find_if(threads, communicates);
    stack.in_native_thread = is_crash && chosen == threads.end() && !main->frames.empty();
    if (chosen == threads.end() && !has_main && !is_crash) return;
    if (chosen == threads.end()) chosen = main;
    if (chosen->is_idle) stack.pace = CallStack::Pace::asleep;
    stack.frames = std::exchange(chosen->frames, {});
    const auto runs_own_code = [](const Thread& thread) { return users_frame(thread.frames) != nullptr; };
    // A dump does not say which threads are daemons, so one of several would be a guess.
    if (!is_crash && joins_its_threads(stack.frames) && std::ranges::count_if(threads, runs_own_code) == 1) {
        const auto& frames = std::ranges::find_if(threads, runs_own_code)->frames;
        stack.frames.insert(stack.frames.end(), frames.begin(), frames.end());
        stack.is_held_at_exit = true;
    }
    ended_.push_back(std::move(stack));
}

void PythonStackReader::close_all() {
    for (auto& [rank, dump] : std::exchange(open_, {})) close(dump);
}

bool PythonStackReader::read_faulthandler_head(std::string_view text, const Place& place) {
    static const Pattern fatal(
        "(?:Fatal Python error|Windows fatal exception): (Segmentation fault|Bus error|Aborted|"
        "Floating[ -]point exception|Illegal instruction|access violation|stack overflow)");
    static const Pattern thread(
        R"((?:(Current thread|Thread) (0x\w+).*|^Stack) \(most recent call first\):$)");
    if (const auto match = contains(text, "Fatal Python") || contains(text, "Windows fatal")
                               ? fatal.search(text)
                               : std::nullopt) {
        CallStack& stack = start(place, false).stack;
        stack.kind = CallStack::Kind::crash;
        stack.fault = (*match)[1];
        return true;
    }
    if (!text.ends_with("call first):")) return false;
    const auto match = thread.search(text);
    const auto open = open_.find(place.rank.value_or(-1));
    if (!match) return open != open_.end();
    const auto id = (*match)[2];
    const bool goes_on = open != open_.end() && !open->second.is_py_spys &&
                         open->second.threads.size() < kMostThreads &&
                         std::ranges::count(open->second.threads, id, &Thread::id) == 0;
    (goes_on ? open->second : start(place, false))
        .threads.push_back({.id = std::string(id), .is_current = (*match)[1] != "Thread"});
    return true;
}

bool PythonStackReader::read_py_spy_head(std::string_view text, const Place& place) {
    // As a loop over the processes echoes it.
    static const Pattern caption(R"(^\W*(?:pid\W*\d+\W*)?rank\W*(\d+)\W*(?:pid\W*\d+\W*)?$)",
                                 Pattern::Case::any);
    static const Pattern process(R"(^(Parent )?Process (\d+): \S)");
    static const Pattern thread(
        R"re(^Thread (?:(\d+|0x\w+) )?\((?:idle|active)(?:\+gil)?\)(?:: "(.*)")?$)re");
    const auto open = open_.find(place.rank.value_or(-1));
    Dump* dump = open != open_.end() && open->second.is_py_spys ? &open->second : nullptr;
    if (text.starts_with("Python v")) return dump != nullptr;
    if (const auto match = contains(text.substr(0, 15), "Process ") ? process.search(text) : std::nullopt) {
        if ((*match)[1].empty()) {
            CallStack& stack = start(place, true).stack;
            stack.pid = small_number((*match)[2]);
            if (const auto named = caption.search(caption_)) stack.place.rank = small_number((*named)[1]);
        }
        if (!(*match)[1].empty() && dump != nullptr) dump->stack.parent = small_number((*match)[2]);
        return true;
    }
    const auto match = text.starts_with("Thread ") ? thread.search(text) : std::nullopt;
    if (!match) return false;
    const bool is_named_main = (*match)[2] == "MainThread";
    const int id = small_number((*match)[1]);
    // People often leave out the lines above the threads.
    if (dump == nullptr || (is_named_main && std::ranges::any_of(dump->threads, &Thread::is_main))) {
        dump = &start(place, true);
        dump->stack.pid = is_named_main ? id : 0;
    }
    if (dump->threads.size() == kMostThreads) dump->threads.pop_back();
    dump->threads.push_back({.is_main = is_named_main || (id != 0 && id == dump->stack.pid),
                             .is_idle = contains(text, "(idle)")});
    return true;
}

bool PythonStackReader::read_native_frame(std::string_view text, Dump& dump) {
    constexpr std::string_view kStart = "Binary file \"";
    if (!text.starts_with(kStart)) return false;
    const auto path = text.substr(kStart.size(), text.find('"', kStart.size()) - kStart.size());
    auto& libraries = dump.stack.libraries;
    if (dump.in_signal_handler || contains(text, "_Py_DumpStack")) {
        dump.in_signal_handler = !base_name(path).starts_with("libc.") && !contains(path, "libpthread");
    } else if (libraries.size() < kDeepestStack && std::ranges::count(libraries, path) == 0) {
        libraries.emplace_back(path.substr(0, kLongestName));
    }
    return true;
}

bool PythonStackReader::read_frame(std::string_view text, Dump& dump) {
    static const Pattern of_faulthandler(R"re(^File "(.*)", line (\d+|\?\?\?) in ?(\S*)$)re");
    // Not one of the variables that --locals lists.
    static const Pattern of_py_spy(R"(^((?:[^:]|::)*?) ?\(([^():]*(?::\\[^():]*)?)(?::(\d+))?\)$)");
    if (dump.threads.empty()) return false;
    const auto match = (dump.is_py_spys ? of_py_spy : of_faulthandler).search(text);
    if (!match) return false;
    const auto [file, line, function] = dump.is_py_spys ? std::tuple((*match)[2], (*match)[3], (*match)[1])
                                                        : std::tuple((*match)[1], (*match)[2], (*match)[3]);
    auto& frames = dump.threads.back().frames;
    // The interpreter puts a frame of its own, in the "file" __init__, before a constructor's.
    if (frames.size() < kDeepestStack && (dump.is_py_spys ? is_python_source(file) : file != "__init__"))
        frames.push_back(frame_of(file, small_number(line), function));
    return true;
}

void PythonStackReader::read(std::string_view text, const Place& place) {
    if (lines_left_ == 0 || open_.size() > kMostOpenDumps) close_all();
    const auto open = open_.find(place.rank.value_or(-1));
    const bool belongs =
        read_faulthandler_head(text, place) || read_py_spy_head(text, place) ||
        (open != open_.end() && (read_native_frame(text, open->second) || read_frame(text, open->second)));
    if (!text.empty()) caption_ = text.size() < kLongestCaption ? text : "";
    if (open != open_.end() && (text == "Arguments:" || text == "Locals:")) {
        lines_left_ = kLinesOfLocals;
    } else {
        lines_left_ = belongs ? kLinesWithinADump : std::max(0, lines_left_ - 1);
    }
}

std::vector<CallStack> PythonStackReader::take(bool all) {
    if (all) close_all();
    return std::exchange(ended_, {});
}

std::vector<CallStack> read_py_spy_json(formats::Value threads, const Place& place) {
    std::map<int, PythonStackReader::Dump> dumps;
    for (std::size_t index = 0; index < std::min(threads.size(), kMostOpenDumps); ++index) {
        const auto thread = threads.at(index);
        const int pid = static_cast<int>(thread["pid"].integer());
        auto& dump = dumps[pid];
        dump.stack = {.place = place, .pid = pid};
        auto frames = python_frames(thread["frames"]);
        std::ranges::reverse(frames);
        dump.threads.push_back({.frames = std::move(frames),
                                .is_main = thread["thread_name"].text() == "MainThread" ||
                                           thread["os_thread_id"].integer() == pid,
                                .is_idle = thread["active"].integer() == 0});
    }
    PythonStackReader reader;
    for (auto& [pid, dump] : dumps) reader.close(dump);
    return reader.take();
}

}  // namespace cuwhy::read
