#include "compat/gpus.hpp"

#include <algorithm>
#include <initializer_list>

#include "knowledge/tables.hpp"
#include "util/byte_size.hpp"
#include "util/text.hpp"

namespace cuwhy::compat {
namespace {

using knowledge::GpusRow;

// A run of letters or of digits, so that "RTX2080Ti" and "rtx 2080 ti" read alike.
struct Token {
    std::string word;
    bool glued = false;  // to the token before it
    bool capital = false;
    std::string_view after;
};
using Tokens = std::vector<Token>;

Tokens tokenise(std::string_view text) {
    Tokens tokens;
    for (std::size_t start = 0; start < text.size();) {
        std::size_t end = start + 1;
        if (is_alnum(text[start])) {
            while (end < text.size() && is_alnum(text[end]) && is_digit(text[end]) == is_digit(text[start]))
                ++end;
            const bool times = start > 0 && is_digit(text[start - 1]) && text[start] == 'x';  // 2xT4
            if (times) end = start + 1;
            tokens.push_back({lower(text.substr(start, end - start)), start > 0 && is_alnum(text[start - 1]),
                              to_lower(text[start]) != text[start], text.substr(end)});
        }
        start = end;
    }
    return tokens;
}

bool one_of(std::string_view word, std::initializer_list<std::string_view> options) {
    return std::find(options.begin(), options.end(), word) != options.end();
}

// The token that a model is known by: its number, or the word of those that have none.
bool is_key(const Token& token) {
    return is_digit(token.word[0]) ||
           one_of(token.word, {"titan", "orin", "xavier", "nano", "thor", "spark"});
}

std::string_view word_before(const Tokens& tokens, std::size_t at) {
    return at > 0 ? std::string_view(tokens[at - 1].word) : std::string_view{};
}

bool near(const Tokens& text, std::size_t at, std::string_view word, std::size_t reach_back = 3) {
    const auto first = text.begin() + static_cast<long>(at - std::min(at, reach_back));
    const auto last = text.begin() + static_cast<long>(std::min(text.size(), at + 7));
    return std::any_of(first, last, [&](const Token& token) { return token.word == word; });
}

// People drop "RTX" from "RTX 3090", but most numbers in a sentence are not cards.
bool reads_as_bare_model(const Tokens& text, std::size_t at) {
    const bool decimal = text[at].after.size() > 1 && text[at].after[0] == '.' && is_digit(text[at].after[1]);
    if (text[at].word.size() < 3 || decimal) return false;
    const std::string_view next = at + 1 < text.size() ? std::string_view(text[at + 1].word) : "";
    if (one_of(next, {"ti", "super"})) return true;
    if (text[at].word.size() < 4 || one_of(next, {"p", "x", "mb", "mib", "images", "samples", "steps"}))
        return false;
    const auto before = word_before(text, at);
    return one_of(next, {"gpu", "gpus", "card", "cards", "laptop"}) ||
           one_of(before, {"a", "my", "the", "our", "on", "gpu", "card", "nvidia", "geforce", "two", "four",
                           "eight", "dual", "single", "one", "new"}) ||
           (before == "x" && at > 1 && text[at - 2].word.size() == 1);
}

bool series_fits(const Tokens& name, std::size_t key, const Tokens& text, std::size_t at, bool is_prose) {
    const auto series = word_before(name, key);
    if (!is_digit(name[key].word[0])) {
        if (name[key].word == "spark") return word_before(text, at) == series;
        if (name[key].word == "nano" && word_before(text, at) == "orin") return false;
        return !one_of(name[key].word, {"nano", "thor"}) || near(text, at, "jetson") || !is_prose;
    }
    if (name[key].glued) {
        if (word_before(text, at) != series) return false;
        // p4d.24xlarge is a cloud's machine, whatever cards it has.
        const bool runs_on = at + 1 < text.size() && text[at + 1].glued && text[at].word.size() == 1;
        if (runs_on || (text[at].word.size() == 1 && contains(text[at].after.substr(0, 10), "large")))
            return false;
        if (!is_prose || near(text, at, "tesla") || near(text, at, "quadro") || near(text, at, "geforce") ||
            (series == "tx" && near(text, at, "jetson")))
            return true;
        const bool starts_word = !text[at - 1].glued || word_before(text, at - 1) == "x";
        // M4 is also Apple's, and t4 or l2 is anyone's variable.
        const bool short_name = text[at].word.size() == 1;
        return text[at].glued && starts_word && !(short_name && (series == "m" || !text[at - 1].capital));
    }
    if (word_before(text, at) == series) return true;
    if (series == "gt" && word_before(text, at) == "geforce") return true;
    if (!one_of(series, {"gtx", "rtx"}) || name[0].word != "geforce") return false;
    return !is_prose || one_of(word_before(text, at), {"gtx", "rtx"}) || reads_as_bare_model(text, at);
}

std::optional<double> likeness(const GpusRow& row, const Tokens& text, std::size_t at, bool is_prose) {
    const Tokens name = tokenise(row.name.raw);
    const auto key = static_cast<std::size_t>(std::find_if(name.begin(), name.end(), is_key) - name.begin());
    if (key == name.size()) return std::nullopt;
    const bool cut_short = text[at].after.starts_with("...");
    const bool same = cut_short ? name[key].word.starts_with(text[at].word) : name[key].word == text[at].word;
    if (!same || !series_fits(name, key, text, at, is_prose)) return std::nullopt;
    double score = 0;
    for (const auto& token : name) {
        const bool is_suffix = &token > &name[key] && token.word.size() == 1;  // M2000M is not M2000
        if (near(text, at, token.word, is_suffix ? 0 : 3)) {
            // "RTX 5090 GPU" names no laptop.
            if (token.word == "gpu") continue;
            score += 1;
        } else {
            score -= one_of(token.word, {"geforce", "tesla", "gtx", "nvidia", "generation"}) ? 0.1 : 0.8;
        }
    }
    // People still say Quadro of cards that are told from the old ones only by their generation.
    if (at + 1 < text.size() && one_of(text[at + 1].word, {"ada", "blackwell"}) &&
        lower(row.architecture.text()) != text[at + 1].word)
        score -= 2;
    return score;
}

GpuModel model_of(const GpusRow& row) {
    GpuModel model{.name = std::string(row.name.raw), .verified = row.compute_capability.verified()};
    // Only old cards were sold with several chips, and the newest of them is the kindest guess.
    const auto capabilities = split(row.compute_capability.text(), ',');
    model.capability = ComputeCapability::parse(capabilities.back());
    model.verified = model.verified && capabilities.size() == 1;
    if (!contains(row.memory_gib.raw, ","))
        model.memory = parse_bytes(std::string(row.memory_gib.text()) + "G");
    return model;
}

// Far cheaper than to tokenise the name, which it spares for most rows.
bool may_hold_key(std::string_view name, const Token& key) {
    if (!is_digit(key.word[0])) return contains_caseless(name, key.word);
    for (auto at = name.find(key.word); at != name.npos; at = name.find(key.word, at + 1)) {
        const auto end = at + key.word.size();
        const bool ends_there = end == name.size() || !is_digit(name[end]) || key.after.starts_with("...");
        if (ends_there && (at == 0 || !is_digit(name[at - 1]))) return true;
    }
    return false;
}

std::optional<GpuModel> model_at(const Tokens& text, std::size_t at, bool is_prose) {
    if (!is_key(text[at])) return std::nullopt;
    std::optional<GpuModel> best;
    double best_score = 0;
    for (const auto& row : knowledge::gpus_table()) {
        if (!may_hold_key(row.name.raw, text[at])) continue;
        const auto score = likeness(row, text, at, is_prose);
        if (!score || (best && *score < best_score)) continue;
        const GpuModel model = model_of(row);
        if (!best || *score > best_score) {
            best = model;
            best_score = *score;
            continue;
        }
        if (model.capability != best->capability) best->capability.reset();
        if (model.memory != best->memory) best->memory.reset();
    }
    // Titans span five generations, and the first had no other name.
    if (best && is_prose && best->name == "GeForce GTX TITAN" && word_before(text, at) != "gtx")
        return std::nullopt;
    return best;
}

}  // namespace

std::optional<GpuModel> find_gpu(std::string_view name) {
    const Tokens tokens = tokenise(name);
    for (std::size_t at = 0; at < tokens.size(); ++at) {
        if (auto model = model_at(tokens, at, false)) return model;
    }
    return std::nullopt;
}

std::vector<GpuModel> find_gpus_in_prose(std::string_view text) {
    const Tokens tokens = tokenise(text);
    std::vector<GpuModel> models;
    for (std::size_t at = 0; at < tokens.size(); ++at) {
        const bool worth_a_search =
            !is_digit(tokens[at].word[0]) || tokens[at].glued || reads_as_bare_model(tokens, at) ||
            one_of(word_before(tokens, at), {"rtx", "gtx", "gt", "geforce", "quadro", "mx", "pro", "nvs"});
        if (!worth_a_search) continue;
        if (auto model = model_at(tokens, at, true)) models.push_back(std::move(*model));
    }
    return models;
}

std::optional<GpuModel> find_gpu_by_pci_id(std::string_view id) {
    for (const auto& row : knowledge::gpus_table()) {
        if (id.size() == 4 && contains(row.pci_device_ids.text(), id)) return model_of(row);
    }
    return std::nullopt;
}

}  // namespace cuwhy::compat
