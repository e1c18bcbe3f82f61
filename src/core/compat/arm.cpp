#include "compat/arm.hpp"

#include "compat/kernels.hpp"
#include "compat/traits.hpp"
#include "util/pattern.hpp"
#include "util/text.hpp"

namespace cuwhy::compat {
namespace {

constexpr int kGb10 = 121;

// `column` lists releases, with commas between them.
const Jetpack* release_in(knowledge::Cell Jetpack::* column, const Version& wanted) {
    const Jetpack* last_of_series = nullptr;
    for (const auto& row : knowledge::jetpack_releases_table()) {
        for (const auto word : words((row.*column).text(), ",")) {
            const auto listed = Version::parse(word).value_or(Version{});
            if (listed == wanted && wanted.size() > 1) return &row;
            if (listed.within(wanted.first(2))) last_of_series = &row;
        }
    }
    return last_of_series;
}

}  // namespace

bool is_beside_grace(std::string_view name) {
    return contains(name, "GH200") || contains(name, "GB200") || contains(name, "GB300");
}

bool comes_only_with_arm(std::string_view name, std::optional<ComputeCapability> gpu) {
    return is_beside_grace(name) || (gpu && (is_jetson(*gpu) || gpu->number() == kGb10));
}

const Jetpack* find_jetpack(const Version& jetpack) {
    return release_in(&Jetpack::jetpack, jetpack);
}

const Jetpack* jetpack_with_l4t(const Version& l4t) {
    return release_in(&Jetpack::l4t, l4t);
}

std::vector<ComputeCapability> gpus_of(const Jetpack& jetpack) {
    std::vector<ComputeCapability> gpus;
    for (const auto& code : KernelSet::parse(jetpack.gpus.text()).sass) gpus.push_back(code.capability);
    return gpus;
}

std::string in_place_of(std::string_view library, const Jetpack& jetpack) {
    static const Pattern file_name(R"(^lib([A-Za-z]+?)(?:Lt|_\w+)?\.so\.(\d+(?:\.\d+)?))");
    const auto match = file_name.search(library);
    if (!match) return {};
    const auto stem = (*match)[1];
    const auto wanted = *Version::parse((*match)[2]);
    const auto unless_within = [](const Version& series, const char* label, knowledge::Cell own) {
        return Version::parse(own.text())->within(series) ? "" : label + std::string(own.text());
    };
    if (stem == "cudnn") return unless_within(wanted.first(1), "cuDNN ", jetpack.cudnn);
    if (stem == "nvinfer") return unless_within(wanted.first(1), "TensorRT ", jetpack.tensorrt);
    // The others count their own releases, except that until CUDA 10.0 all bore the toolkit's whole number.
    const bool bears_whole_number = wanted.size() == 2 && wanted >= Version{9} &&
                                    !has_trait("cuda-minors-are-compatible", wanted) &&
                                    stem.starts_with("cu");
    if (bears_whole_number) return unless_within(wanted, "CUDA ", jetpack.cuda);
    return stem == "cudart" || stem == "cublas" ? unless_within(wanted.first(1), "CUDA ", jetpack.cuda) : "";
}

}  // namespace cuwhy::compat
