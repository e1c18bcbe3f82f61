#include "read/job/job_reader.hpp"

#include <utility>

#include "names/cues.hpp"
#include "util/pattern.hpp"
#include "util/text.hpp"

namespace cuwhy::read {
namespace {

constexpr std::size_t kLongestPrefixHost = 64;
constexpr std::size_t kMostPrefixHosts = 100'000;

// `Mar  4 10:00:01 n3 kernel: NVRM: ...`
std::string_view syslog_host(std::string_view text) {
    const auto at = text.substr(0, 120).find(" kernel: ");
    if (at == std::string_view::npos) return {};
    static const Pattern header(R"(\d\d:\d\d:\d\d\S* ([\w.-]+)$)");
    const auto match = header.search(text.substr(0, at));
    return match ? (*match)[1] : std::string_view{};
}

}  // namespace

JobReader::JobReader(const Place& document) : document_(document), path_(labels_of_path(document.file())) {}

// pdsh, and so DeepSpeed, puts `host: ` before each line. Too much else looks like that, so a name
// counts once it has stood before a line of a rank, the launcher or the kernel.
std::string_view JobReader::take_host(std::string_view& text) {
    const auto colon = text.substr(0, kLongestPrefixHost).find(':');
    if (colon == std::string_view::npos || !text.substr(colon + 1).starts_with(' ')) return {};
    const auto name = text.substr(0, colon);
    if (!prefix_hosts_.contains(name)) {
        static const Pattern prefixed(
            R"(^(?:[a-zA-Z][\w.-]*\d[\w.-]*|\d+(?:\.\d+){3}): \[(?:rank\d|[\d :,-]+\] \[(?:INFO|WARNING|ERROR)\] \[)"
            R"(| *\d+\.\d{6}\]|\w{3} \w{3} [ \d]\d ))");
        if (!text.substr(colon).starts_with(": [") || prefix_hosts_.size() == kMostPrefixHosts ||
            !prefixed.found_in(text)) {
            return {};
        }
        prefix_hosts_.emplace(name);
    }
    text.remove_prefix(colon + 2);
    return name;
}

Unwrapped JobReader::attribute(std::string_view text, Place& place) {
    auto host = take_host(text);
    const Unwrapped line = unwrap(text);
    if (host.empty()) host = syslog_host(text);
    whole_line_ = text;
    labels_ = labels_of_line(text, line);
    if (labels_.host.empty()) labels_.host = host;
    if (!labels_.task) labels_.task = path_.labels.task;
    if (labels_.rank && !labels_.local_rank) labels_.local_rank = path_.labels.local_rank;
    place.rank = speakers_.number_of(labels_);
    place.host = labels_.host;
    place.attempt = attempts_.segment();
    if (!line.message.empty()) voices_.hear(place, labels_, trim(text));
    return line;
}

bool JobReader::read(const std::vector<Extracted>& extracted, const Place& place, std::string_view message) {
    bool booted = false;
    for (const auto& one : extracted) {
        if (!one.name.starts_with(kEventPrefix)) continue;
        if (const Event event(one); event.kind == "machine") {
            booted |= boots_.read(event, place, whole_line_);
            attempts_.keep_apart();
        } else if (event.kind == "outage") {
            if (!boots_.is_in_the_past()) outages_.read(event, place, message);
        } else if (event.text("what") == "traceback" || !boots_.is_in_the_past()) {
            boots_.note_traceback();
            launchers_.read(event, {place, labels_, message, whole_line_});
            note_trouble();
        }
    }
    return booted;
}

void JobReader::note_progress(const Place& place) {
    attempts_.progress(place.line);
    voices_.note_progress();
}

bool JobReader::wants_progress() const {
    constexpr std::uint64_t kProgressOfALoneLog = 16;
    const bool may_be_dying = progress_at_trouble_ && (speakers_.any() || launchers_.saw_an_exit());
    const auto enough = kProgressOfALoneLog + (may_be_dying ? progress_while_dying(voices_.size()) : 0);
    return attempts_.progress_count() < progress_at_trouble_.value_or(0) + enough;
}

void JobReader::settle(Evidence& evidence, const std::vector<int>& post_numbers, bool is_headed) {
    attempts_.finish();
    if (attempts_.is_full() || launchers_.is_full() || speakers_.is_full() || voices_.is_full())
        evidence.warnings.emplace_back(
            "it tells of so many processes or restarts that the later ones were left out");
    const auto settle_place = [&](Place& place) {
        speakers_.settle(place);
        place.is_in_headed_thread = is_headed;
        place.attempt = path_.attempt + attempts_.attempt_at(place.line);
    };
    const auto settle_all = [&](auto& records) {
        for (auto& record : records) settle_place(record.place);
    };
    outages_.keep_lasting(evidence.symptoms);
    settle_all(evidence.symptoms);
    settle_all(evidence.last_errors);
    for (auto& symptom : evidence.symptoms) {
        settle_all(symptom.frames);
        symptom.of_earlier_boot |= boots_.is_before_the_last(symptom.place, symptom.text);
    }
    std::erase_if(evidence.cues, [&](const Cue& cue) {
        return cue.name != "mentions-gpu" && boots_.is_before_the_last(cue.place, cue.text);
    });
    settle_all(evidence.cues);
    std::vector<Fact> facts(evidence.facts.begin(), evidence.facts.end());
    std::erase_if(facts, [&](const Fact& fact) {
        return is_kernels_state(fact.name) && boots_.is_before_the_last(fact.place, fact.text);
    });
    settle_all(facts);
    evidence.facts = Facts(std::move(facts));
    JobRecord dumps = std::exchange(evidence.job, {});
    if (document_.cell > 0) return;

    JobRecord& job = evidence.job = launchers_.finish();
    job.merge(std::move(dumps));
    for (auto& process : voices_.finish(document_)) {
        if (!process.local_rank) process.local_rank = path_.labels.local_rank;
        job.processes.push_back(std::move(process));
    }
    // Line 0 describes the document as a whole.
    if (!path_.labels.host.empty() || path_.labels.local_rank) {
        job.processes.push_back(
            {.place = {.source = document_.source, .member = document_.member, .host = path_.labels.host},
             .local_rank = path_.labels.local_rank});
    }
    const auto settle_records = [&](auto& records) {
        settle_all(records);
        for (auto& record : records) record.place.post = post_numbers[record.place.post];
    };
    settle_records(job.processes);
    settle_records(job.exits);
    settle_records(job.stands);
    settle_records(job.stops);
    settle_records(job.kernel_reports);
    settle_records(job.stacks);
    settle_records(job.ras_findings);
}

}  // namespace cuwhy::read
