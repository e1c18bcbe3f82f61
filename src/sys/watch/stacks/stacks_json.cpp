#include "watch/stacks/stacks_json.hpp"

#include <nlohmann/json.hpp>

#include "watch/witness/testimony.hpp"

namespace cuwhy::watch {

using nlohmann::json;

std::string stacks_to_json(const Evidence& looks) {
    json stacks = json::array();
    for (const CallStack& stack : looks.job.stacks) {
        json frames = json::array();
        for (const Frame& frame : stack.frames)
            frames.push_back({frame.file, frame.line, frame.function, frame.code});
        stacks.push_back({{"rank", stack.place.rank.value_or(-1)},
                          {"pid", stack.pid},
                          {"parent", stack.parent},
                          {"pace", stack.pace},
                          {"gloo", stack.uses_gloo},
                          {"at_exit", stack.is_held_at_exit},
                          {"frames", std::move(frames)}});
    }
    const json all{
        {"stacks", std::move(stacks)}, {"world_size", looks.job.world_size}, {"warnings", looks.warnings}};
    return all.dump(-1, ' ', true, json::error_handler_t::replace) + "\n";
}

Result<Evidence> stacks_from_json(std::string_view text, const std::string& host) try {
    const json all = json::parse(text);
    Evidence looks{.warnings = all.at("warnings")};
    looks.job.world_size = all.at("world_size");
    for (const json& one : all.at("stacks")) {
        CallStack stack{.place = {.source = kWitnessSource, .host = host},
                        .pid = one.at("pid"),
                        .parent = one.at("parent"),
                        .pace = one.at("pace"),
                        .uses_gloo = one.at("gloo"),
                        .is_held_at_exit = one.at("at_exit")};
        if (const int rank = one.at("rank"); rank >= 0) stack.place.rank = rank;
        for (const json& frame : one.at("frames"))
            stack.frames.push_back({frame.at(0), frame.at(1), frame.at(2), frame.at(3)});
        looks.job.stacks.push_back(std::move(stack));
    }
    return looks;
} catch (const json::exception&) {
    return Error{"its answer holds no stacks"};
}

}  // namespace cuwhy::watch
