#include "inspect/images/image.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "formats/archive.hpp"
#include "formats/decompress.hpp"
#include "formats/peek_source.hpp"
#include "inspect/images/layout.hpp"
#include "inspect/images/tar_host.hpp"
#include "inspect/python/environment.hpp"
#include "util/path.hpp"
#include "util/pattern.hpp"
#include "util/text.hpp"

namespace cuwhy::inspect::images {
namespace {

// For a compressed archive, and again for all compressed layers together.
constexpr std::size_t kDecodingMemory = std::size_t{256} << 20;
constexpr std::size_t kMostEnvironments = 16;

struct Reference {
    std::string path;
    std::string name;
};

// As skopeo spells it: images.tar:app:1.0.
Reference reference_in(const host::Host& host, const std::string& text) {
    if (host.exists(text)) return {text};
    for (auto colon = text.find(':'); colon != std::string::npos; colon = text.find(':', colon + 1)) {
        if (host.exists(text.substr(0, colon))) return {text.substr(0, colon), text.substr(colon + 1)};
    }
    return {text};
}

bool is_a_tar(const host::Host& host, const std::string& path) {
    const auto input = host.is(path, host::Kind::file) ? host.open(path) : Error{};
    if (!input) return false;
    formats::PeekSource outer(*input->bytes);
    const auto decompressed = formats::decompress(outer.peek(formats::kArchiveHeadSize), outer);
    formats::PeekSource inner(decompressed ? *decompressed : outer);
    const auto head = inner.peek(formats::kArchiveHeadSize);
    return formats::is_archive(head) && !head.starts_with("PK");
}

Result<Done> add_layers(TarHost& files, const host::Host& store, const std::vector<std::string>& layers) {
    double total = 1;
    for (const auto& layer : layers) {
        const auto info = store.stat(layer);
        if (!info) return Error{"a layer is missing: " + info.error().message};
        total += static_cast<double>(info->size);
    }
    for (std::size_t index = 0; index < layers.size(); ++index) {
        auto file = store.open_random(layers[index]);
        if (!file) return file.error();
        const auto size = static_cast<double>((*file)->size());
        const auto added =
            size == 0
                ? Error{"its file is empty"}
                : files.add_layer(std::move(*file), static_cast<std::size_t>(size / total * kDecodingMemory));
        if (!added)
            return Error{fmt::format("layer {} of {}: {}", index + 1, layers.size(), added.error().message)};
    }
    return Done{};
}

// `pip install --user` installs below it.
std::string home_of(const host::Host& files, const std::string& user_and_group) {
    const auto user = user_and_group.empty() ? "0" : user_and_group.substr(0, user_and_group.find(':'));
    const auto users = files.read("/etc/passwd").value_or("");
    for (const auto line : split(users, '\n')) {
        const auto fields = split(line, ':');
        if (fields.size() > 5 && (fields[0] == user || fields[2] == user)) return std::string(fields[5]);
    }
    return user == "0" || user == "root" ? "/root" : "/";
}

void configure(TarHost& files, const SavedImage& image) {
    files.processor = image.cpu;
    files.working_folder = image.working_folder;
    files.environment = image.variables;
    files.environment.emplace("PATH", "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin");
    files.environment.emplace("HOME", home_of(files, image.user));
}

// As in `/app/.venv/bin/python`, `. /venv/bin/activate` and `conda run -n NAME`; empty if none is named.
std::string environment_in(const SavedImage& image, const std::vector<std::string>& environments) {
    const auto command = join(image.command, " ");
    const bool uses_conda = contains(command, "conda") || contains(command, "mamba");
    std::string last;  // conda itself lies in an environment
    std::string_view previous;
    for (const auto word : words(command, " \t;&\"'=")) {
        const auto path = normal_path(join_path(image.working_folder, word));
        for (const auto& prefix : environments) {
            const bool named = prefix == path || base_name(prefix) == word;
            if ((contains(word, "bin/") && parent_path(path) == prefix + "/bin") ||
                (uses_conda && named &&
                 std::ranges::count(words("-n --name -p --prefix activate"), previous) > 0))
                last = prefix;
        }
        previous = word;
    }
    return last;
}

bool holds_gpu_software(const Snapshot& snapshot) {
    return std::ranges::any_of(snapshot.facts, [](const Fact& fact) {
        return fact.name.starts_with_any({"framework", "extension.", "load.state"});
    });
}

Result<Snapshot> survey_software(const TarHost& files, const SavedImage& image, const std::string& env) {
    const auto survey = [&](const std::string& prefix) {
        return take_snapshot(files, {.hardware = false, .env = prefix});
    };
    if (!env.empty()) return survey(env);
    auto environments = files.folders_holding("pyvenv.cfg");
    std::ranges::copy(files.folders_holding("conda-meta"), std::back_inserter(environments));
    auto started = survey(environment_in(image, environments));
    if (!started) return started;
    if (environments.size() > kMostEnvironments) {
        started->warnings.emplace_back(
            "the image has more than 16 environments; judge the others with --env");
        return started;
    }

    // An entry point's script, or a shell's profile, may activate any of the others.
    const std::string prefix(started->facts.value("python.prefix"));
    bool judged = holds_gpu_software(*started);
    for (const auto& other : environments) {
        auto snapshot = other == prefix ? Error{} : survey(other);
        if (!snapshot || !holds_gpu_software(*snapshot)) continue;
        if (std::exchange(judged, true)) {
            started->warnings.push_back(other + " in the image has GPU packages too; judge it with --env");
            continue;
        }
        snapshot->warnings.push_back("the image's PATH leads to no GPU packages, so " + other +
                                     " is judged, as if something activated it");
        started = std::move(snapshot);
    }
    return started;
}

Facts facts_of_image(const TarHost& files, const std::string& path) {
    static const Pattern wanted_cuda(R"(^cuda>=(\d+\.\d+)(?: |$))");
    Survey survey(files);
    survey.note("image.path", path);
    survey.note("host.cpu", files.cpu(), path);
    survey.state("platform=docker", path);
    const auto requirement = files.variable("NVIDIA_REQUIRE_CUDA").value_or("");
    const auto disabled = lower(files.variable("NVIDIA_DISABLE_REQUIRE").value_or(""));
    if (const auto cuda = wanted_cuda.search(requirement); cuda && disabled != "1" && disabled != "true") {
        survey.quote("image.cuda", std::string((*cuda)[1]), {}, path,
                     "NVIDIA_REQUIRE_CUDA=" + std::string(trim((*cuda)[0])));
        survey.note("env.NVIDIA_REQUIRE_CUDA", requirement, path);
    }
    for (const std::string folder : {"/usr/local/cuda/compat", "/usr/local/cuda/compat/lib.real"}) {
        if (files.exists(folder + "/libcuda.so.1")) survey.note("image.compat", folder, path);
    }
    return survey.facts();
}

Result<Snapshot> read_image(const host::Host& host, const Reference& reference, const std::string& env) {
    TarHost archive;
    const bool packed = !host.is(reference.path, host::Kind::folder);
    if (packed) {
        auto file = host.open_random(reference.path);
        if (!file) return file.error();
        if (const auto read = archive.add_layer(std::move(*file), kDecodingMemory); !read)
            return read.error();
        if (!holds_saved_images(archive, ""))
            return Error{
                "this tar is not a saved image: it has no manifest.json with layers, and no oci-layout. "
                "Unpack "
                "it and check the folder, with --root if `docker export` made it. For logs, use `cuwhy "
                "explain`."};
    }
    const host::Host& store = packed ? archive : host;
    const auto image = find_saved_image(store, packed ? "" : reference.path, reference.name, host.cpu());
    if (!image) return image.error();

    TarHost files;
    if (const auto added = add_layers(files, store, image->layers); !added) return added.error();
    configure(files, *image);
    auto snapshot = survey_software(files, *image, env);
    if (files.failure()) return *files.failure();
    if (!snapshot) return snapshot;

    const auto warn = [&](const std::string& text) {
        snapshot->warnings.push_back(reference.path + ": " + text);
    };
    if (!holds_gpu_software(*snapshot))
        warn(snapshot->facts.has("python.prefix")
                 ? "its Python has no framework or other GPU package to judge"
                 : "it has no Python, and its other programs are not judged");
    if (image->cpu != host.cpu())
        warn(fmt::format("it is for {} machines and is judged for one; this one is {}", image->cpu,
                         host.cpu()));
    snapshot->facts.add_all(facts_of_image(files, reference.path));
    return snapshot;
}

}  // namespace

bool may_be_an_image(const host::Host& host, const std::string& path) {
    const auto file = reference_in(host, path).path;
    return host.is(file, host::Kind::folder) ? holds_saved_images(host, file) : is_a_tar(host, file);
}

Result<Snapshot> snapshot_of_image(const host::Host& host, const Request& request) {
    if (request.paths.size() != 1)
        return Error{"an image, or any tar, is checked by itself: give no other path"};
    const auto reference = reference_in(host, request.paths[0]);
    auto snapshot = read_image(host, reference, request.env);
    if (!snapshot) return Error{reference.path + ": " + snapshot.error().message};
    snapshot->host = host.host_name();
    if (!request.hardware || request.nvml_command.empty()) return snapshot;

    const auto machine = take_snapshot(host, {.software = false, .nvml_command = request.nvml_command});
    snapshot->facts.add_all(only_for_files(machine.value_or({}).facts).where([](const Fact& fact) {
        return fact.name.starts_with_any({"gpu.", "driver."});
    }));
    return snapshot;
}

}  // namespace cuwhy::inspect::images
