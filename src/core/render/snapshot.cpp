#include "render/snapshot.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "render/json_writer.hpp"
#include "render/screen.hpp"
#include "util/text.hpp"

namespace cuwhy::render {
namespace {

constexpr std::pair<const char*, const char*> kFactTopics[] = {
    {"Machine", "os platform host. pci. kernel. device. fabric_manager. rdma. xid sxid"},
    {"GPUs and driver", "gpu. driver. nvml. jit_cache."},
    {"Variables", "env."},
    {"Toolkit", "toolkit. compiler. cudnn.system"},
    {"Python", "python. installer framework torch. tensorflow. jax. cudnn. runtime. nccl. pin."},
    {"Packages", "package. extension.torch"},
    {"Loading", "load.state library. symbol."},
    {"Other", ""},
};

// Null for what the list of files shows better.
const char* topic_of(const Fact& fact) {
    for (const auto& [topic, prefixes] : kFactTopics) {
        const auto all = words(prefixes);
        if (std::any_of(all.begin(), all.end(),
                        [&](auto prefix) { return fact.name.view().starts_with(prefix); }))
            return topic;
    }
    return fact.name.starts_with("extension.") || fact.name == "load.after" ? nullptr : "Other";
}

std::string fact_label(const std::string& name, const std::string& subject) {
    return subject.empty() ? name : name + " [" + subject + "]";
}

void write_facts(Screen& screen, const Facts& facts) {
    for (const auto& [topic, prefixes] : kFactTopics) {
        bool started = false;
        for (const auto& fact : facts) {
            if (topic_of(fact) == nullptr || std::string_view(topic_of(fact)) != topic) continue;
            if (!std::exchange(started, true)) {
                screen.blank_line();
                screen.line(topic, Tone::strong);
            }
            const auto subject =
                fact.place.gpu && fact.subject.empty() ? std::to_string(*fact.place.gpu) : fact.subject;
            screen.line(fmt::format("  {:<25} ", fact_label(fact.name.str(), subject)), Tone::plain,
                        fact.value + (fact.origin == Origin::given ? " (given)" : ""));
        }
    }
}

// Each library stands under the first one that needs it.
void write_needed(Screen& screen, const std::vector<Needed>& all, const std::string& parent,
                  std::size_t depth, std::vector<bool>& shown) {
    for (std::size_t index = 0; index < all.size(); ++index) {
        const auto& needed = all[index];
        if (needed.needed_by != parent || shown[index] || depth > 64) continue;
        shown[index] = true;
        const auto lead =
            std::string(depth * 2, ' ') + needed.name + (needed.version.empty() ? "" : " " + needed.version);
        if (!needed.path.empty()) {
            screen.line(lead, Tone::plain, fmt::format(" => {} ({})", needed.path, needed.found_by));
        } else {
            screen.line(lead, needed.found_by.empty() ? Tone::error : Tone::plain,
                        needed.found_by.empty() ? " => not found"
                        : needed.is_delayed     ? " (on first use)"
                                                : "");
        }
        write_needed(screen, all, needed.name, depth + 1, shown);
    }
}

// The files of one environment share most of their libraries, which one tree shows well enough.
std::vector<Needed> without_repeats(std::vector<Needed> needed, std::set<std::string>& paths_shown) {
    std::set<std::string> repeated;
    for (const auto& one : needed) {
        if (!one.path.empty() && !paths_shown.insert(one.path).second) repeated.insert(one.name);
    }
    std::erase_if(needed, [&](const Needed& one) {
        return repeated.contains(one.name) && repeated.contains(one.needed_by);
    });
    for (auto& one : needed) {
        if (std::none_of(needed.begin(), needed.end(),
                         [&](const Needed& above) { return above.name == one.needed_by; }))
            one.needed_by.clear();
    }
    return needed;
}

void write_file(Screen& screen, const FileSummary& file, std::set<std::string>& paths_shown) {
    screen.blank_line();
    screen.line(file.member.empty() ? file.path : file.path + ":" + file.member, Tone::strong);
    const auto counts = file.symbols_wanted + file.symbols_offered == 0
                            ? ""
                            : fmt::format("wants {}, offers {}", file.symbols_wanted, file.symbols_offered);
    const std::pair<const char*, std::string> rows[] = {
        {"kind", std::string(trim(file.cpu + " " + file.kind))},
        {"version", file.version},
        {"static CUDA runtime", file.runtime},
        {"machine code", join(file.sass, " ")},
        {"PTX", join(file.ptx, " ")},
        {"symbols", counts},
        {"problem", file.problem},
    };
    for (const auto& [label, value] : rows) {
        if (!value.empty()) screen.item(label, value);
    }
    if (!file.needed.empty()) screen.line("  needs:", Tone::plain);
    std::vector<bool> shown(file.needed.size());
    write_needed(screen, without_repeats(file.needed, paths_shown), "", 2, shown);
}

void write_warning_lines(Screen& screen, const std::vector<std::string>& warnings) {
    if (!warnings.empty()) screen.blank_line();
    for (const auto& warning : warnings) screen.paragraph("warning", warning, Tone::warning);
}

void write_difference(Screen& screen, const Difference& difference) {
    const auto shown = [](const std::optional<std::string>& value) {
        return !value ? "(none)" : value->empty() ? "\"\"" : *value;
    };
    const auto label = fact_label(difference.fact, difference.subject);
    const auto both = fmt::format("A {}, B {}", shown(difference.a), shown(difference.b));
    if (static_cast<int>(label.size() + both.size()) + 4 <= screen.width()) return screen.item(label, both);
    screen.line("  " + label + ":", Tone::plain);
    screen.hanging("    A ", shown(difference.a));
    screen.hanging("    B ", shown(difference.b));
}

}  // namespace

std::string text(const Snapshot& snapshot, const Style& style) {
    Screen screen(style);
    if (!snapshot.host.empty()) screen.paragraph("host", snapshot.host);
    write_facts(screen, snapshot.facts);
    std::set<std::string> paths_shown;
    for (const auto& file : snapshot.files) write_file(screen, file, paths_shown);
    write_warning_lines(screen, snapshot.warnings);
    return screen.str();
}

std::string text(const Comparison& comparison, const Style& style, bool all) {
    constexpr std::size_t kMostOthers = 20;
    Screen screen(style);
    if (comparison.differences.empty()) {
        screen.line(fmt::format("No difference between {} and {}.", comparison.name_a, comparison.name_b),
                    Tone::good);
    } else {
        screen.line(fmt::format("A is {}, and B is {}.", comparison.name_a, comparison.name_b), Tone::plain);
    }
    for (const auto& fault : comparison.faults) {
        screen.blank_line();
        screen.paragraph(fmt::format("only {}[{}]", fault.side == 'a' ? 'A' : 'B', fault.cause),
                         fault.summary, Tone::error);
        for (const auto& difference : comparison.differences) {
            if (difference.cause == fault.cause) write_difference(screen, difference);
        }
    }
    std::size_t others = 0;
    for (const auto& difference : comparison.differences) {
        if (!difference.cause.empty()) continue;
        if (others == 0) {
            screen.blank_line();
            screen.line(comparison.faults.empty() ? "Differences, none of which is a known fault:"
                                                  : "Other differences:",
                        Tone::strong);
        }
        if (++others <= kMostOthers || all) write_difference(screen, difference);
    }
    if (others > kMostOthers && !all)
        screen.line(fmt::format("  and {} more; --all lists them", others - kMostOthers), Tone::margin);
    write_warning_lines(screen, comparison.warnings);
    return screen.str();
}

std::string json(const Comparison& comparison) {
    JsonWriter out;
    out.object([&] {
        out.key("schema").number(1);
        out.key("kind").string("diff");
        out.key("a").string(comparison.name_a);
        out.key("b").string(comparison.name_b);
        out.key("faults").objects(comparison.faults, [&](const OneSidedFault& fault) {
            out.key("side").string(std::string(1, fault.side));
            out.key("cause").string(fault.cause);
            out.key("summary").string(fault.summary);
        });
        out.key("differences").objects(comparison.differences, [&](const Difference& difference) {
            out.key("fact").string(difference.fact);
            out.optional("subject", difference.subject);
            difference.a ? out.key("a").string(*difference.a) : out.key("a").null();
            difference.b ? out.key("b").string(*difference.b) : out.key("b").null();
            out.key("matters").boolean(!difference.cause.empty());
            out.optional("cause", difference.cause);
        });
        out.key("warnings").strings(comparison.warnings);
    });
    return out.str();
}

}  // namespace cuwhy::render
