#pragma once

#include <map>
#include <string>
#include <tuple>

#include "model/evidence.hpp"
#include "read/posts.hpp"

namespace cuwhy::read {

// The subject of a claim about where the job works. It is dropped if the post names another value.
inline constexpr std::string_view kWorkingSetup = "working setup";

// Gathers one document's findings in bounded memory, folding repeats.
class Collector {
public:
    void add(Symptom symptom);
    void add(Fact fact);
    void add(Cue cue);
    void note_progress() { ++progress_; }
    // The CUDA version that the text has shown so far.
    std::optional<Version> cuda_version() const { return cuda_version_; }

    Evidence finish(const PostSplitter& posts);

private:
    using Scope = std::tuple<std::string, int, int, int>;  // a name, then post, attempt and rank
    static Scope scope_of(std::string_view name, const Place& place);

    std::vector<Symptom> symptoms_;
    std::vector<Fact> facts_;
    std::vector<Cue> cues_;
    std::map<Scope, std::size_t> symptom_index_;
    std::map<Scope, std::vector<std::size_t>> fact_indexes_;
    std::map<Scope, int> cues_seen_;
    std::map<SignatureId, int> traces_kept_;
    std::uint64_t progress_ = 0;
    std::optional<Version> cuda_version_;
    bool overflowed_ = false;
};

}  // namespace cuwhy::read
