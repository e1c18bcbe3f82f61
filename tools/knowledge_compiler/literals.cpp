#include "literals.hpp"

#include <fmt/core.h>
#include <hs/hs.h>

#include <cstdlib>

#include "emit.hpp"

namespace cuwhy::compiler {
namespace {

class LiteralSet {
public:
    void add(const std::string& text, unsigned id) {
        texts_.push_back(text.c_str());
        sizes_.push_back(text.size());
        ids_.push_back(id);
    }

    std::string serialise(unsigned flag) const {
        const std::vector<unsigned> flags(ids_.size(), flag);
        // Zeroed, or the database would demand the builder's own vector instructions.
        const hs_platform_info_t any_processor{};
        hs_database_t* database = nullptr;
        hs_compile_error_t* error = nullptr;
        if (hs_compile_lit_multi(texts_.data(), flags.data(), ids_.data(), sizes_.data(), ids_.size(),
                                 HS_MODE_BLOCK, &any_processor, &database, &error) != HS_SUCCESS) {
            throw DataError("literals", error->message);
        }
        char* bytes = nullptr;
        std::size_t size = 0;
        if (hs_serialize_database(database, &bytes, &size) != HS_SUCCESS)
            throw DataError("literals", "out of memory");
        auto literal = string_literal({bytes, size});
        std::free(bytes);
        hs_free_database(database);
        return literal;
    }

private:
    std::vector<const char*> texts_;
    std::vector<std::size_t> sizes_;
    std::vector<unsigned> ids_;
};

struct Literal {
    const std::string& text;
    unsigned rule;
    bool is_rare;
    bool is_progress;
};

std::vector<Literal> literals_of(const Corpus& corpus) {
    std::vector<Literal> literals;
    unsigned rule = 0;
    for (const std::string collection : {"signatures", "extractors", "cue_rules"}) {
        for (const auto& item : corpus.items.at(collection)) {
            const bool is_rare = collection != "cue_rules" && item.value["role"].text != "noise" &&
                                 item.value["in_prose"].text != "true";
            for (const auto& literal : item.value["text"].items)
                literals.push_back({literal.text, rule, is_rare, item.value["name"].text == "progress"});
            ++rule;
        }
    }
    return literals;
}

}  // namespace

std::string emit_literal_list(const Corpus& corpus) {
    std::string rows;
    for (const auto& [text, rule, is_rare, is_progress] : literals_of(corpus))
        rows += fmt::format("{{{}, {}, {}, {}}},\n", string_literal(text), rule, is_rare, is_progress);
    return "#include \"scanner/databases.hpp\"\nnamespace cuwhy::knowledge {\nconstexpr Literal kLiterals[] "
           "= {\n" +
           rows + "};\nstd::span<const Literal> literals() { return kLiterals; }\n}\n";
}

std::string emit_literal_databases(const Corpus& corpus) {
    LiteralSet all;
    LiteralSet rare;
    LiteralSet progress;
    for (const auto& [text, rule, is_rare, is_progress] : literals_of(corpus)) {
        all.add(text, rule);
        if (is_rare) rare.add(text, rule);
        if (is_progress) progress.add(text, rule);
    }
    // Without a two-byte literal Vectorscan filters on every second byte, which with thousands of literals
    // lets so much through that it is a sixth slower. This one never occurs: escapes are gone by then.
    const std::string filter_on_every_byte = "\x1b\x1b";
    rare.add(filter_on_every_byte, 0);
    const auto define = [](const std::string& name, const LiteralSet& set) {
        return "std::string_view " + name + "_literals() { return " + set.serialise(HS_FLAG_CASELESS) +
               "; }\n";
    };
    return define("all", all) + define("rare", rare) + define("progress", progress);
}

}  // namespace cuwhy::compiler
