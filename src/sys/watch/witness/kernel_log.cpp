#include "watch/witness/kernel_log.hpp"

#include <array>
#include <cerrno>

#include "util/pattern.hpp"
#include "util/text.hpp"
#include "watch/witness/lookout.hpp"

namespace cuwhy::watch {

std::optional<KernelEvent> KernelEvent::parse(std::string_view record) {
    static const Pattern kXid(
        R"(NVRM: Xid \([^)]*\): (?P<detail>\d+),(?: pid=(?P<pid>\d+),(?: name=(?P<name>[^,]*),)?)?)");
    static const Pattern kOomKill(R"(Killed process (?P<pid>\d+) \((?P<name>.*?)\),? )");
    static const Pattern kCrash(
        R"(^(?:traps: )?(?P<name>.*?)\[(?P<pid>\d+)\]:? (?:segfault at|general protection|trap )(?:.* in (?P<detail>[^\[ ]+)\[)?)");
    const auto text = record.substr(record.find(';') + 1);
    for (const auto& [kind, pattern] :
         {std::pair{Kind::xid, &kXid}, {Kind::oom_kill, &kOomKill}, {Kind::crash, &kCrash}}) {
        const auto match = pattern->search(text);
        if (!match) continue;
        const auto pid = parse_integer(pattern->named(*match, "pid")).value_or(0);
        return KernelEvent{kind, std::string(text), static_cast<int>(pid),
                           std::string(pattern->named(*match, "name")),
                           std::string(pattern->named(*match, "detail"))};
    }
    return std::nullopt;
}

KernelLog::KernelLog() : file_(open_kernel_log()) {}

std::vector<KernelEvent> KernelLog::take_new() {
    constexpr int kMostRecords = 20'000;
    std::vector<KernelEvent> events;
    std::array<char, 8192> records{};
    for (int turn = 0; file_ && turn < kMostRecords; ++turn) {
        const auto count = ::read(file_.get(), records.data(), records.size());
        if (count < 0 && errno == EPIPE) continue;  // some were overwritten before we came
        if (count <= 0) break;
        for (const auto record : words({records.data(), static_cast<std::size_t>(count)}, "\n")) {
            if (auto event = KernelEvent::parse(record)) events.push_back(std::move(*event));
        }
    }
    return events;
}

}  // namespace cuwhy::watch
