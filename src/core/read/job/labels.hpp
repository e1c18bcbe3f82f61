#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>

#include "read/prefixes.hpp"

namespace cuwhy::read {

// What a line or a file's name says about the process behind it. Only `rank` is sure to be its rank in
// the whole job.
struct Labels {
    std::optional<int> rank;
    std::optional<int> task;        // of srun or mpirun: a rank, or a node's launcher
    std::optional<int> local_rank;  // within its node
    std::optional<int> named_rank;  // in the message, where it may count within a subgroup
    std::optional<int> gpu;
    int pid = 0;
    std::string host;

    auto operator<=>(const Labels&) const = default;
};

// `line` must have been unwrapped from `text`.
Labels labels_of_line(std::string_view text, const Unwrapped& line);

struct PathLabels {
    Labels labels;
    int attempt = 0;
};

// rank_3.log, out/1/rank.3/stderr, torchrun's attempt_1/3/stderr.log, dmesg-gpu07.txt, node12/train.log.
PathLabels labels_of_path(std::string_view path);

}  // namespace cuwhy::read
