#include "inspect/images/layout.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "inspect/json_fields.hpp"
#include "util/path.hpp"
#include "util/text.hpp"

namespace cuwhy::inspect::images {
namespace {

using Json = nlohmann::json;
using Names = std::vector<std::string>;

constexpr std::size_t kLargestDocument = std::size_t{4} << 20;
constexpr std::size_t kMostDocuments = 1000;
constexpr std::size_t kMostLayers = 500;

std::string blob_of(const Json& descriptor) {
    return "blobs/" + replace_all(text_at(descriptor, "digest"), ":", "/");
}

// One image for one platform.
struct Manifest {
    Names names;
    std::string config;
    Names layers;
};

class Layout {
public:
    Layout(const host::Host& host, std::string folder) : host_(host), folder_(std::move(folder)) {}

    std::string path_of(const std::string& name) const { return folder_ + normal_path("/" + name); }

    Result<Json> document(const std::string& name) {
        if (++documents_ > kMostDocuments) return Error{"it has more than 1,000 manifests"};
        const auto text = host_.read(path_of(name), kLargestDocument);
        if (!text)
            return host::absent(text.error()) ? Error{name + " is missing", text.error().code} : text.error();
        auto json = Json::parse(*text, nullptr, false);
        if (json.is_discarded()) return Error{name + " is not valid JSON"};
        return json;
    }

    // Since version 25, Docker writes both lists, and only the OCI one has every platform.
    Result<std::vector<Manifest>> manifests() {
        const bool oci = host_.exists(path_of("index.json"));
        const auto list = document(oci ? "index.json" : "manifest.json");
        if (!list) return list.error();
        if (oci) {
            if (const auto read = add_index(*list, {}); !read) return read.error();
        } else {
            for (const auto& one : *list)
                found_.push_back(
                    {texts_at(one, "RepoTags"), text_at(one, "Config"), texts_at(one, "Layers")});
        }
        if (found_.empty()) return missing_.value_or(Error{"it lists no image"});
        return found_;
    }

private:
    static Names names_of(const Json& descriptor) {
        for (const auto* key : {"io.containerd.image.name", "org.opencontainers.image.ref.name"}) {
            if (auto name = text_at(member_at(descriptor, "annotations"), key); !name.empty()) return {name};
        }
        return {};
    }

    Result<Done> add_index(const Json& index, const Names& inherited) {
        for (const auto& descriptor : member_at(index, "manifests")) {
            // BuildKit lists its attestations as images for an unknown platform.
            if (text_at(member_at(descriptor, "platform"), "os") == "unknown") continue;
            const auto names = inherited.empty() ? names_of(descriptor) : inherited;
            const auto listed = document(blob_of(descriptor));
            // An index keeps the platforms that were never pulled.
            if (!listed && host::absent(listed.error()) && descriptor.contains("platform")) {
                missing_ = listed.error();
                continue;
            }
            if (!listed) return listed.error();
            if (auto read = add_index(*listed, names); !read) return read;
            const auto kind = text_at(member_at(*listed, "config"), "mediaType");
            if (!kind.ends_with(".image.config.v1+json") && !kind.ends_with(".container.image.v1+json"))
                continue;
            auto& manifest = found_.emplace_back(Manifest{names, blob_of(member_at(*listed, "config"))});
            for (const auto& layer : member_at(*listed, "layers")) manifest.layers.push_back(blob_of(layer));
            if (manifest.layers.size() > kMostLayers) return Error{"it has more than 500 layers"};
        }
        return Done{};
    }

    const host::Host& host_;
    std::string folder_;
    std::size_t documents_ = 0;
    std::vector<Manifest> found_;
    std::optional<Error> missing_;
};

// An image without a tag goes by its id, which is the start of its config's digest.
Names names_or_id(const Manifest& manifest) {
    return manifest.names.empty() ? Names{std::string(base_name(manifest.config).substr(0, 12))}
                                  : manifest.names;
}

// `docker.io/library/app:latest` also goes by `app:latest` and `app`.
bool goes_by(const Manifest& manifest, const std::string& wanted) {
    return std::ranges::any_of(names_or_id(manifest), [&](const std::string& name) {
        return ("/" + name).ends_with("/" + wanted) || ("/" + name).ends_with("/" + wanted + ":latest");
    });
}

std::string listed(const std::vector<Manifest>& manifests) {
    std::set<std::string> names;
    for (const auto& manifest : manifests)
        std::ranges::copy(names_or_id(manifest), std::inserter(names, names.end()));
    return join({names.begin(), names.end()}, ", ");
}

SavedImage image_of(const Json& config) {
    const auto architecture = text_at(config, "architecture");
    const Json& run = member_at(config, "config");
    SavedImage image{.cpu = architecture == "amd64"   ? "x86_64"
                            : architecture == "arm64" ? "aarch64"
                                                      : architecture,
                     .user = text_at(run, "User"),
                     .working_folder = normal_path("/" + text_at(run, "WorkingDir")),
                     .command = texts_at(run, "Entrypoint")};
    std::ranges::copy(texts_at(run, "Cmd"), std::back_inserter(image.command));
    for (const auto& setting : texts_at(run, "Env")) {
        if (const auto equals = setting.find('='); equals != std::string::npos)
            image.variables[setting.substr(0, equals)] = setting.substr(equals + 1);
    }
    return image;
}

}  // namespace

bool holds_saved_images(const host::Host& host, const std::string& folder) {
    if (host.exists(folder + "/oci-layout")) return true;
    const auto list = Layout(host, folder).document("manifest.json");
    return list && list->is_array() && !list->empty() && list->front().contains("Layers");
}

Result<SavedImage> find_saved_image(const host::Host& host, const std::string& folder,
                                    const std::string& name, const std::string& cpu) {
    Layout layout(host, folder);
    const auto all = layout.manifests();
    if (!all) return all.error();
    std::vector<Manifest> wanted;
    std::ranges::copy_if(*all, std::back_inserter(wanted),
                         [&](const Manifest& one) { return name.empty() || goes_by(one, name); });
    if (wanted.empty()) return Error{"it holds no image named " + name + ", only " + listed(*all)};

    // The platforms of one image differ in their processors, and share their name if they have one.
    std::map<std::string, SavedImage> by_cpu;
    std::set<std::string> configs;
    const Names& first_names = wanted[0].names;
    Error unusable;
    for (const auto& manifest : wanted) {
        if (!configs.insert(manifest.config).second) continue;
        const auto config = layout.document(manifest.config);
        if (!config) return config.error();
        auto image = image_of(*config);
        const bool seen = by_cpu.contains(image.cpu);
        if (manifest.names != first_names || (seen && first_names.empty()))
            return Error{"it holds several images; add a colon and one of their names to its path: " +
                         listed(wanted)};
        if (const auto system = text_at(*config, "os"); system != "linux") {
            unusable = {"it is an image for '" + system + "', and cuwhy reads only those for Linux"};
            continue;
        }
        if (manifest.layers.size() > kMostLayers) return Error{"it has more than 500 layers"};
        for (const auto& layer : manifest.layers) image.layers.push_back(layout.path_of(layer));
        by_cpu.emplace(image.cpu, image);
    }
    for (const auto* preferred : {cpu.c_str(), "x86_64", "aarch64"}) {
        if (by_cpu.contains(preferred)) return by_cpu[preferred];
    }
    if (by_cpu.empty()) return unusable;
    return Error{"it is an image for '" + by_cpu.begin()->first +
                 "' processors, and cuwhy reads only those for amd64 and arm64"};
}

}  // namespace cuwhy::inspect::images
