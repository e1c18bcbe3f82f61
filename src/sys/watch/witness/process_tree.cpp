#include "watch/witness/process_tree.hpp"

#include <cstdlib>
#include <utility>

#include "util/text.hpp"

namespace cuwhy::watch {

std::string proc_path(int pid, std::string_view entry) {
    return "/proc/" + std::to_string(pid) + "/" + std::string(entry);
}

std::optional<TaskStat> TaskStat::parse(std::string_view line) {
    // The name may hold spaces and brackets of its own.
    const auto open = line.find('(');
    const auto close = line.rfind(')');
    if (close == std::string_view::npos || open > close) return std::nullopt;
    const auto fields = words(line.substr(close + 1));
    if (fields.size() < 13) return std::nullopt;
    const auto number = [&](std::size_t index) { return parse_integer(fields[index]).value_or(0); };
    return TaskStat{std::string(line.substr(open + 1, close - open - 1)), fields[0][0],
                    static_cast<int>(number(1)), number(11) + number(12)};
}

std::string_view keyed_value(std::string_view text, std::string_view key) {
    for (const auto line : split(text, '\n')) {
        if (line.starts_with(key) && line.size() > key.size() && is_space(line[key.size()]))
            return trim(line.substr(key.size()));
    }
    return {};
}

std::uint64_t from_hex(std::string_view digits) {
    return std::strtoull(std::string(digits).c_str(), nullptr, 16);
}

host::Variables variables_of(const host::Host& host, int pid) {
    host::Variables variables;
    const auto settings = host.read(proc_path(pid, "environ")).value_or("");
    for (const auto setting : split(settings, '\0')) {
        const auto equals = setting.find('=');
        if (equals != std::string_view::npos)
            variables.emplace(setting.substr(0, equals), setting.substr(equals + 1));
    }
    return variables;
}

std::vector<int> ProcessTree::refresh() {
    std::map<int, bool> alive;
    std::multimap<int, int> newcomers;  // by parent
    for (const auto& entry : host_.list("/proc").value_or({})) {
        const int pid = static_cast<int>(parse_integer(entry.name).value_or(0));
        if (pid <= 0) continue;
        if (const auto known = is_member_.find(pid); known != is_member_.end()) {
            alive.insert(*known);
        } else if (const auto stat = TaskStat::parse(host_.read(proc_path(pid, "stat")).value_or(""))) {
            alive[pid] = pid == root_;
            newcomers.emplace(stat->parent, pid);
        }
    }
    std::vector<int> members;
    for (const auto& [pid, member] : alive) {
        if (member) members.insert(pid == root_ ? members.begin() : members.end(), pid);
    }
    for (std::size_t i = 0; i < members.size(); ++i) {
        const auto [first, last] = newcomers.equal_range(members[i]);
        for (auto child = first; child != last; ++child) {
            if (!std::exchange(alive[child->second], true)) members.push_back(child->second);
        }
    }
    is_member_ = std::move(alive);
    return members;
}

}  // namespace cuwhy::watch
