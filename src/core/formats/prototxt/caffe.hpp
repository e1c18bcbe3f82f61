#pragma once

#include <cstdint>

#include "formats/prototxt/syntax.hpp"

// Caffe's models and solvers, in the current syntax (`layer`) and the old one (`layers`).
namespace cuwhy::formats::prototxt {

// A cuDNN convolution makes handles for each group. A few groups, such as AlexNet's two, are harmless.
inline constexpr std::int64_t kManyGroups = 8;
inline constexpr std::int64_t kHandlesPerGroup = 3;

// A layer whose type has an `engine` setting.
struct EngineLayer {
    const Field* layer = nullptr;
    std::string_view block_name;    // of the block that the setting belongs in
    const Field* block = nullptr;   // null if absent
    const Field* engine = nullptr;  // null if absent
    std::int64_t groups = 1;

    // Whether a build with cuDNN would make handles for each of many groups.
    bool exhausts_cudnn() const;
};

// Whether the text begins like a model or a solver, under any file name. It may still be malformed.
bool looks_like_caffe(std::string_view head);

// Those of a solver's inline nets too. An error names what Caffe would reject in them.
Result<std::vector<EngineLayer>> engine_layers(const Document& document, std::string_view text);
// The model files that a solver names.
std::vector<std::string> named_models(const Document& document);

}  // namespace cuwhy::formats::prototxt
