// Any bytes, through unpacking and reading. A text of over 512 bytes is read as a long log is.
#include "read/log_reader.hpp"
#include "target.hpp"

void cuwhy::fuzz::test_one(std::string_view bytes) {
    MemorySource input(bytes);
    const auto evidence = read::LogReader("job.log", 512).read(input, {});
    if (!evidence) return;
    for (const auto& symptom : evidence->symptoms)
        require(symptom.place.source == "job.log", "each symptom has its place");
}
