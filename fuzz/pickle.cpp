// Any bytes as a pickle, and what it holds as each kind of dump, through to the report.
#include "formats/pickle.hpp"

#include "app/explain.hpp"
#include "read/dumps/dump_data.hpp"
#include "target.hpp"

void cuwhy::fuzz::test_one(std::string_view bytes) {
    const auto unpickle = [&](std::size_t piece_size) {
        MemorySource source(bytes, piece_size);
        formats::PeekSource input(source);
        return formats::read_pickle(input);
    };
    const auto tree = unpickle(bytes.size() + 1);
    const auto in_pieces = unpickle(3);
    require(tree ? in_pieces && in_pieces->footprint() == tree->footprint() : !in_pieces,
            "the size of the pieces does not matter");
    if (!tree) return;

    using enum formats::DumpKind;
    Evidence evidence;
    for (const auto kind : {flight_recorder, memory_snapshot, py_spy, ras_report})
        evidence.merge(read::read_dump_data(kind, tree->root(), {"trace_0"}));
    // As the dumps of other ranks, so that there is something to compare.
    for (const auto part : {tree->root(), tree->root().at(0), tree->root().at(1)})
        evidence.merge(
            read::read_dump_data(flight_recorder, part, {"trace_" + std::to_string(part.size() % 4)}));
    require_clean_output(app::diagnose(evidence));
}
