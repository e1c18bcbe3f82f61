#include "app/fix_inputs.hpp"

#include <algorithm>

#include "formats/binary/ar.hpp"
#include "formats/prototxt/caffe.hpp"
#include "inspect/caffe_files.hpp"
#include "inspect/projects/project.hpp"
#include "inspect/python/environment.hpp"
#include "util/path.hpp"
#include "util/text.hpp"

namespace cuwhy::app {
namespace {

bool is_for_check(const host::Host& host, const std::string& path) {
    const auto head = host.head(path, 8);
    return head.starts_with("\177ELF") || formats::is_static_library(head) || lower(path).ends_with(".whl") ||
           path.ends_with(".fatbin") || inspect::is_project_file(path);
}

}  // namespace

Result<FixInputs> sort_inputs(const std::vector<std::string>& paths, const host::Host& host) {
    FixInputs inputs;
    inspect::Survey survey(host);
    for (const auto& path : paths) {
        if (path == "-") {
            inputs.logs.push_back(path);
            continue;
        }
        const auto info = host.stat(path);
        if (!info) return info.error();
        if (inspect::is_environment(host, path)) {
            inputs.binaries.push_back(path);
            continue;
        }
        const bool caffe = info->kind == host::Kind::folder ? !inspect::caffe_files_in(survey, path).empty()
                                                            : inspect::is_caffe_file(host, path);
        (caffe ? inputs.caffe : is_for_check(host, path) ? inputs.binaries : inputs.logs).push_back(path);
    }
    return inputs;
}

void ModelFinder::add_given(const std::string& path) {
    const auto real = survey_.host.real_path(path).value_or("");
    if (!survey_.host.is(path, host::Kind::folder)) return add(path, parent_path(real), true);
    for (const auto& file : inspect::caffe_files_in(survey_, path)) add(file, real, false);
}

void ModelFinder::add_named_in(const Facts& log_facts) {
    for (const Fact* named : log_facts.all("caffe.model")) {
        const auto path = inspect::locate_named_file(survey_.host, named->value, named->place.source);
        if (path && inspect::is_caffe_file(survey_.host, *path)) add(*path, "", false);
    }
}

void ModelFinder::add(const std::string& path, const std::string& allowed_folder, bool named_by_user) {
    const auto& host = survey_.host;
    const auto real = host.real_path(path).value_or(path);
    const bool may_change = named_by_user || is_within(real, host.current_folder()) ||
                            (!allowed_folder.empty() && is_within(real, allowed_folder));
    if (const auto seen = std::find(real_paths_.begin(), real_paths_.end(), real);
        seen != real_paths_.end()) {
        models_[seen - real_paths_.begin()].may_change |= may_change;
        return;
    }
    real_paths_.push_back(real);
    models_.push_back({path, named_by_user, may_change});

    const auto text = host.read(path).value_or("");
    const auto solver = formats::prototxt::parse(text);
    if (!solver) return;  // planning tells the user
    for (const auto& name : formats::prototxt::named_models(*solver)) {
        const auto net = inspect::locate_named_file(host, name, path);
        if (net && inspect::is_caffe_file(host, *net)) {
            add(*net, allowed_folder, false);
        } else if (named_by_user) {
            missing_.push_back(path + ": the model that it names is not found: " + name);
        }
    }
}

}  // namespace cuwhy::app
