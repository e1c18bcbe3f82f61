#include "formats/prototxt/caffe.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <set>

#include "util/pattern.hpp"

namespace cuwhy::formats::prototxt {
namespace {

struct LayerType {
    std::string_view name, old_name, old_number, block;
};

// From caffe.proto and layer_factory.cpp. The softmax loss hands its parameters to an inner softmax.
constexpr std::array<LayerType, 10> kLayerTypes{{
    {"Convolution", "CONVOLUTION", "4", "convolution_param"},
    {"Deconvolution", "DECONVOLUTION", "39", "convolution_param"},
    {"Pooling", "POOLING", "17", "pooling_param"},
    {"LRN", "LRN", "15", "lrn_param"},
    {"ReLU", "RELU", "18", "relu_param"},
    {"Sigmoid", "SIGMOID", "19", "sigmoid_param"},
    {"TanH", "TANH", "23", "tanh_param"},
    {"Softmax", "SOFTMAX", "20", "softmax_param"},
    {"SoftmaxWithLoss", "SOFTMAX_LOSS", "21", "softmax_param"},
    {"SPP", "", "", "spp_param"},
}};

const LayerType* type_of(const Field& layer) {
    const Field* type = layer.find("type");
    if (type == nullptr || type->is_block) return nullptr;
    const auto found = std::find_if(kLayerTypes.begin(), kLayerTypes.end(), [&](const LayerType& known) {
        return type->quoted ? type->text == known.name
                            : type->text == known.old_name || type->text == known.old_number;
    });
    return found == kLayerTypes.end() ? nullptr : &*found;
}

// The format allows octal and hexadecimal.
std::int64_t count_in(const Field& field) {
    return std::clamp<std::int64_t>(std::strtoll(field.text.c_str(), nullptr, 0), 0, UINT32_MAX);
}

Result<const Field*> only(const Field& block, std::string_view name, bool is_block, std::string_view text) {
    const Field* found = nullptr;
    for (const auto& field : block.fields) {
        if (field.name != name) continue;
        if (found != nullptr) return error_at(text, field.begin, std::string(name) + " is given twice");
        if (field.is_block != is_block) {
            return error_at(text, field.begin,
                            std::string(name) + (is_block ? " must be a block" : " cannot be a block"));
        }
        found = &field;
    }
    return found;
}

Result<EngineLayer> read_layer(const Field& layer, const LayerType& type, std::string_view text) {
    const auto block = only(layer, type.block, true, text);
    if (!block) return block.error();
    if (const Field* stray = layer.find("engine")) {
        return error_at(text, stray->begin, "engine belongs inside " + std::string(type.block));
    }
    EngineLayer result{&layer, type.block, *block};
    if (*block == nullptr) return result;
    const auto engine = only(**block, "engine", false, text);
    if (!engine) return engine.error();
    result.engine = *engine;
    if (result.engine != nullptr && result.engine->quoted) {
        return error_at(text, result.engine->value.begin, "an engine's name takes no quotes");
    }
    if (const Field* group = result.block->find("group")) result.groups = count_in(*group);
    return result;
}

Result<Done> collect_layers(const Field& net, std::string_view text, std::vector<EngineLayer>& layers) {
    for (const auto& field : net.fields) {
        if (field.name == "net_param" || field.name == "train_net_param" || field.name == "test_net_param") {
            if (auto inner = collect_layers(field, text, layers); !inner) return inner;
        }
        const auto* type = field.name == "layer" || field.name == "layers" ? type_of(field) : nullptr;
        if (type == nullptr) continue;
        const auto layer = read_layer(field, *type, text);
        if (!layer) return layer.error();
        layers.push_back(*layer);
    }
    return Done{};
}

}  // namespace

bool EngineLayer::exhausts_cudnn() const {
    if (block_name != "convolution_param" || groups < kManyGroups) return false;
    const std::string_view chosen = engine != nullptr ? std::string_view(engine->text) : "DEFAULT";
    if (chosen != "DEFAULT" && chosen != "0") return chosen == "CUDNN" || chosen == "2";
    // By default a dilated convolution runs on Caffe's own engine.
    return std::none_of(block->fields.begin(), block->fields.end(),
                        [](const Field& field) { return field.name == "dilation" && count_in(field) > 1; });
}

bool looks_like_caffe(std::string_view head) {
    // A log that echoes a model begins with something else than a field.
    static const Pattern starts_with_field(R"(^(?:\xEF\xBB\xBF)?(?:\s|#[^\n]*\n)*[a-z_]+\s*[:{<])");
    static const Pattern layer_or_net(
        R"((?:^|[\s,;}>\xBF])(?:layers?\s*:?\s*(?:\[\s*)?[{<]|(?:train_|test_)?net\s*:\s*["'][^"'\n]+["']))");
    const auto mark = starts_with_field.found_in(head) ? layer_or_net.search(head) : std::nullopt;
    static const Pattern log_line(R"((?m)^[IWEF]\d{4,8} \d\d:\d\d|^[^#"\n]*Check failed)");
    if (!mark || log_line.found_in(head)) return false;
    // What comes before that mark may be cut short, but must hold nothing foreign.
    const auto before = head.substr(0, static_cast<std::size_t>((*mark)[0].data() - head.data()) + 1);
    const auto lead = parse(before.size() > 1 ? before : std::string_view{});
    return lead || lead.error().code == kNeverClosed;
}

Result<std::vector<EngineLayer>> engine_layers(const Document& document, std::string_view text) {
    std::vector<EngineLayer> layers;
    if (const auto done = collect_layers(document.top, text, layers); !done) return done.error();
    return layers;
}

std::vector<std::string> named_models(const Document& document) {
    std::vector<std::string> paths;
    std::set<std::string_view> seen;
    for (const auto& field : document.top.fields) {
        const bool names_net = field.name == "net" || field.name == "train_net" || field.name == "test_net";
        if (names_net && field.quoted && !field.text.empty() && seen.insert(field.text).second)
            paths.push_back(field.text);
    }
    return paths;
}

}  // namespace cuwhy::formats::prototxt
