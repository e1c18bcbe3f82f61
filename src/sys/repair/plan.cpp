#include "repair/plan.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "host/user_folders.hpp"
#include "repair/unified_diff.hpp"
#include "util/path.hpp"
#include "util/pattern.hpp"
#include "util/text.hpp"

namespace cuwhy::repair {
namespace {

// CUDA_CACHE_PATH may name a folder that has other uses, such as /tmp or a project. A folder's name
// counts only if it cannot be listed: /mnt/nvme, ~/cuda-samples and /scratch/cache all look like a cache's.
bool holds_only_cache(const host::Host& host, const std::string& path) {
    static const Pattern cache_name("cache|cuda|jit|^\\.?nv", Pattern::Case::any);
    static const Pattern cache_entry(R"(^(?:index|[0-9a-f]|ComputeCache|GLCache|\.nfs[0-9a-f]+)$)");
    constexpr unsigned kSticky = 01000;
    const auto real = host.real_path(path).value_or(path);
    const auto home = host::home_folder(host).empty() ? "/" : host::home_folder(host);
    if (is_within(host.real_path(home).value_or(home), real) || is_within(host.current_folder(), real) ||
        (host.stat(path).value_or({}).mode & kSticky) != 0 || base_name(path) == ".cache") {
        return false;
    }
    const auto entries = host.list(path);
    if (!entries) return cache_name.found_in(base_name(path));
    return std::ranges::all_of(*entries,
                               [](const host::Entry& entry) { return cache_entry.found_in(entry.name); });
}

bool may_rename_in(const host::Host& host, const std::string& folder) {
    return host.is(folder, host::Kind::folder) && host.access(folder, host::Access::write) &&
           host.access(folder, host::Access::execute);
}

}  // namespace

Result<std::optional<Repair>> plan_engine(const host::Host& host, const std::string& model,
                                          formats::prototxt::Layers which) {
    const auto real = host.real_path(model);
    if (!real) return real.error();
    auto text = host.read(*real);
    if (!text) return text.error();
    auto edit = formats::prototxt::set_own_engine(*text, which);
    if (!edit) return Error{model + ":" + edit.error().message};
    const auto count = edit->splices.size();
    if (count == 0) return std::optional<Repair>();

    const bool all = which == formats::prototxt::Layers::all;
    RepairStep step{
        .cause = all ? CauseId("caffe-cudnn-version") : "caffe-grouped-convolution",
        .title = fmt::format("set engine: CAFFE on {} {}{}{} in {}", count, all ? "layer" : "convolution",
                             count == 1 ? "" : "s", all ? "" : " with many groups", model),
        .path = *real,
        .diff = unified_diff(model, *text, edit->splices),
        .note =
            "Caffe's own engine loops over the groups and is slower than cuDNN. No rebuild is "
            "needed, and the weights stay valid; `cuwhy about engine` says more."};
    if (all && contains(edit->text, "lrn_param")) {
        step.note +=
            " A fork older than cuDNN 3 has no engine in lrn_param or spp_param; if Caffe rejects it there, "
            "remove those lines.";
    }
    Change change{.path = *real, .before = std::move(*text), .after = std::move(edit->text)};
    return std::optional(Repair{std::move(change), std::move(step)});
}

Result<Repair> plan_cache_move(const host::Host& host, const std::string& cache) {
    // Renaming needs rights to the folder above only, so a root-owned ~/.nv moves as a whole.
    auto path = cache;
    const bool is_default = host.variable("CUDA_CACHE_PATH").value_or("").empty();
    if (is_default && !kOnWindows && !may_rename_in(host, parent_path(path))) path = parent_path(path);
    const auto is_taken = [&](const std::string& name) { return host.exists(name) || host.read_link(name); };

    if (!may_rename_in(host, parent_path(path))) {
        return Error{path + " cannot be moved aside, as " + parent_path(path) + " is not writable"};
    }
    if (!is_taken(path)) return Error{path + " does not exist, so there is nothing to move aside"};
    if (!is_default && !holds_only_cache(host, path)) {
        return Error{"CUDA_CACHE_PATH names " + path +
                     ", which seems to have other uses, so it is not moved"};
    }
    auto aside = path + ".cuwhy-old";
    for (int number = 2; is_taken(aside); ++number) aside = path + ".cuwhy-old-" + std::to_string(number);
    return Repair{{Change::Kind::move, path, aside, {}, {}},
                  {"jit-cache", "move the CUDA JIT cache aside", path,
                   "rename from " + path + "\nrename to " + aside + "\n",
                   "Nothing is deleted. The driver makes a new cache, so the next start can be slow."}};
}

}  // namespace cuwhy::repair
