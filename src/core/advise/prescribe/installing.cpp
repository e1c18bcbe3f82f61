#include "advise/prescribe/installing.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "advise/prescribe/jetson.hpp"
#include "advise/prescribe/project_edit.hpp"
#include "advise/terminal.hpp"
#include "compat/traits.hpp"
#include "util/text.hpp"

// The forms of the commands follow pytorch.org/get-started/previous-versions, tensorflow.org/install/pip
// and JAX's installation guide.
namespace cuwhy::advise {
namespace {

using Words = std::vector<std::string>;

void append(Words& words, const Words& more) {
    words.insert(words.end(), more.begin(), more.end());
}

bool is_compiled_here(const Member& member) {
    return compat::cuda_source(member.package()) == compat::CudaSource::compiled;
}

// What is compiled against PyTorch has to be compiled again for another build of it.
bool is_to_install(const Member& member, const PackageSet& set, const Setup& setup, Into into) {
    if (is_a_companion(member.package())) return false;
    return into == Into::new_environment || member.wish.is_named || member.moves() ||
           (is_compiled_here(member) && setup.facts.version("torch.version") != set.build->version);
}

std::vector<Install> framework_packages(const PackageSet& set, const Setup& setup) {
    if (set.build == nullptr) return {};
    const Build& build = *set.build;
    const auto cuda = build.cuda_name();
    if (build.framework == Framework::jax) return {{"jax", build.version.str(), cuda}};
    if (build.framework == Framework::tensorflow) {
        return {{std::string(build.flavour.substr(0, build.flavour.find('['))), build.version.str(), cuda}};
    }
    std::vector<Install> packages{{"torch", build.version.str(), cuda}};
    const Fact* torch = setup.facts.best("torch.version");
    const bool listed = set.is_complete || setup.facts.has("package.torch") ||
                        (torch != nullptr && torch->origin == Origin::measured);
    for (const std::string name : {"torchvision", "torchaudio"}) {
        const Member* member = set.find(name);
        const bool is_installed = setup.facts.has(FactName::of("package.", name));
        const bool is_usual =
            name == "torchvision" || compat::has_trait("torchaudio-everywhere", build.version);
        const bool wanted = member != nullptr || is_installed ||
                            (is_usual && (!listed || setup.facts.has(FactName::of("pin.", name))));
        const auto version = member != nullptr ? member->version() : companion_of(build, name);
        if (wanted && !version.empty()) packages.push_back({name, std::string(version), cuda});
    }
    return packages;
}

// pip takes any flavour of a release for that release, so only the index can replace one by another.
bool comes_from_pypi(const Build& build, const Setup& setup) {
    const auto has_tag = [&](const char* name) {
        return contains(setup.facts.value(FactName::of("package.", name)), "+");
    };
    const bool is_other_flavour = setup.facts.version("torch.version") == build.version &&
                                  setup.facts.version("torch.cuda") != build.cuda;
    return build.is_default && compat::has_trait("torch-all-on-index", build.version) &&
           setup.measured_platform.system == Platform::System::gnu_linux && !is_other_flavour &&
           !has_tag("torch") && !has_tag("torchvision") && !has_tag("torchaudio");
}

// Without a tag in its version, only the page that it comes from tells one flavour from another.
bool is_untagged(const Build& build) {
    return build.framework == Framework::torch &&
           (compat::has_trait("torch-untagged", build.version) ||
            (build.is_default && compat::has_trait("torch-default-untagged", build.version)));
}

Words torch_words(const PackageSet& set, const Setup& setup, const Words& others) {
    const Build& build = *set.build;
    const std::string tag(build.flavour);
    const auto index = Terminal(setup).torch_index();
    const bool from_pypi = comes_from_pypi(build, setup);
    const bool untagged = is_untagged(build);
    bool all_on_index = compat::has_trait("torch-all-on-index", build.version) && others.empty();
    Words words;
    for (const auto& [package, version, cuda] : framework_packages(set, setup)) {
        bool tagged =
            !untagged && !from_pypi && (package == "torch" || version == companion_of(build, package));
        if (package == "torchaudio") {
            if (untagged) continue;  // it is on PyPI alone, and holds no GPU code
            tagged = tagged && compat::has_trait("torchaudio-tagged", build.version) &&
                     has_torchaudio_flavour(build, version);
        }
        if (package == "torchvision" && !compat::has_trait("torchvision-compiled", build.version)) continue;
        all_on_index = all_on_index && tagged;
        if (package != "torch" && has_untagged_companions(build)) tagged = false;
        words.push_back(package + "==" + version + (tagged ? "+" + tag : ""));
    }
    if (untagged) {
        words.insert(words.begin(), {Terminal(setup).reinstall_flag(), "--no-deps", "--no-index"});
        append(words, {"-f", index + tag + "/torch_stable.html"});
        return words;
    }
    if (has_untagged_companions(build)) {
        append(words, {"--index-url", index + tag});
        return words;
    }
    append(words, others);
    if (from_pypi) return words;
    if (!compat::has_trait("torch-has-index", build.version)) {
        append(words, {"-f", index + "torch_stable.html"});
        return words;
    }
    append(words, {all_on_index ? "--index-url" : "--extra-index-url", index + tag});
    return words;
}

std::optional<Version> first_cudnn_without_gpu(int cudnn_major, const Setup& setup) {
    const auto gpus = setup.capabilities();
    for (const auto& row : knowledge::cudnn_releases_table()) {
        const auto release = *Version::parse(row.version.text());
        if (!gpus.empty() && release.part(0) == cudnn_major &&
            gpus.front() < ComputeCapability::parse(row.min_sm.text()))
            return release.first(2);
    }
    return std::nullopt;
}

// Its cuDNN and NCCL would be overwritten by another CUDA's, and replaced by other releases.
bool has_torch(const Setup& setup) {
    return !all_facts(setup, "package.torch").empty();
}

// With no framework to bring NVIDIA's libraries.
Words libraries_for(const compat::Release& release, const Setup& setup) {
    const auto cuda = Version::parse(release.cuda.text());
    const auto cudnn = Version::parse(release.cudnn.text());
    Words words;
    const bool has_cublas =
        cuda && setup.facts.version("torch.cuda").value_or(Version{}).part(0) == cuda->part(0);
    if (cuda && release.extras.text().empty() && !has_cublas)
        words.push_back(fmt::format("nvidia-cublas-cu{}", cuda->part(0)));
    if (has_torch(setup)) return setup.facts.has("torch.cuda") ? words : Words{};
    if (cuda && cudnn) {
        const auto limit =
            first_cudnn_without_gpu(cudnn->part(0), setup).value_or(Version{cudnn->part(0) + 1});
        words.push_back(fmt::format("nvidia-cudnn-cu{}>={},<{}", cuda->part(0), cudnn->part(0), limit.str()));
    }
    return words;
}

Words member_words(const PackageSet& set, const Setup& setup, Into into) {
    Words words;
    Words beside;
    for (const auto& member : set.members) {
        if (!is_to_install(member, set, setup, into)) continue;
        const auto& release = *member.release;
        if (is_compiled_here(member)) {
            append(beside, {"ninja", "packaging", "psutil", "setuptools", "wheel"});
            continue;
        }
        const bool by_extras = set.build == nullptr && !has_torch(setup) && !release.extras.text().empty();
        const auto extras = by_extras && member.wish.extras.empty()
                                ? fmt::format("[{}]", release.extras.text())
                                : member.wish.extras;
        words.push_back(fmt::format("{}{}=={}", member.package(), extras, member.version()));
        for (const auto word : cuwhy::words(release.beside.text())) beside.emplace_back(word);
        if (set.build == nullptr) append(beside, libraries_for(release, setup));
    }
    append(words, set.unjudged);
    for (const auto& word : beside) {
        if (std::ranges::count(words, word) == 0) words.push_back(word);
    }
    return words;
}

Words pip_words(const PackageSet& set, const Setup& setup, Into into) {
    auto words = member_words(set, setup, into);
    if (set.build == nullptr) return words;
    const Build& build = *set.build;
    const auto version = build.version.str();
    if (build.framework == Framework::torch) {
        const bool needs_numpy_1 = into == Into::new_environment &&
                                   std::ranges::count(words, "numpy<2") == 0 && !is_untagged(build) &&
                                   !compat::has_trait("torch-supports-numpy-2", build.version);
        words = torch_words(set, setup, words);
        if (needs_numpy_1) words.insert(words.begin(), "numpy<2");
        return words;
    }
    const bool floats = compat::has_trait("cuda-floats-in-jax", build.cuda);
    if (build.framework == Framework::jax && !floats) {
        words.insert(words.begin(), {"jax[cuda11_pip]==" + version, "nvidia-cudnn-cu11<9", "-f",
                                     "https://storage.googleapis.com/jax-releases/jax_cuda_releases.html"});
        return words;
    }
    words.insert(words.begin(), build.framework == Framework::jax
                                    ? "jax[cuda" + build.cuda_name() + "]==" + version
                                    : std::string(build.flavour) + "==" + version + ".*");
    if (const auto limit = cudnn_to_stay_below(build, setup))
        words.push_back(fmt::format("nvidia-cudnn-cu{}<{}", build.cuda.part(0), limit->str()));
    return words;
}

std::string torch_conda_command(const PackageSet& set, const Setup& setup, const Terminal& terminal) {
    const Build& build = *set.build;
    std::string command = terminal.conda_install();
    for (const auto& [package, version, cuda] : framework_packages(set, setup)) {
        command += " " + (package == "torch" ? "pytorch" : package) + "==" + version;
    }
    const auto cuda = build.cuda.str();
    if (compat::has_trait("torch-conda-metapackage", build.version))
        return command + " pytorch-cuda=" + cuda + " -c pytorch -c nvidia";
    if (compat::has_trait("torch-conda-cuda-feature", build.version))
        return command + " cuda" + replace_all(cuda, ".", "") + " -c pytorch";
    return command + " cudatoolkit=" + cuda + " -c pytorch" +
           (compat::has_trait("conda-cuda-needs-conda-forge", build.cuda) ? " -c conda-forge" : "");
}

// A conda environment's PyTorch often comes from pip, which a log shows by the version's tag.
bool torch_is_from_conda(const Setup& setup) {
    return setup.platform.conda() && (setup.facts.best("installer")->origin == Origin::measured ||
                                      !contains(setup.facts.value("torch.version"), "+"));
}

bool is_about_a_dockerfile(const Setup& setup) {
    return std::ranges::any_of(setup.facts, [](const Fact& fact) {
        return contains(fact.place.source, "Dockerfile") ||
               (fact.name == "platform" && contains(fact.text, "Dockerfile"));
    });
}

// The installed packages that provide the same module, itself among them; none if it is the only one.
Words rivals_of(std::string_view package, const Setup& setup) {
    static const std::array<Words, 2> families{Words{"onnxruntime", "onnxruntime-gpu"},
                                               Words{"cupy", "cupy-cuda11x", "cupy-cuda12x", "cupy-cuda13x"}};
    for (Words family : families) {
        if (std::ranges::count(family, package) == 0) continue;
        std::erase_if(family,
                      [&](const auto& name) { return !setup.facts.has(FactName::of("package.", name)); });
        if (family != Words{std::string(package)}) return family;
    }
    return {};
}

// An installer leaves what only the old release of a member required, though it is built for the old PyTorch.
// What the new release requires comes back with it. It also leaves a rival, whose files it overwrites.
Words leftovers(const PackageSet& set, const Setup& setup) {
    Words names;
    for (const Fact* package : all_facts(setup, "compiled_for_torch")) {
        const Member* leader = set.find(package->subject);
        if (leader != nullptr && leader->moves() && !compat::cuda_source(package->value) &&
            fit_for_command(package->value))
            names.push_back(package->value);
    }
    for (const auto& member : set.members) {
        if (member.wish.is_named) append(names, rivals_of(member.package(), setup));
    }
    // An installer would take the one that is there, whatever its flavour, for the one that is asked for.
    if (set.build != nullptr && has_untagged_companions(*set.build) && setup.facts.has("torch.version") &&
        setup.facts.version("torch.version") == set.build->version) {
        for (const auto& [package, version, cuda] : framework_packages(set, setup)) {
            if (is_a_companion(package)) names.push_back(package);
        }
    }
    return names;
}

Fix with_ways_to_last(Fix fix, const PackageSet& set, const Setup& setup) {
    const Terminal terminal(setup);
    if (setup.facts.has("project.manager")) {
        add_project_edit(fix, set, setup);
    } else if (setup.platform.installer == Platform::Installer::uv && !setup.measured.has("installer")) {
        fix.note = sentences({fix.note,
                              "In a project, `uv run` puts the locked versions back: name these, and the "
                              "index, in pyproject.toml too."});
    } else if (!setup.culprit.application.empty() && terminal.python() == "python") {
        fix.note = sentences(
            {fix.note,
             fmt::format(
                 "For `python`, put the one that starts {}: it often has its own, in venv or python_embeded.",
                 knowledge::program_of(setup.culprit.application).label)});
    }
    if (const auto jetpack = jetpack_of(setup)) fix.note = sentences({fix.note, assumption_of(*jetpack)});
    if (setup.platform.notebook) {
        fix.note = sentences({fix.note, "Then restart the notebook's kernel."});
    } else if (is_about_a_dockerfile(setup)) {
        fix.note = sentences({fix.note, "To make it last, put it in a RUN line of the Dockerfile."});
    }
    return fix;
}

}  // namespace

bool has_untagged_companions(const Build& build) {
    return build.framework == Framework::torch && build.cpu == compat::Cpu::aarch64 &&
           compat::has_trait("torch-arm-companions-untagged", build.version);
}

bool brings_own_cuda(const Build& build) {
    return build.framework != Framework::tensorflow || contains(build.flavour, "and-cuda");
}

std::optional<Version> cudnn_to_stay_below(const Build& build, const Setup& setup) {
    if (build.framework == Framework::torch || !brings_own_cuda(build)) return std::nullopt;
    return first_cudnn_without_gpu(build.cudnn.part(0), setup);
}

PackageSet set_for(const Build& build, const Setup& setup, const Target& target) {
    if (build.framework != Framework::torch) return {&build};
    auto wishes = wishes_of(setup);
    auto set = set_around(&build, wishes, target);
    wishes.holds.clear();
    if (!set) set = set_around(&build, wishes, target);
    return set.value_or(PackageSet{&build});
}

std::vector<Install> packages_of(const PackageSet& set, const Setup& setup, Into into) {
    auto packages = framework_packages(set, setup);
    for (const auto& member : set.members) {
        if (is_to_install(member, set, setup, into)) {
            packages.push_back({std::string(member.package()), std::string(member.version()),
                                std::string(member.release->cuda.text())});
        }
    }
    return packages;
}

std::string label_of(const PackageSet& set, const std::vector<Install>& moved) {
    std::vector<std::string> names;
    if (set.build != nullptr) names.push_back(set.build->label());
    for (const auto& [package, version, cuda] : moved) {
        const Member* member = set.find(package);
        if (member != nullptr && member->is_wished && !is_a_companion(package))
            names.push_back(package + " " + version);
    }
    const auto last = names.empty() ? "" : names.back();
    if (!names.empty()) names.pop_back();
    return names.empty() ? last : join(names, ", ") + ", and " + last;
}

Fix install_with(const std::string& pip_install, const PackageSet& set, const Setup& setup, Into into) {
    const Terminal terminal(setup);
    Fix fix{.safety = Safety::review,
            .install = packages_of(set, setup, into),
            .pip_arguments = pip_words(set, setup, into)};
    const bool is_uv = pip_install.starts_with("uv ");
    // Or else uv takes every name that PyTorch's index has, such as numpy, from there alone.
    if (is_uv && std::ranges::count(fix.pip_arguments, "--extra-index-url") > 0)
        append(fix.pip_arguments, {"--index-strategy", "unsafe-best-match"});
    fix.command = terminal.command_of(pip_install, fix.pip_arguments);
    // That page has nothing else.
    if (auto rest = member_words(set, setup, into);
        set.build != nullptr && (is_untagged(*set.build) || has_untagged_companions(*set.build)) &&
        !rest.empty()) {
        rest.push_back("torch==" + set.build->version.str());
        fix.command = terminal.then(fix.command, terminal.command_of(pip_install, rest));
    }
    for (const auto& member : set.members) {
        if (!is_compiled_here(member) || !is_to_install(member, set, setup, into)) continue;
        Words words{"--no-build-isolation", fmt::format("{}=={}", member.package(), member.version())};
        if (!member.wish.installed.empty())
            append(words, {"--no-deps", is_uv ? "--reinstall" : "--force-reinstall"});
        // The cache would hand back one that was compiled for another PyTorch.
        words.emplace_back(is_uv ? "--no-cache" : "--no-cache-dir");
        fix.command = terminal.then(fix.command, terminal.command_of(pip_install, words));
        fix.note = fmt::format(
            "{} needs the nvcc of CUDA {}. Unless its makers publish a wheel for this PyTorch, it is then "
            "compiled, which is slow and which cuwhy cannot vouch for.",
            member.package(), set.build->cuda.str());
    }
    return fix;
}

Fix install_in_place(const PackageSet& set, const Setup& setup, Into into) {
    const Terminal terminal(setup);
    Fix fix = install_with(terminal.pip_install(), set, setup, into);
    fix.title = "install " + label_of(set, fix.install);
    if (const auto names = leftovers(set, setup); !names.empty())
        fix.command = terminal.then(terminal.command_of(terminal.pip_uninstall(), names), fix.command);
    if (set.build == nullptr) return with_ways_to_last(fix, set, setup);
    const Build& build = *set.build;
    if (build.framework == Framework::torch && torch_is_from_conda(setup)) {
        if (!compat::has_trait("torch-on-conda", build.version)) {
            fix.note = sentences({fix.note,
                                  "PyTorch publishes no conda packages after 2.5, so pip installs this one "
                                  "into the conda environment."});
        } else if (member_words(set, setup, into).empty()) {
            fix.command = torch_conda_command(set, setup, terminal);
            if (setup.facts.holds("torch.cuda=none"))
                fix.note = "Remove the cpuonly package first, if it is there.";
        }
    } else if (!brings_own_cuda(build)) {
        const auto libraries = fmt::format("cudatoolkit={} cudnn={}", build.cuda.str(), build.cudnn.part(0));
        if (setup.platform.conda()) {
            fix.command =
                terminal.then(terminal.conda_install() + " -c conda-forge " + libraries, fix.command);
        }
        fix.note = fmt::format("It needs CUDA {} and cuDNN {} on the library path.", build.cuda.str(),
                               build.cudnn.str());
    } else if (const auto plugin = setup.facts.version("jax.cuda");
               build.framework == Framework::jax && plugin && plugin->part(0) != build.cuda.part(0)) {
        fix.command = fmt::format("{0} jax-cuda{1}-plugin jax-cuda{1}-pjrt; {2}", terminal.pip_uninstall(),
                                  plugin->part(0), fix.command);
    }
    return with_ways_to_last(fix, set, setup);
}

std::string conda_toolkit(const Version& cuda) {
    if (compat::has_trait("conda-forge-has-toolkit", cuda))
        return "-c conda-forge cuda-toolkit=" + cuda.str();
    if (!compat::has_trait("conda-has-toolkit", cuda)) return {};
    return "-c nvidia/label/cuda-" + cuda.str() + ".0 -c conda-forge cuda-toolkit=" + cuda.str();
}

std::string removals(const Installed& installed, const Build& build) {
    std::vector<std::string> lost;
    for (const auto& row : knowledge::removals_table()) {
        const auto release = *Version::parse(row.release.raw);
        if (row.framework.raw == id_of(build.framework).view() && installed.version &&
            *installed.version < release && release <= build.version)
            lost.push_back(fmt::format("{} ({})", row.what.raw, row.release.raw));
    }
    return lost.empty() ? "" : "The upgrade removes " + join(lost, ", ") + ".";
}

std::string sentences(const std::vector<std::string>& parts) {
    auto kept = parts;
    std::erase(kept, "");
    return join(kept, " ");
}

}  // namespace cuwhy::advise
