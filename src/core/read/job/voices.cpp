#include "read/job/voices.hpp"

#include "read/job/clock.hpp"
#include "util/pattern.hpp"
#include "util/text.hpp"

namespace cuwhy::read {
namespace {

constexpr std::size_t kLongestLastWords = 300;

std::optional<std::int64_t> step_in(std::string_view text) {
    static const Pattern step(R"((?:\b|global_)(?:step|iteration|iter)['"]?[ :=\[]*(\d{1,12})\b)",
                              Pattern::Case::any);
    const auto match = text.empty() ? std::nullopt : step.search(text);
    return match ? parse_integer((*match)[1]) : std::nullopt;
}

}  // namespace

void Voices::hear(const Place& place, const Labels& labels, std::string_view text) {
    line_ = place.line;
    latest_ = nullptr;
    if (is_full() && !voices_.contains(place.rank)) return;
    latest_ = &voices_[place.rank];
    Process& process = latest_->process;
    text = text.substr(0, kLongestLastWords);
    process.place.line = place.line;
    process.place.post = place.post;
    process.last_words = text;
    ++process.lines;
    if (!labels.host.empty()) process.place.host = labels.host;
    if (labels.gpu) process.place.gpu = labels.gpu;
    if (labels.local_rank) process.local_rank = labels.local_rank;
    if (labels.pid != 0) process.pid = labels.pid;
    if (const auto clock = clock_in(text)) {
        process.last_clock = clock;
        if (!process.first_clock) process.first_clock = clock;
    }
    if (contains(text, "tep") || contains(text, "iter") || contains(text, "Iter")) latest_->step_line = text;
}

void Voices::note_progress() {
    if (latest_ != nullptr) latest_->process.last_progress_line = line_;
}

std::vector<Process> Voices::finish(const Place& document) {
    std::vector<Process> processes;
    processes.reserve(voices_.size());
    for (auto& [speaker, voice] : voices_) {
        Process& process = processes.emplace_back(std::move(voice.process));
        process.place.source = document.source;
        process.place.member = document.member;
        process.place.rank = speaker;
        process.step = step_in(voice.step_line);
        process.heard_to_the_end = process.place.line >= last_gap_;
        if (last_gap_ > 0) process.lines = 0;
    }
    return processes;
}

}  // namespace cuwhy::read
