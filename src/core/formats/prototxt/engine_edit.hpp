#pragma once

#include "formats/prototxt/caffe.hpp"

namespace cuwhy::formats::prototxt {

enum class Layers { many_groups, all };

struct Splice {
    Span old_bytes;
    std::string new_bytes;
};

struct EngineEdit {
    std::string text;
    std::vector<Splice> splices;  // one for each changed layer, in order
};

// Sets `engine: CAFFE`, by replacing another engine, uncommenting the line, or adding it in the manner of
// its neighbours. Every other byte stays.
Result<EngineEdit> set_own_engine(std::string_view text, Layers which);

}  // namespace cuwhy::formats::prototxt
