#include <fmt/core.h>

#include <cerrno>

#include "inspect/machine/machine.hpp"
#include "util/path.hpp"
#include "util/text.hpp"

namespace cuwhy::inspect {
namespace {

using host::Access;

struct CacheState {
    FactValue state;
    std::string path;  // the file or folder that shows it
};

// Root's entries can lie at any depth, since one `sudo` run adds to a cache that is otherwise the user's.
CacheState examine_cache(const host::Host& host, const std::string& top) {
    constexpr std::size_t kMostEntries = 2000;
    CacheState found{"jit_cache.state=sound", top};
    std::vector<std::string> paths{top};
    for (std::size_t next = 0; next < paths.size(); ++next) {
        if (next == kMostEntries)
            return found.state == "jit_cache.state=sound" ? CacheState{"jit_cache.state=partly-read", top}
                                                          : found;
        const auto path = paths[next];
        const auto info = host.stat(path);
        if (!info && host::absent(info.error())) continue;  // a running job may evict entries
        const auto writable = host.access(path, Access::write);
        if (!writable && writable.error().code == EROFS) return {"jit_cache.state=read-only", path};
        if (!info || !writable || !host.access(path, Access::read))
            return {"jit_cache.state=unwritable", path};
        if (info->kind != host::Kind::folder) {
            if (info->size == 0 && base_name(path) != "index") found = {"jit_cache.state=damaged", path};
            continue;
        }
        if (!host.access(path, Access::execute)) return {"jit_cache.state=unwritable", path};
        for (const auto& entry : host.list(path).value_or({})) {
            // CUDA_CACHE_PATH may name a folder that has other uses.
            const bool is_foreign = next == 0 && base_name(top) != "ComputeCache" && entry.name != "index" &&
                                    !(entry.name.size() == 1 && contains("0123456789abcdef", entry.name));
            if (entry.kind != host::Kind::link && !is_foreign) paths.push_back(join_path(path, entry.name));
        }
    }
    const auto space = host.space(top);
    return space && space->total != 0 && space->free == 0 ? CacheState{"jit_cache.state=full", top} : found;
}

// `own_top` is the highest folder that belongs to the cache.
CacheState cache_state(const host::Host& host, const std::string& cache, const std::string& own_top) {
    std::string nearest = cache;
    while (!host.exists(nearest) && !host.is(nearest, host::Kind::link) && nearest != parent_path(nearest))
        nearest = parent_path(nearest);
    const bool own = is_within(nearest, own_top);
    if (!host.is(nearest, host::Kind::folder))
        return {own ? FactValue("jit_cache.state=not-a-folder") : "jit_cache.state=uncreatable", nearest};
    if (nearest == cache) return examine_cache(host, cache);
    if (host.access(nearest, Access::write) && host.access(nearest, Access::execute))
        return {"jit_cache.state=absent", cache};
    return {own ? FactValue("jit_cache.state=unwritable") : "jit_cache.state=uncreatable", nearest};
}

}  // namespace

void survey_jit_cache(Survey& survey) {
    const auto& host = survey.host;
    if (host.variable("CUDA_CACHE_DISABLE") == "1") return survey.state("jit_cache.state=disabled");
    const auto moved = host.variable("CUDA_CACHE_PATH").value_or("");
    const auto home = host.variable(kOnWindows ? "APPDATA" : "HOME").value_or("");
    if (moved.empty() && home.empty()) return;
    const auto usual = home + (kOnWindows ? "/NVIDIA/ComputeCache" : "/.nv");
    const auto top = normal_path(join_path(host.current_folder(), moved.empty() ? usual : moved));
    const auto cache = moved.empty() && !kOnWindows ? top + "/ComputeCache" : top;

    const auto [state, path] = cache_state(host, cache, top);
    survey.note("jit_cache.path", cache);
    survey.state(state, path);
    if (const auto info = host.stat(path); info && !kOnWindows) {
        survey.note("jit_cache.owner", host.user_name(info->uid), path);
        survey.note("jit_cache.mode", fmt::format("{:04o}", info->mode), path);
    }
}

}  // namespace cuwhy::inspect
