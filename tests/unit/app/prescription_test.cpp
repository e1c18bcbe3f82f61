// Whatever the remedies prescribe, the judges must accept.
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <set>

#include "advise/advise.hpp"
#include "compat/builds.hpp"
#include "reason/judges/judges.hpp"
#include "util/text.hpp"

namespace cuwhy {
namespace {

struct Workstation {
    std::vector<std::string> gpus;
    std::string driver;
    std::string python;
    std::string framework;
    std::string release;
    std::string os = "linux";

    Facts hardware() const {
        Facts facts({{"driver.version", driver, Origin::given}, {"os", os}, {"framework", framework}});
        for (const auto& gpu : gpus) facts.add({"gpu.capability", gpu, Origin::given});
        return facts;
    }
    std::string machine() const { return join(gpus, "+") + " " + driver + " " + os; }
};

std::vector<std::string> desktop_gpus() {
    std::set<std::string> gpus;
    for (const auto& chip : knowledge::gpu_chips_table()) {
        const auto gpu = ComputeCapability::parse(chip.compute_capability.text());
        // The GB10, like a Jetson, comes only with an Arm processor.
        if (gpu && !compat::is_jetson(*gpu) && gpu->number() != 121) gpus.insert(gpu->dotted());
    }
    return {gpus.begin(), gpus.end()};
}

std::vector<std::string> first_drivers() {
    std::vector<std::string> drivers;
    for (const auto& row : knowledge::cuda_releases_table())
        drivers.emplace_back(row.min_driver_linux.text());
    return drivers;
}

std::vector<std::string> every_python() {
    std::vector<std::string> pythons{"2.7"};
    for (int minor = 5; minor <= 16; ++minor) pythons.push_back("3." + std::to_string(minor));
    return pythons;
}

// Reads the table's cell afresh, so as not to share a mistake with the prescriber.
bool cell_has_python(std::string_view cell, const Version& python) {
    const auto ranges = words(cell, ",");
    return std::any_of(ranges.begin(), ranges.end(), [&](std::string_view range) {
        if (range.starts_with(">=")) return python >= *Version::parse(range.substr(2));
        const auto ends = split(range, '-');
        return *Version::parse(ends.front()) <= python && python <= *Version::parse(ends.back());
    });
}

class Examiner {
public:
    // What is wrong with the advice for this workstation; empty if nothing is.
    std::string examine(const Workstation& station) {
        Facts facts = station.hardware();
        facts.add({"python.version", station.python});
        facts.add({FactName::read(station.framework + ".version"), station.release});
        const auto fixes = advise::fixes_for(knowledge::cause_of("gpu-too-new"), Setup(facts));
        if (fixes.front().install.empty() && !fixes.front().title.starts_with("no "))
            return "no answer: " + fixes.front().title;
        for (const auto& fix : fixes) {
            const auto fault = fix.install.empty() ? "" : fault_of(fix, station);
            if (!fault.empty())
                return station.machine() + " Python " + station.python + ": " + fix.command + ": " + fault;
        }
        return {};
    }

    std::size_t prescriptions = 0;

private:
    std::string fault_of(const Fix& fix, const Workstation& station) {
        ++prescriptions;
        Facts after = station.hardware();
        auto python = *Version::parse(station.python);
        auto key = station.machine() + station.framework;
        for (const auto& [package, version, cuda] : fix.install) {
            if (package == "python") python = *Version::parse(version);
            if (package == "gcc") after.add({"compiler.gcc", version, Origin::measured});
            if (package == "cuda-toolkit") after.add({"toolkit.version", version, Origin::measured});
            key += package + version + cuda;
        }
        if (!judged_.insert(key + python.str()).second) return {};

        const auto& [package, release, cuda] = fix.install.front();
        after.add({FactName::read(station.framework + ".version"), release, Origin::measured});
        after.add({FactName::read(station.framework + ".cuda"), cuda, Origin::measured});
        const auto version = *Version::parse(release);
        if (package == "torch")
            return fault_in(*compat::torch_build(version, *Version::parse(cuda), compat::Cpu::x86_64), after,
                            python, key);
        after.add({"runtime.version", cuda, Origin::measured});
        if (package != "jax") return fault_in(*compat::tensorflow_build(version), after, python, key);
        for (const auto& row : knowledge::jax_builds_table()) {
            if (!Version::parse(row.version.text())->within(version.first(3))) continue;
            if (row.cuda.text().starts_with(cuda) || row.cuda.text().starts_with(">=" + cuda))
                return fault_in(row, after, python, key);
        }
        return "there is no such build";
    }

    template <typename Row>
    std::string fault_in(const Row& build, Facts facts, const Version& python, const std::string& key) {
        if (!cell_has_python(build.python.text(), python)) return "not built for Python " + python.str();
        if (!judged_.insert(key).second) return {};
        for (const Fact* gpu : facts.all("gpu.capability")) {
            if (compat::kernels_of(build).fit(*ComputeCapability::parse(gpu->value)) != compat::Fit::native)
                return "no code for " + gpu->value;
        }
        facts.add({FactName::read(std::string(facts.value("framework")) + ".archs"),
                   compat::kernels_of(build).str(), Origin::measured});
        for (const auto& finding : reason::judge(Setup(facts))) {
            const bool toolchain =
                finding.name == "compiler-newer-than-toolkit" || finding.name == "toolkit-differs-from-build";
            // No package can mend a driver that does not fit its GPU.
            if (finding.name == "driver-dropped-gpu" || finding.name == "driver-predates-gpu") continue;
            if (!finding.cause.empty() || toolchain) return finding.statement;
        }
        return {};
    }

    std::set<std::string> judged_;
};

void examine_grid(const std::string& framework, const std::string& release) {
    Examiner examiner;
    for (const auto& gpu : desktop_gpus()) {
        for (const auto& driver : first_drivers()) {
            for (const auto& python : every_python()) {
                ASSERT_EQ(examiner.examine({{gpu}, driver, python, framework, release}), "");
            }
        }
    }
    EXPECT_GT(examiner.prescriptions, 1000U);
}

TEST(Prescriptions, TorchPassesTheJudgesOnEveryGpuDriverAndPython) {
    examine_grid("torch", "1.4.0");
}

TEST(Prescriptions, TensorflowPassesTheJudgesOnEveryGpuDriverAndPython) {
    examine_grid("tensorflow", "2.3.0");
}

TEST(Prescriptions, JaxPassesTheJudgesOnEveryGpuDriverAndPython) {
    examine_grid("jax", "0.4.13");
}

TEST(Prescriptions, AnyReleaseOnAnyTwoGpusPassesTheJudges) {
    std::size_t prescriptions = 0;
    std::vector<std::string> releases;
    for (const auto& row : knowledge::torch_builds_table()) releases.emplace_back(row.version.text());
    const auto gpus = desktop_gpus();
    const auto drivers = first_drivers();
    EXPECT_TRUE(rc::check([&] {
        const auto pick = [](const std::vector<std::string>& choices) {
            return *rc::gen::resize(100, rc::gen::elementOf(choices));
        };
        Examiner examiner;
        for (int round = 0; round < 10; ++round) {
            const Workstation station{{pick(gpus), pick(gpus)}, pick(drivers),
                                      pick(every_python()),     "torch",
                                      pick(releases),           pick({"linux", "windows"})};
            RC_ASSERT(examiner.examine(station) == "");
        }
        prescriptions += examiner.prescriptions;
    }));
    EXPECT_GT(prescriptions, 100U);
}

}  // namespace
}  // namespace cuwhy
