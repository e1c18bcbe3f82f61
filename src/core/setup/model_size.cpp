#include "setup/model_size.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "setup/infer.hpp"
#include "util/byte_size.hpp"
#include "util/pattern.hpp"
#include "util/text.hpp"

namespace cuwhy {
namespace {

// The folders above a model say nothing of it, except in Hugging Face's cache.
std::string own_name(std::string_view path) {
    const auto parts = words(path, "/\\");
    const auto cached =
        std::ranges::find_if(parts, [](std::string_view part) { return part.starts_with("models--"); });
    return parts.empty() ? "" : std::string(cached != parts.end() ? *cached : parts.back());
}

// "8x7B" and "17B-16E" count one expert, and "A3B" only what is active.
std::string_view billions_in(std::string_view name) {
    static const Pattern size(R"((?:^|[-_/:])(\d{1,4}(?:\.\d+)?)b(?:[-_/.:]|$))", Pattern::Case::any);
    static const Pattern experts(R"(\db-\d+e\b)", Pattern::Case::any);
    const auto sizes = size.search_all(name);
    return sizes.empty() || experts.found_in(name) ? "" : sizes.back()[1];
}

std::string_view bits_in(std::string_view name) {
    static const Pattern eight(R"(fp8|int8|8.?bit|w8a|\bq8)", Pattern::Case::any);
    static const Pattern four(R"(awq|gptq|int4|fp4|nf4|4.?bit|w4a|\bq4|gpt-oss)", Pattern::Case::any);
    static const Pattern other(R"(gguf|ggml|exl\d|bpw|\bi?q\d|:)", Pattern::Case::any);
    return eight.found_in(name) ? "8" : four.found_in(name) ? "4" : other.found_in(name) ? "" : "16";
}

Fact estimate(FactName name, std::string_view value, const Fact& basis, std::string reasoning = {}) {
    return derived(std::move(name), value, basis, std::move(reasoning), /*verified=*/false);
}

}  // namespace

std::optional<double> number_in(const Facts& facts, const FactName& name) {
    const auto text = facts.value(name);
    const auto number =
        text.find_first_not_of("0123456789.,") == std::string_view::npos ? parse_bytes(text) : std::nullopt;
    return number > 0 ? number : std::nullopt;
}

double gpus_in_use(const Facts& facts) {
    return number_in(facts, "job.tensor_parallel").value_or(1) *
           number_in(facts, "job.pipeline_parallel").value_or(1);
}

void infer_model_size(Facts& facts) {
    if (facts.has("model.name")) {
        Fact name = *facts.best("model.name");
        name.value = own_name(name.value);
        if (const auto billions = billions_in(name.value);
            !billions.empty() && !facts.has("model.parameters"))
            facts.add(estimate("model.parameters", billions, name));
        if (const auto bits = bits_in(name.value); !bits.empty() && !facts.has("model.bits"))
            facts.add(estimate("model.bits", bits, name));
    }
    const auto billions = number_in(facts, "model.parameters");
    const auto bits = number_in(facts, "model.bits");
    if (!billions || !bits || facts.has("model.size")) return;
    const auto size = fmt::format("{:.3g} GiB", *billions * 1e9 * *bits / 8 / kGiB);
    if (size.find('e') != std::string::npos) return;
    facts.add(
        estimate("model.size", size, *facts.best("model.parameters"),
                 fmt::format("{:g} billion weights of {:g} bits take about {}.", *billions, *bits, size)));
}

}  // namespace cuwhy
