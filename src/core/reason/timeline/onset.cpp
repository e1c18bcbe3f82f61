#include "reason/timeline/onset.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>

#include "names/signatures.hpp"
#include "reason/priors.hpp"
#include "util/host_list.hpp"

namespace cuwhy::reason {
namespace {

constexpr std::size_t kMostSuspects = 8;

// The ranks of that ending, the likeliest to have been first leading.
std::vector<int> in_order(const Job& job, const Present& present, const Ranks& ranks, Ending ending) {
    std::set<std::string_view> faulty_hosts;
    std::set<int> faulty_ranks;
    for (const auto& reading : present.readings) {
        if (is_hardware_report(reading)) faulty_hosts.insert(short_host(reading.symptom->place.host));
    }
    faulty_hosts.erase("");
    for (const auto& report : job.record.kernel_reports) faulty_ranks.insert(report.place.rank.value_or(-1));
    std::map<std::string_view, std::size_t> alike;
    std::set<std::string> documents;
    const auto place_of = [&](const Rank& rank) -> const Place& {
        return rank.error != nullptr ? rank.error->symptom->place : rank.exit->place;
    };
    for (const auto& [number, rank] : ranks) {
        if (rank.ending != ending) continue;
        ++alike[rank.state];
        documents.insert(path_of(place_of(rank)));
    }
    constexpr double kUnknown = std::numeric_limits<double>::max();
    std::vector<std::tuple<bool, bool, std::size_t, double, double, int>> keys;
    std::optional<Moment> origin;
    for (const auto& [number, rank] : ranks) {
        if (rank.ending != ending) continue;
        const Seat& seat = job.seats.at(number);
        const bool on_faulty_host =
            faulty_hosts.contains(short_host(seat.host)) || faulty_hosts.contains(seat.host_label);
        const Process none;
        const Process& last = seat.last != nullptr ? *seat.last : none;
        if (!origin) origin = last.last_clock;
        const bool shares_a_log = documents.size() == 1;
        // In files of their own, what one rank has alone is likelier to be the cause of what many have.
        keys.emplace_back(!faulty_ranks.contains(number), !on_faulty_host,
                          shares_a_log && ending == Ending::failed ? 0 : alike[rank.state],
                          shares_a_log ? static_cast<double>(place_of(rank).line)
                          : last.step  ? static_cast<double>(*last.step)
                                       : kUnknown,
                          last.last_clock ? seconds_between(*origin, *last.last_clock) : kUnknown, number);
    }
    std::sort(keys.begin(), keys.end());
    std::vector<int> numbers;
    numbers.reserve(keys.size());
    for (const auto& key : keys) numbers.push_back(std::get<5>(key));
    return numbers;
}

Quote quote_at_rank(const Job& job, int rank, Place place, std::string text) {
    place.rank = rank;
    job.locate(place);
    return {std::move(place), std::move(text)};
}

void start_at_errors(const std::vector<int>& order, const Ranks& ranks, Onset& onset) {
    std::set<std::string_view> states;
    for (const int number : order) {
        if (states.size() < kMostSuspects && states.insert(ranks.at(number).state).second)
            onset.suspects.push_back(number);
    }
    const Symptom& first = *ranks.at(order[0]).error->symptom;
    onset.rank = order[0];
    onset.quote = Quote{first.place, first.text};
}

void start_at_stragglers(const Job& job, Stragglers stragglers, Ranks& ranks, Onset& onset) {
    for (const int number : stragglers.ranks) {
        ranks[number].ending = stragglers.ending;
        ranks[number].state = stragglers.state;
    }
    const int first = stragglers.ranks[0];
    const Rank& rank = ranks[first];
    const auto seat = job.seats.find(first);
    const Process* last = seat != job.seats.end() ? seat->second.last : nullptr;
    if (rank.stand != nullptr) {
        onset.quote = quote_at_rank(job, first, rank.stand->place, rank.stand->text);
    } else if (last != nullptr && last->heard_to_the_end) {
        onset.quote = quote_at_rank(job, first, last->place, last->last_words);
        onset.quote->note = "the last that this rank printed";
    } else {
        onset.quote = quote_at_rank(job, first, {}, fmt::format("rank {} printed no time-out", first));
    }
    onset.ending = stragglers.ending;
    onset.rank = first;
    onset.suspects = {first};
    onset.stragglers = std::move(stragglers);
}

SignatureId signature_of(const Holdup& holdup) {
    if (holdup.kind == Holdup::Kind::all_wait) return "ranks-all-wait";
    const bool has_stopped =
        holdup.why == FactValue("job.straggler=stalled") || holdup.why == FactValue("job.straggler=gone");
    return has_stopped || holdup.kind == Holdup::Kind::partial ? SignatureId("rank-has-stopped")
                                                               : "ranks-are-apart";
}

void start_at_holdup(const Job& job, const Holdup& holdup, Ranks& ranks, Onset& onset) {
    // A time-out's own line is there to be shown.
    const auto own = ranks.find(holdup.place.rank.value_or(-1));
    const Reading* error = own != ranks.end() ? own->second.error : nullptr;
    for (const int number : holdup.waiting_ranks) {
        if (Rank& rank = ranks[number]; rank.ending > Ending::waited)
            std::tie(rank.ending, rank.state) = std::pair(Ending::waited, state_of({Ending::waited}));
    }
    if (!holdup.odd_ranks.empty()) {
        const bool is_elsewhere = holdup.why == FactValue("job.straggler=elsewhere");
        start_at_stragglers(
            job, {holdup.odd_ranks, is_elsewhere ? Ending::elsewhere : Ending::missing, holdup.odd_state},
            ranks, onset);
    }
    onset.is_held_up = true;
    onset.quote = error != nullptr ? Quote{error->symptom->place, error->symptom->text}
                                   : Quote{holdup.place, holdup.finding};
    if (error == nullptr) onset.quote->place.line = 0;
    job.locate(onset.quote->place);
    if (error == nullptr) onset.hang = signature_of(holdup);
}

// Older releases of PyTorch label no traceback, and DeepSpeed names no rank that it saw die.
std::optional<int> only_rank_left(const Job& job, const Ranks& ranks) {
    std::vector<int> exited;
    for (const auto& [number, rank] : ranks) {
        if (rank.ending == Ending::exited) exited.push_back(number);
    }
    if (!exited.empty()) return exited.size() == 1 ? std::optional(exited[0]) : std::nullopt;
    const auto stragglers = find_stragglers(job, ranks);
    const bool is_one = stragglers && stragglers->ending == Ending::missing && stragglers->ranks.size() == 1;
    return is_one ? std::optional(stragglers->ranks[0]) : std::nullopt;
}

void start_at_unlabelled(const Job& job, Quote quote, std::string state, Ranks& ranks, Onset& onset) {
    onset.rank = only_rank_left(job, ranks);
    onset.quote = onset.rank ? quote_at_rank(job, *onset.rank, quote.place, quote.text) : std::move(quote);
    if (!onset.rank) return;
    ranks[*onset.rank].ending = onset.ending;
    ranks[*onset.rank].state = std::move(state);
}

std::optional<double> seconds_silent(const Job& job, const Present& present) {
    constexpr double kTimeZoneStep = 1800;
    constexpr double kTimeZoneMargin = 120;
    if (job.record.seconds_silent) return static_cast<double>(*job.record.seconds_silent);
    const Stop* stop = present.stop;
    if (stop == nullptr || !stop->clock) return std::nullopt;
    std::optional<Moment> last;
    for (const Process* process : present.processes) {
        const bool is_the_stop =
            process->place.same_document(stop->place) && process->place.line >= stop->place.line;
        if (process->place.rank && !is_the_stop && process->last_clock)
            last = std::max(last.value_or(*process->last_clock), *process->last_clock);
    }
    // The job's logger and the scheduler may be in different time zones.
    if (!last ||
        std::abs(std::remainder(seconds_between(*last, *stop->clock), kTimeZoneStep)) < kTimeZoneMargin)
        return std::nullopt;
    return seconds_between(*last, *stop->clock);
}

void look_for_a_hang(const Job& job, const Present& present, Ranks& ranks, Onset& onset) {
    const double silence = seconds_silent(job, present).value_or(0);
    if (silence < kSecondsOfAHang) return;
    auto silent = find_first_silent(present);
    const auto minutes = fmt::format("{:.0f} minutes", silence / 60);
    if (!silent) {
        if (job.record.seconds_silent)
            onset.notes.push_back("the job has printed nothing for " + minutes +
                                  ", and no rank fell silent before the rest");
        return;
    }
    silent->reasoning += "; then the job printed nothing for " + minutes;
    onset.hang = "launcher-rank-fell-silent";
    start_at_stragglers(job, std::move(*silent), ranks, onset);
}

}  // namespace

bool is_hardware_report(const Reading& reading) {
    return reading.effect == Effect::kernel && reading.signature->role == knowledge::Role::failure &&
           leading_cause(*reading.signature) == "hardware-fault";
}

Onset find_onset(const Job& job, const Present& present, const Holdup& holdup, Ranks& ranks) {
    Onset onset{Ending::failed};
    if (const auto failed = in_order(job, present, ranks, Ending::failed); !failed.empty()) {
        start_at_errors(failed, ranks, onset);
        return onset;
    }
    const auto killed = in_order(job, present, ranks, Ending::killed);
    const auto is_own = [](const Reading& reading) { return reading.effect == Effect::own; };
    auto unlabelled =
        std::find_if(present.readings.begin(), present.readings.end(),
                     [&](const Reading& reading) { return is_own(reading) && reading.signature != nullptr; });
    if (unlabelled == present.readings.end())
        unlabelled = std::find_if(present.readings.begin(), present.readings.end(), is_own);
    if (unlabelled != present.readings.end()) {
        const Reading& error = *unlabelled;
        start_at_unlabelled(job, {error.symptom->place, error.symptom->text},
                            state_of({Ending::failed, &error}), ranks, onset);
        return onset;
    }

    onset.ending = Ending::killed;
    if (!killed.empty()) {
        onset.rank = killed[0];
        onset.exit = ranks[killed[0]].exit;
        onset.quote = quote_at_rank(job, killed[0], onset.exit->place, onset.exit->text);
        return onset;
    }
    for (const Exit* exit : present.exits) {
        if (exit->place.rank || !is_sudden(*exit)) continue;
        onset.exit = exit;
        start_at_unlabelled(job, {exit->place, exit->text}, state_of({Ending::killed, nullptr, exit}), ranks,
                            onset);
        return onset;
    }

    onset.ending = Ending::unknown;
    const bool has_fallout = std::ranges::any_of(present.readings, is_fallout);
    const auto exited = in_order(job, present, ranks, Ending::exited);
    const auto cut_off = in_order(job, present, ranks, Ending::cut_off);
    const bool all_fallout_is_labelled =
        std::none_of(present.readings.begin(), present.readings.end(),
                     [](const Reading& one) { return is_fallout(one) && !one.symptom->place.rank; });
    const bool is_held_up = holdup.kind >= Holdup::Kind::partial && holdup.is_settled;
    // The time-outs may name a rank where the dumps only guess.
    const auto stragglers = find_stragglers(job, ranks);
    const bool dumps_know_better =
        holdup.why && (holdup.why != FactValue("job.straggler=behind") || !stragglers);
    if (is_held_up && dumps_know_better) {
        start_at_holdup(job, holdup, ranks, onset);
        return onset;
    }
    if (!exited.empty() && all_fallout_is_labelled && (exited.size() == 1 || !has_fallout)) {
        onset.ending = Ending::exited;
        onset.rank = exited[0];
        onset.quote =
            quote_at_rank(job, exited[0], ranks[exited[0]].exit->place, ranks[exited[0]].exit->text);
    } else if (stragglers) {
        start_at_stragglers(job, *stragglers, ranks, onset);
    } else if (!cut_off.empty() &&
               cut_off.size() * 2 <= in_order(job, present, ranks, Ending::waited).size()) {
        onset.ending = Ending::cut_off;
        start_at_errors(cut_off, ranks, onset);
    } else if (is_held_up) {
        start_at_holdup(job, holdup, ranks, onset);
    } else if (!has_fallout && holdup.kind != Holdup::Kind::goes_on) {
        look_for_a_hang(job, present, ranks, onset);
    }
    return onset;
}

}  // namespace cuwhy::reason
