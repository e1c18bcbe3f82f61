#include "watch/stacks/hook_reply.hpp"

#include "read/dumps/python_stacks.hpp"
#include "util/pattern.hpp"
#include "util/text.hpp"
#include "watch/witness/process_tree.hpp"
#include "watch/witness/testimony.hpp"

namespace cuwhy::watch {
namespace {

// The reply ends in the address and a copy of /proc/PID/maps.
std::string file_touched_in(std::string_view reply) {
    static const Pattern mapping(R"(^(\w+)-(\w+)(?: \S+){4} +(/.*)$)");
    // The kernel calls all memory without a name deleted.
    static const Pattern shared_memory(R"(^/(?:dev|run/shm)/| \(deleted\)$)");
    const auto address = from_hex(keyed_value(reply, "Touched:"));
    for (const auto line : split(address != 0 ? reply : "", '\n')) {
        const auto match = mapping.search(line);
        if (match && from_hex((*match)[1]) <= address && address < from_hex((*match)[2]))
            return std::string(shared_memory.found_in((*match)[3]) ? "" : (*match)[3]);
    }
    return {};
}

}  // namespace

std::optional<HookReply> HookReply::parse(std::string_view text, int pid) {
    // Windows tells Python of exceptions that native code goes on to handle, too.
    if (const auto last = text.rfind("Windows fatal exception"); last != std::string::npos)
        text.remove_prefix(last);
    HookReply reply;
    read::PythonStackReader reader;
    for (const auto line : split(text, '\n')) {
        const auto equals = line.find('=');
        if (!reader.is_open() && equals != std::string_view::npos)
            reply.variables.emplace(line.substr(0, equals), line.substr(equals + 1));
        reader.read(trim(line), {kWitnessSource});
    }
    auto stacks = reader.take(true);
    if (stacks.empty()) return std::nullopt;
    reply.stack = std::move(stacks.front());
    reply.stack.pid = pid;
    reply.stack.mapped_file = file_touched_in(text);
    return reply;
}

}  // namespace cuwhy::watch
