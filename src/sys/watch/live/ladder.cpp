#include "watch/live/ladder.hpp"

#include <algorithm>

#include "util/path.hpp"
#include "util/text.hpp"
#include "watch/live/rungs.hpp"
#include "watch/temporary_folder.hpp"

namespace cuwhy::watch {
namespace {

using State = Rung::State;

std::pair<std::string, std::string> split_first_word(std::string_view text) {
    const auto space = std::min(text.find(' '), text.size());
    return {std::string(text.substr(0, space)), std::string(trim(text.substr(space)))};
}

Rung read_answer(const std::string& name, const host::Outcome& outcome, Duration limit) {
    static const std::map<std::string, State> kConclusions{{"passed", State::passed},
                                                           {"skipped", State::skipped},
                                                           {"failed", State::failed},
                                                           {"wrong", State::wrong},
                                                           {"blind", State::blind}};
    Rung rung{.name = name};
    std::string step = "its start";
    std::optional<State> concluded;
    for (const auto line : words(outcome.out, "\n")) {
        const auto mark = line.find(kRungMark);
        if (mark != 0) rung.output.append(line.substr(0, mark)).push_back('\n');
        if (mark == std::string_view::npos) continue;
        const auto [key, text] = split_first_word(line.substr(mark + kRungMark.size()));
        if (key == "step") step = text;
        if (key == "fact") rung.facts.push_back(split_first_word(text));
        if (!kConclusions.contains(key)) continue;
        concluded = kConclusions.at(key);
        rung.detail = text;
    }
    rung.output += outcome.err;
    if (concluded) {
        rung.state = *concluded;
    } else if (outcome.timed_out && step.starts_with("import ")) {
        rung.detail =
            step + " took over " + format_duration(limit) + "; a slow disk needs a longer --live-limit";
    } else if (outcome.timed_out) {
        rung.state = State::hung;
        rung.detail = step + " did not return within " + format_duration(limit);
    } else if (outcome.crashed()) {
        rung.state = State::crashed;
        rung.detail = step + " crashed with " + Ending{outcome.status, outcome.signal}.crash_name();
    } else {
        rung.state = State::failed;
        rung.detail = step + " ended in an error";
    }
    return rung;
}

class Climber {
public:
    Climber(const LadderPlan& plan, const host::Host& host) : plan_(plan), host_(host) {}

    Rung own_rung(const std::string& name) const {
        const auto libraries = name == "cublas"  ? plan_.cublas
                               : name == "cudnn" ? plan_.cudnn
                                                 : std::vector<std::string>{};
        Rung rung{.name = name, .detail = "the environment has no such library"};
        if (rung.tries_a_library() && libraries.empty()) return rung;

        host::Child child{.arguments = plan_.rung_command};
        child.arguments.push_back(name);
        child.arguments.insert(child.arguments.end(), libraries.begin(), libraries.end());
        // cuDNN opens its parts by name, and some builds leave it to the framework to have them found.
        if (!libraries.empty()) {
            const auto* variable = kOnWindows ? "PATH" : "LD_LIBRARY_PATH";
            auto folders = host_.variable(variable).value_or("");
            if (!folders.empty()) folders += kPathListSeparator;
            child.variables[variable] = folders + parent_path(libraries.back());
        }
        rung = run(name, child);
        if (rung.broke() && rung.state != State::hung && (name == "kernel" || rung.tries_a_library()))
            rung.cured_by_fresh_cache = run(name, child).broke() && passes_with_fresh_cache(name, child);
        return rung;
    }

    Rung framework_rung(const std::string& name) const {
        // Or they would take the whole card from whoever is using it.
        return run(name, {.arguments = {plan_.python, "-c", std::string(framework_probe()), name, "gpu"},
                          .variables = {{"TF_FORCE_GPU_ALLOW_GROWTH", "true"},
                                        {"XLA_PYTHON_CLIENT_PREALLOCATE", "false"}}});
    }

private:
    Rung run(const std::string& name, host::Child child) const {
        child.limit = plan_.limit;
        const auto outcome = host_.run(child);
        if (!outcome) return {.name = name, .detail = outcome.error().message};
        return read_answer(name, *outcome, plan_.limit);
    }

    bool passes_with_fresh_cache(const std::string& name, host::Child child) const {
        const TemporaryFolder cache;
        child.variables["CUDA_CACHE_PATH"] = cache.path();
        return !cache.path().empty() && run(name, child).state == State::passed;
    }

    const LadderPlan& plan_;
    const host::Host& host_;
};

}  // namespace

std::vector<Rung> climb(const LadderPlan& plan, const host::Host& host) {
    const Climber climber(plan, host);
    std::vector<Rung> rungs;
    for (const char* name : {"driver", "init", "context", "memory", "kernel", "cublas", "cudnn", "peer"}) {
        rungs.push_back(climber.own_rung(name));
        if (rungs.back().broke() && !rungs.back().tries_a_library()) return rungs;
        if (rungs.back().state == State::hung) return rungs;
    }
    for (const auto& name : plan.frameworks) {
        rungs.push_back(climber.framework_rung(name));
        if (rungs.back().broke()) break;
    }
    return rungs;
}

}  // namespace cuwhy::watch
