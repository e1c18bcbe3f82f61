#pragma once

#include <span>
#include <string_view>

// The rules' literals, as the knowledge compiler writes them.
namespace cuwhy::knowledge {

struct Literal {
    std::string_view text;
    unsigned rule;
    bool is_rare;
    bool is_progress;
};

std::span<const Literal> literals();

// Serialised Vectorscan databases, one for each set of read::Literals.
std::string_view all_literals();
std::string_view rare_literals();
std::string_view progress_literals();

}  // namespace cuwhy::knowledge
