// Checks the files under knowledge/ and turns them into constant C++ arrays.
#include <fstream>
#include <iostream>
#include <iterator>

#include "emit.hpp"
#include "literals.hpp"
#include "names.hpp"
#include "validate.hpp"

namespace {

// An untouched file is not compiled again.
void write_if_changed(const std::string& path, const std::string& code) {
    const std::string source = "// Generated from knowledge/. Do not edit.\n" + code;
    std::ifstream old(path);
    if (std::string(std::istreambuf_iterator<char>(old), {}) == source) return;
    if (!(std::ofstream(path) << source << std::flush))
        throw cuwhy::compiler::DataError(path, "cannot be written");
}

std::string source_file(const std::string& code) {
    std::string includes;
    for (const std::string header :
         {"knowledge/programs", "knowledge/questions", "knowledge/rules", "knowledge/tables",
          "knowledge/threads", "names/cues", "names/programs", "names/signatures"})
        includes += "#include \"" + header + ".hpp\"\n";
    return includes + "namespace cuwhy::knowledge {\n" + code + "}\n";
}

void write_name_lists(const std::string& folder, cuwhy::compiler::Names names) {
    // The code names a signature by its id, and a new one should not recompile all that includes the facts.
    std::erase_if(names["values"], [](const std::string& value) { return value.starts_with("symptom="); });
    for (const auto& [kind, type] : {std::pair("causes", "CauseNames"),
                                     {"cues", "CueNames"},
                                     {"facts", "FactNames"},
                                     {"findings", "FindingNames"},
                                     {"programs", "ProgramNames"},
                                     {"signatures", "SignatureNames"},
                                     {"traits", "TraitNames"},
                                     {"values", "ValueNames"}})
        write_if_changed(folder + kind + ".hpp", cuwhy::compiler::emit_names(type, names[kind]));
}

}  // namespace

int main(int argc, char** argv) try {
    using namespace cuwhy::compiler;
    if (argc != 3) throw DataError("usage", "knowledge_compiler KNOWLEDGE_FOLDER OUTPUT_FOLDER");
    const Corpus corpus = load_corpus(argv[1]);
    std::map<std::string, std::string> outputs;
    for (const auto& collection : collections()) {
        outputs[std::string(collection.output)] +=
            emit_collection(collection, corpus.items.find(collection.function)->second);
    }
    const auto mistakes = find_mistakes(corpus);
    for (const auto& mistake : mistakes) std::cerr << mistake << '\n';
    if (!mistakes.empty()) return 1;
    std::string rows =
        "#pragma once\n#include <span>\n#include \"knowledge/cell.hpp\"\nnamespace cuwhy::knowledge {\n";
    for (const auto& table : corpus.tables) {
        rows += declare_table(table);
        outputs["tables"] += emit_table(table);
    }
    write_if_changed(std::string(argv[2]) + "/names/rows.hpp", rows + "}\n");
    write_if_changed(std::string(argv[2]) + "/literal_list.cpp", emit_literal_list(corpus));
    outputs["literals"] = emit_literal_databases(corpus);
    for (const auto& [name, code] : outputs)
        write_if_changed(std::string(argv[2]) + "/" + name + ".cpp", source_file(code));
    write_name_lists(std::string(argv[2]) + "/names/", declared_names(corpus));
    return 0;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
