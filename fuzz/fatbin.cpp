#include "formats/binary/fatbin.hpp"

#include "target.hpp"

void cuwhy::fuzz::test_one(std::string_view bytes) {
    formats::GpuCode code;
    code.add(region_of(bytes));
    require(code.containers == 0 || code.containers <= bytes.size() / 16, "each container has a header");
    for (const auto& [target, tally] : code.targets)
        require(tally <= code.containers, "a target is in no more containers than there are");
    require(code.usual_names().size() <= code.names(false).size() + code.names(true).size(),
            "the usual targets are among all targets");
}
