#pragma once

#include <optional>
#include <string>

#include "read/collector.hpp"
#include "read/gpu_table.hpp"
#include "read/job/job_reader.hpp"
#include "read/line_selector.hpp"
#include "read/prefixes.hpp"
#include "read/rule_matcher.hpp"
#include "read/traceback.hpp"

namespace cuwhy::read {

// Turns the lines of one document into symptoms, facts and cues.
class LineParser final : public LineSink {
public:
    // In a notebook's source cell, only cues count.
    LineParser(Place document, bool is_source);

    void line(std::uint64_t number, std::string_view text) override;
    void gap() override;
    bool wants_more() const override;
    bool wants_progress() const override { return job_.wants_progress(); }
    void skim(std::uint64_t number, std::string_view text) override;
    Evidence finish();

private:
    // An error and the lines that it may have been wrapped onto.
    struct Message {
        Place place;
        std::string text;
        std::vector<Frame> frames;
        std::vector<const knowledge::Signature*> reported;
        bool is_exception = false;
        bool handled = false;
        int lines = 1;
    };

    void read_message_line(const Unwrapped& line, bool is_structure, std::string_view raw);
    // Whether there was a fact that only a tool would print.
    bool add_facts(std::vector<Extracted> facts, Origin origin, const Place& place, std::string_view text);
    std::vector<const knowledge::CueRule*> add_cues(knowledge::Medium medium, std::string_view text);
    void add_symptoms(const std::vector<SignatureHit>& hits, Message& message);
    void read_prose(std::string_view text);
    void add_claims(std::string_view clause, std::string_view line, bool of_working_setup);
    void continue_message(std::string_view text);
    void end_message();
    void note_progress();

    JobReader job_;
    Place place_;
    bool is_source_;
    std::uint64_t lines_since_gap_ = 0;
    std::string mended_;
    RuleMatcher rules_;
    TracebackReader tracebacks_;
    GpuTableReader gpu_table_;
    PostSplitter posts_;
    Collector collector_;
    std::optional<Message> message_;
};

}  // namespace cuwhy::read
