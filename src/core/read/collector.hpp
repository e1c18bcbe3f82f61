#pragma once

#include <map>
#include <set>
#include <string>
#include <tuple>

#include "model/evidence.hpp"
#include "read/episode_slots.hpp"
#include "read/rule_matcher.hpp"
#include "read/speech/posts.hpp"

namespace cuwhy::read {

// The subject of a claim about where the job works. It is dropped if the post names another value.
inline constexpr std::string_view kWorkingSetup = "working setup";

inline constexpr FactPrefix kStatusNumber = "status.";

// Gathers one document's findings in bounded memory, folding repeats.
class Collector {
public:
    void add(Symptom symptom);
    void add(Fact fact);
    void add(Cue cue);
    // Returns whether there was a fact that only a tool would print.
    bool add_printed(std::vector<Extracted> facts, const Place& place, std::string_view text);
    // The exception that was last added for this place was handled.
    void drop_plain_error(const Place& place);
    void note_progress();
    void note_distinct_line() { ++distinct_lines_; }
    void note_boot();
    // The CUDA version that the text has shown so far.
    std::optional<Version> cuda_version() const { return cuda_version_; }

    PostSplitter::Outcome settle(const PostSplitter& posts) const { return posts.settle(symptoms_, facts_); }
    Evidence finish(const std::vector<int>& post_number);

private:
    using Scope = std::tuple<SignatureId, int, int, int, bool>;  // with post, attempt, rank and `handled`

    static Scope scope_of(const Symptom& symptom);
    int episode_at(const Place& place) const { return recoveries_ + place.attempt; }
    void bound_traces(std::size_t index);
    // Keeps the item at the index, unless that would pass the limit.
    template <typename Item>
    void keep(Item item, std::size_t index, std::vector<Item>& items, const char* kind);

    std::vector<Symptom> symptoms_;
    std::vector<Fact> facts_;
    std::vector<Cue> cues_;
    std::map<Scope, std::size_t> symptom_index_;
    std::map<SignatureId, EpisodeSlots> trace_slots_;
    std::set<std::size_t> traces_seen_;
    std::vector<std::size_t> traced_;  // the symptoms that keep their frames
    std::map<std::pair<FactName, int>, std::set<std::tuple<std::string, std::string, Origin, int>>>
        values_seen_;                                                     // by name and post
    std::map<std::tuple<FactName, int, int>, EpisodeSlots> usage_slots_;  // with post and rank
    std::map<std::pair<CueId, int>, EpisodeSlots> cue_slots_;             // with post
    std::set<std::string> clipped_;
    std::uint64_t progress_ = 0;
    std::uint64_t distinct_lines_ = 0;
    int recoveries_ = 0;
    bool has_error_since_progress_ = false;
    std::optional<Version> cuda_version_;
};

}  // namespace cuwhy::read
