#include "inspect/caffe_files.hpp"

#include "formats/prototxt/caffe.hpp"
#include "util/path.hpp"
#include "util/text.hpp"

namespace cuwhy::inspect {
namespace {

namespace prototxt = formats::prototxt;

// Returns the models that the file names.
Result<std::vector<std::string>> note_caffe_model(Survey& survey, const std::string& path) {
    const auto text = survey.host.read(path);
    if (!text) return text.error();
    const auto document = prototxt::parse(*text);
    if (!document) return Error{path + ":" + document.error().message};
    auto layers = prototxt::engine_layers(*document, *text);
    if (!layers) return Error{path + ":" + layers.error().message};
    if (layers->empty() || survey.snapshot.facts.best("caffe.model", path) != nullptr) {
        return prototxt::named_models(*document);
    }

    std::erase_if(*layers, [](const prototxt::EngineLayer& layer) { return !layer.exhausts_cudnn(); });
    std::int64_t handles = 0;
    for (const auto& layer : *layers) handles += layer.groups * prototxt::kHandlesPerGroup;
    Fact count{
        "caffe.grouped_layers", std::to_string(layers->size()), Origin::measured, path, {.source = path}};
    if (!layers->empty()) {
        count.place.line = prototxt::line_of(*text, layers->front().block->find("group")->begin);
        count.text = "group: " + std::to_string(layers->front().groups);
    }
    survey.note("caffe.model", path, path, path);
    survey.snapshot.facts.add(count);
    survey.note("caffe.handles", std::to_string(handles), path, path);
    return prototxt::named_models(*document);
}

}  // namespace

bool is_caffe_file(const host::Host& host, const std::string& path) {
    constexpr std::size_t kHead = std::size_t{64} << 10;
    const auto file = host.open_random(path);
    if (!file) return false;
    return lower(path).ends_with(".prototxt") ||
           prototxt::looks_like_caffe((*file)->read_at(0, kHead).value_or(""));
}

std::vector<std::string> caffe_files_in(Survey& survey, const std::string& folder) {
    constexpr std::size_t kMostEntries = 200'000;
    static constexpr std::string_view kBulk =
        " .jpg .jpeg .png .bmp .xml .npy .json .caffemodel .py .pyc .h .hpp .cpp .so ";
    std::vector<std::string> files;
    std::vector<std::string> folders{folder};
    std::size_t seen = 0;
    // Breadth first, so that a data set does not use up the limit before the models are reached.
    for (std::size_t next = 0; next < folders.size(); ++next) {
        for (const auto& entry : survey.list(folders[next])) {
            if (++seen > kMostEntries) {
                survey.warn(folder + ": only its first " + std::to_string(kMostEntries) +
                            " entries were searched for Caffe models");
                return files;
            }
            if (entry.name.starts_with('.')) continue;
            auto path = folders[next] == "." ? entry.name : join_path(folders[next], entry.name);
            const auto dot = entry.name.rfind('.');
            const bool bulk =
                dot != std::string::npos && contains(kBulk, " " + lower(entry.name.substr(dot)) + " ");
            if (entry.kind == host::Kind::folder) {
                folders.push_back(std::move(path));
            } else if (!bulk && is_caffe_file(survey.host, path)) {
                files.push_back(std::move(path));
            }
        }
    }
    return files;
}

std::optional<std::string> locate_named_file(const host::Host& host, const std::string& named,
                                             const std::string& namer) {
    const auto home = parent_path(host.real_path(namer).value_or(join_path(host.current_folder(), namer)));
    std::vector<std::string> places{named};
    for (auto folder = home; folder != parent_path(folder); folder = parent_path(folder)) {
        places.push_back(join_path(folder, named));
    }
    // The path may be another machine's.
    places.push_back(join_path(home, base_name(named)));
    for (auto& place : places) {
        if (host.is(place, host::Kind::file)) return std::move(place);
    }
    return std::nullopt;
}

Result<bool> survey_caffe(Survey& survey, const std::string& path) {
    if (survey.host.is(path, host::Kind::folder)) {
        for (const auto& file : caffe_files_in(survey, path)) {
            if (const auto noted = note_caffe_model(survey, file); !noted) survey.warn(noted.error().message);
        }
        return false;
    }
    if (!is_caffe_file(survey.host, path)) return false;
    const auto named = note_caffe_model(survey, path);
    if (!named) return named.error();
    constexpr std::size_t kMostNamed = 100;
    if (named->size() > kMostNamed) return Error{path + ": it names more than 100 models"};
    for (const auto& name : *named) {
        const auto model = locate_named_file(survey.host, name, path);
        if (!model) return Error{path + ": the model that it names is not found: " + name};
        if (const auto noted = note_caffe_model(survey, *model); !noted) return noted.error();
    }
    return true;
}

}  // namespace cuwhy::inspect
