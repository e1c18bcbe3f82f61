#include "compat/builds.hpp"

#include "util/pattern.hpp"
#include "util/text.hpp"

namespace cuwhy::compat {
namespace {

template <typename Row>
std::vector<const Row*> releases_within(std::span<const Row> table, const Version& series) {
    std::vector<const Row*> rows;
    for (const auto& row : table) {
        const auto version = Version::parse(row.version.text());
        if (version && version->within(series)) rows.push_back(&row);
    }
    return rows;
}

}  // namespace

std::span<const knowledge::TorchBuildsRow> torch_table(Cpu cpu) {
    return cpu == Cpu::aarch64 ? knowledge::torch_builds_aarch64_table() : knowledge::torch_builds_table();
}

std::vector<const knowledge::TorchBuildsRow*> torch_builds(const Version& torch, Cpu cpu) {
    if (torch.size() < 2) return {};
    return releases_within(torch_table(cpu), torch.first(3));
}

const knowledge::TorchBuildsRow* torch_build(const Version& torch, const Version& cuda, Cpu cpu) {
    for (const auto* row : torch_builds(torch, cpu)) {
        if (Version::parse(row->cuda.text()) == cuda.first(2)) return row;
    }
    return nullptr;
}

const knowledge::TorchBuildsRow* default_torch_build(const Version& torch, Cpu cpu) {
    for (const auto* row : torch_builds(torch, cpu)) {
        if (row->pip_default.text() == "yes") return row;
    }
    return nullptr;
}

const knowledge::TensorflowBuildsRow* tensorflow_build(const Version& tensorflow) {
    if (tensorflow.size() < 2) return nullptr;
    const auto rows = releases_within(knowledge::tensorflow_builds_table(), tensorflow.first(2));
    return rows.empty() ? nullptr : rows.front();
}

std::optional<Version> cuda_of_tag(std::string_view text) {
    static const Pattern tag(R"((?:^|[^a-zA-Z])cu(?:da)?(?:(\d{1,2}\.\d)|(\d{2,3})(?:\D|$)))");
    const auto match = tag.search(text);
    if (!match) return std::nullopt;
    if (!(*match)[1].empty()) return Version::parse((*match)[1]);
    const int digits = static_cast<int>(*parse_integer((*match)[2]));
    // cu12 names only a major; cu92 is 9.2.
    return digits < 60 ? Version{digits} : Version{digits / 10, digits % 10};
}

}  // namespace cuwhy::compat
