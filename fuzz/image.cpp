// All that `check IMAGE` does, and the reading of a compressed file in place against its reading as a stream.
#include "app/check.hpp"
#include "formats/decompress.hpp"
#include "formats/tar_index.hpp"
#include "host/memory_host.hpp"
#include "target.hpp"

void cuwhy::fuzz::test_one(std::string_view bytes) {
    MemorySource source(bytes);
    const auto stream = formats::decompress(bytes, source);
    const auto in_place = formats::decompress_in_place(std::make_shared<MemoryAccess>(std::string(bytes)), 0);
    if (const auto piece = stream && in_place ? stream->next() : Error{}) {
        const auto same = (*in_place)->read_at(0, piece->size());
        require(!same || *same == *piece, "both ways give the same bytes");
    }
    host::MemoryHost machine;
    machine.add_file("/image.tar", std::string(bytes));
    if (const auto report = app::check({.gpus = {"sm_90"}, .driver = "550"}, {"/image.tar"}, machine))
        require_clean_output(*report);
}
