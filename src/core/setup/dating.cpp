#include "setup/dating.hpp"

#include <algorithm>
#include <iterator>
#include <set>

#include "knowledge/tables.hpp"
#include "util/text.hpp"

namespace cuwhy {
namespace {

std::set<Version> releases_with(const Frame& frame) {
    const std::string path = replace_all(frame.file, "\\", "/");
    const std::string line = std::to_string(frame.line);
    std::set<Version> releases;
    for (const auto& row : knowledge::torch_frames_table()) {
        if (row.line.raw != line || row.function.raw != frame.function || !path.ends_with(row.file.raw))
            continue;
        for (const auto cell : {row.versions, row.versions_inferred}) {
            for (const auto word : words(cell.text(), ","))
                releases.insert(Version::parse(word).value_or(Version{}));
        }
    }
    return releases;
}

}  // namespace

std::optional<Fact> date_torch(const std::vector<Frame>& frames, const std::optional<Version>& claimed) {
    std::set<Version> candidates;
    std::vector<std::string> witnesses;
    const Frame* first = nullptr;
    for (const auto& frame : frames) {
        const auto releases = contains(frame.file, "torch") ? releases_with(frame) : std::set<Version>{};
        const auto witness = std::string(base_name(frame.file)) + ":" + std::to_string(frame.line);
        if (releases.empty() || std::count(witnesses.begin(), witnesses.end(), witness) > 0) continue;
        if (first == nullptr) {
            first = &frame;
            candidates = releases;
        }
        std::erase_if(candidates, [&](const Version& release) { return !releases.contains(release); });
        witnesses.push_back(witness);
    }
    if (candidates.empty() || candidates.begin()->first(2) != candidates.rbegin()->first(2))
        return std::nullopt;
    const Version version = candidates.size() == 1 ? *candidates.begin() : candidates.begin()->first(2);
    // A claim that agrees may say more, such as the tag; one frame is too little to contradict it.
    if (claimed && (claimed->first(2) == version.first(2) || witnesses.size() < 2)) return std::nullopt;
    const bool several = witnesses.size() > 1;
    witnesses.resize(std::min<std::size_t>(witnesses.size(), 4));
    return Fact{.name = "torch.version",
                .value = version.str(),
                .origin = Origin::inferred,
                .place = first->place,
                .text = "File \"" + first->file + "\", line " + std::to_string(first->line) + ", in " +
                        first->function,
                .from = {FactName::read("traceback")},
                .reasoning = "The traceback's " + join(witnesses, ", ") + (several ? " match" : " matches") +
                             " PyTorch " + version.str() + ".",
                .assumed = !several};
}

}  // namespace cuwhy
