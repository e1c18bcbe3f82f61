#pragma once

#include <string>
#include <vector>

#include "model/job.hpp"
#include "util/byte_source.hpp"

namespace cuwhy::read {

// What each process printed last in a plain log, reading every line after its first `skip` bytes. The
// usual reading sees too little of a long log's end to hear each of many ranks.
Result<std::vector<Process>> read_last_words(ByteSource& input, const std::string& source,
                                             std::uint64_t skip);

}  // namespace cuwhy::read
