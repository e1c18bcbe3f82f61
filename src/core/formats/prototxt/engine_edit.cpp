#include "formats/prototxt/engine_edit.hpp"

#include <algorithm>
#include <optional>

#include "util/pattern.hpp"
#include "util/text.hpp"

namespace cuwhy::formats::prototxt {
namespace {

constexpr std::string_view kSetting = "engine: CAFFE";

// Where the blanks that end at `offset` begin.
std::size_t before_blanks(std::string_view text, std::size_t offset) {
    return text.substr(0, offset).find_last_not_of(" \t") + 1;
}

// Nothing if something else comes before `offset` on its line.
std::optional<std::string_view> indent_at(std::string_view text, std::size_t offset) {
    const auto start = before_blanks(text, offset);
    if (start > 0 && text[start - 1] != '\n') return std::nullopt;
    return text.substr(start, offset - start);
}

// Whether a field of the block could begin at `offset`, rather than a part of one.
bool between_fields(std::string_view text, const Field& block, std::size_t offset) {
    const auto next = std::partition_point(block.fields.begin(), block.fields.end(),
                                           [&](const Field& field) { return field.begin < offset; });
    const auto begin = next == block.fields.begin() ? block.value.begin + 1 : std::prev(next)->value.end;
    const auto end = next == block.fields.end() ? block.value.end - 1 : next->begin;
    // A list's brackets and a separator belong to the field before.
    static const Pattern ended(R"(^(?:[\s,;\]]|#[^\n]*\n)*$)");
    static const Pattern only_comments(R"(^(?:\s|#[^\n]*\n)*$)");
    return begin <= offset && ended.found_in(text.substr(begin, offset - begin)) &&
           only_comments.found_in(text.substr(offset, end - offset));
}

std::optional<Splice> uncomment(std::string_view text, const Document& document, const Field& block) {
    static const Pattern commented(R"(^(#+[ \t]*)engine[ \t]*:[ \t]*CAFFE\s*(?:#.*)?$)");
    const auto& comments = document.comments;
    auto comment = std::partition_point(comments.begin(), comments.end(),
                                        [&](Span span) { return span.begin < block.value.begin; });
    for (; comment != comments.end() && comment->begin < block.value.end; ++comment) {
        const auto match = commented.search(text.substr(comment->begin, comment->end - comment->begin));
        if (!match) continue;
        if (!between_fields(text, block, comment->begin)) break;
        const bool touches_value = !is_space(text[comment->begin - 1]);
        return Splice{{comment->begin, comment->begin + (*match)[1].size()}, touches_value ? " " : ""};
    }
    return std::nullopt;
}

// Adds the setting at the end of a block, within a new block called `wrapper` unless that is empty.
Splice append(std::string_view text, const Field& block, std::string_view wrapper) {
    const auto close = block.value.end - 1;
    const std::string setting(kSetting);
    const auto outer = indent_at(text, close);
    if (!outer) {
        const auto words = wrapper.empty() ? setting : std::string(wrapper) + " { " + setting + " }";
        return {{close, close}, (is_space(text[close - 1]) ? "" : " ") + words + " "};
    }
    const auto at = close - outer->size();
    const std::string line_end = text.substr(0, at).ends_with("\r\n") ? "\r\n" : "\n";
    const auto sibling = block.fields.empty() ? std::nullopt : indent_at(text, block.fields.back().begin);
    const std::string indent = sibling ? std::string(*sibling) : std::string(*outer) + "  ";
    if (wrapper.empty()) return {{at, at}, indent + setting + line_end};
    const auto step = indent.size() > outer->size() ? indent.substr(outer->size()) : "  ";
    return {{at, at},
            indent + std::string(wrapper) + " {" + line_end + indent + step + setting + line_end + indent +
                "}" + line_end};
}

Splice splice_for(std::string_view text, const Document& document, const EngineLayer& layer) {
    if (layer.engine != nullptr) return {layer.engine->value, "CAFFE"};
    if (layer.block == nullptr) return append(text, *layer.layer, layer.block_name);
    if (auto splice = uncomment(text, document, *layer.block)) return *splice;
    return append(text, *layer.block, "");
}

bool needs_change(const EngineLayer& layer, Layers which) {
    if (which == Layers::many_groups) return layer.exhausts_cudnn();
    // A fork's own engine is not cuDNN's either.
    const std::string_view engine =
        layer.engine != nullptr ? std::string_view(layer.engine->text) : "DEFAULT";
    return engine == "DEFAULT" || engine == "0" || engine == "CUDNN" || engine == "2";
}

}  // namespace

Result<EngineEdit> set_own_engine(std::string_view text, Layers which) {
    const auto document = parse(text);
    if (!document) return document.error();
    const auto layers = engine_layers(*document, text);
    if (!layers) return layers.error();

    EngineEdit edit;
    std::size_t copied = 0;
    for (const auto& layer : *layers) {
        if (!needs_change(layer, which)) continue;
        const auto splice = splice_for(text, *document, layer);
        edit.text += text.substr(copied, splice.old_bytes.begin - copied);
        edit.text += splice.new_bytes;
        copied = splice.old_bytes.end;
        edit.splices.push_back(splice);
    }
    edit.text += text.substr(copied);
    return edit;
}

}  // namespace cuwhy::formats::prototxt
