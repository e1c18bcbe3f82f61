#include <set>

#include "inspect/machine/machine.hpp"
#include "util/pattern.hpp"
#include "util/text.hpp"

namespace cuwhy::inspect {

void survey_xids(Survey& survey) {
    if (!survey.facts().holds("kernel.module=loaded")) return;
    // Most distributions keep the log from ordinary users, so this is no warning.
    const auto log = survey.host.run({{"dmesg"}, {}, std::chrono::seconds(3)});
    const bool readable = log && log->status == 0;
    survey.state(readable ? FactValue("xid.log=read") : "xid.log=unreadable", "dmesg");
    if (!readable) return;

    constexpr std::int64_t kDay = 86400;
    const auto uptime = survey.read_value("/proc/uptime");
    const auto now = parse_integer(uptime.substr(0, uptime.find('.'))).value_or(0);
    static const Pattern xid(R"(^(?:\[ *(\d+)\.\d+\] *)?.*?(NVRM: Xid \((?:PCI:)?([^) ]*)[^)]*\): (\d+)))");
    std::set<std::string> seen;
    for (const auto line : split(log->out, '\n')) {
        const auto match = contains(line, "NVRM: Xid") ? xid.search(line) : std::nullopt;
        if (!match || now - parse_integer((*match)[1]).value_or(now) > kDay ||
            !seen.emplace((*match)[2]).second)
            continue;
        // The rest of the line names other people's processes.
        survey.quote("xid", std::string((*match)[4]), std::string((*match)[3]), "dmesg",
                     std::string((*match)[2]));
    }
}

}  // namespace cuwhy::inspect
