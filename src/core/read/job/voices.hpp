#pragma once

#include <map>
#include <vector>

#include "model/job.hpp"
#include "read/job/labels.hpp"

namespace cuwhy::read {

// Remembers the last that each speaker of a document printed.
class Voices {
public:
    // The place's rank is the speaker's number.
    void hear(const Place& place, const Labels& labels, std::string_view text);
    // The line just heard shows progress.
    void note_progress();
    // Lines were passed over.
    void gap() { last_gap_ = line_ + 1; }

    std::size_t size() const { return voices_.size(); }
    bool is_full() const { return voices_.size() == kMostVoices; }

    // One process for each speaker, with the speaker's number as its rank.
    std::vector<Process> finish(const Place& document);

private:
    static constexpr std::size_t kMostVoices = 200'000;

    struct Voice {
        Process process;
        std::string step_line;
    };

    std::map<std::optional<int>, Voice> voices_;
    Voice* latest_ = nullptr;
    std::uint64_t line_ = 0;
    std::uint64_t last_gap_ = 0;
};

}  // namespace cuwhy::read
