#include "read/job/launchers.hpp"

#include <algorithm>

#include "read/job/clock.hpp"
#include "util/host_list.hpp"
#include "util/pattern.hpp"
#include "util/text.hpp"

namespace cuwhy::read {
namespace {

constexpr std::size_t kMostRecords = 200'000;
constexpr std::size_t kLongestEventText = 400;
constexpr int kKillStatus = -9;
constexpr int kTerminateStatus = -15;

std::string event_text(std::string_view text) {
    if (text.size() <= kLongestEventText) return std::string(text);
    return "..." + std::string(text.substr(text.size() - kLongestEventText));
}

std::string launcher_behind(const LauncherReader::Line& line) {
    static const Pattern logged_pid(R"([IWE]\d{4} [\d:.]+ (\d+) )");
    const auto pid = logged_pid.search(line.text);
    return (line.labels.task ? std::to_string(*line.labels.task) + " " : "") + line.labels.host +
           std::string(pid ? (*pid)[1] : "");
}

}  // namespace

Labels LauncherReader::subject_of(const Event& event, const Line& line) {
    Labels subject{.rank = event.number("rank"),
                   .local_rank = event.number("local"),
                   .pid = event.number("pid").value_or(0),
                   .host = std::string(event.text("host"))};
    if (!event.text("agent").empty()) {
        subject.task = line.labels.task;
        if (subject.host.empty()) subject.host = line.labels.host;
    }
    return subject;
}

Place LauncherReader::place_of(const Labels& subject, const Line& line) {
    Place place = line.place;
    place.rank = speakers_.number_of(subject);
    place.host = subject.host;
    place.gpu = subject.gpu;
    return place;
}

void LauncherReader::add_process(const Labels& subject, const Line& line) {
    record_.processes.push_back(
        {.place = place_of(subject, line), .local_rank = subject.local_rank, .pid = subject.pid});
}

bool LauncherReader::is_tearing_down() const {
    return progress_at_teardown_ && attempts_.progress_count() < *progress_at_teardown_ + kProgressOfALiveJob;
}

void LauncherReader::add_exit(const Labels& subject, int status, const Line& line, bool of_task) {
    const bool was_told =
        is_tearing_down() || told_to_end_.contains({subject.task.value_or(-1), subject.pid});
    record_.exits.push_back({place_of(subject, line), event_text(line.text), status, subject.pid,
                             status == kTerminateStatus || (was_told && status == kKillStatus), of_task,
                             attempts_.progress_count()});
}

// torchrun prints a field a line, and the nodes' summaries can interleave.
void LauncherReader::read_summary(const Event& event, const Line& line) {
    Labels& entry = entries_[{line.labels.task.value_or(-1), line.labels.host}];
    if (!event.text("host").empty()) entry = {.host = std::string(event.text("host"))};
    if (event.number("rank")) {
        entry.rank = event.number("rank");
        entry.local_rank = event.number("local");
    }
    const auto status = event.status();
    if (!status || !entry.rank) return;
    entry.task = line.labels.task;
    entry.pid = event.number("pid").value_or(0);
    add_process(entry, line);
    if (*status != 0) add_exit(entry, *status, line);
    entry = {};
}

void LauncherReader::read_exit(const Event& event, const Line& line) {
    if (const auto status = event.status()) add_exit(subject_of(event, line), *status, line);
    if (event.text("agent") == "torchrun") attempts_.workers_failed(line.place.line, launcher_behind(line));
}

// srun says it all in a line; mpirun and Hydra name the process on one line and its status on the next.
void LauncherReader::read_task_exits(const Event& event, const Line& line) {
    Labels& named = entries_[{-2, ""}];
    const auto host = event.text("host");
    const auto tasks = expand_numbers(event.text("tasks"));
    const bool one_host = host.find_first_of("[,") == std::string_view::npos;
    const auto status = event.status();
    if (!tasks.empty() || !host.empty()) named = {.host = std::string(one_host ? host : "")};
    if (tasks.size() == 1) named.rank = tasks.front();
    if (!status) return;
    if (tasks.empty() && named != Labels{}) add_exit(named, *status, line, true);
    for (const int task : tasks) {
        is_full_ |= record_.exits.size() > kMostRecords;
        if (is_full_) break;
        speakers_.learn({.task = task, .host = named.host});
        add_exit({.rank = task, .host = named.host}, *status, line, true);
    }
    named = {};
}

// A process joins many communicators, and has its rank in the whole job in the largest.
void LauncherReader::read_communicator(const Event& event, const Line& line) {
    const int size = event.number("size").value_or(0);
    auto& largest = largest_group_[{line.labels.host, line.labels.pid}];
    record_.world_size = std::max(record_.world_size, size);
    if (size <= largest || size < record_.world_size || line.labels.pid == 0) return;
    largest = size;
    Labels subject = line.labels;
    if (!subject.rank) subject.rank = event.number("rank");
    subject.named_rank.reset();
    subject.gpu = event.number("gpu");
    speakers_.learn({.rank = subject.rank, .pid = subject.pid, .host = subject.host});
    // The task is left out: a subgroup's rank would make the tasks look like nodes.
    subject.task.reset();
    add_process(subject, line);
    record_.processes.back().group_size = line.labels.rank ? 0 : size;
}

void LauncherReader::read_stand(const Event& event, const Line& line) {
    Stand stand{line.place, event_text(line.text)};
    if (event.kind == "absent") {
        stand.kind = Stand::Kind::absent;
        for (const int rank : expand_numbers(replace_all(event.fields, " ", ""))) {
            stand.place = place_of({.rank = rank}, line);
            record_.stands.push_back(stand);
        }
        return;
    }
    if (event.kind == "queue") {
        stand.sequence = parse_integer(event.text("completed").substr(0, 18)).value_or(0) + 1;
        if (event.text("enqueued") != event.text("completed")) return;
        stand.kind = Stand::Kind::idle;
    } else {
        stand.sequence = parse_integer(event.text("sequence")).value_or(0);
        stand.operation = event.text("operation");
        stand.elements = parse_integer(event.text("elements")).value_or(0);
    }
    const Labels& labels = line.labels;
    const auto rank = labels.rank ? labels.rank : speakers_.complete(labels).rank;
    stand.in_subgroup = rank && labels.named_rank && rank != labels.named_rank;
    if (stands_seen_.emplace(attempts_.segment(), line.place.rank.value_or(-1), stand.kind).second)
        record_.stands.push_back(std::move(stand));
}

void LauncherReader::read_stop(const Event& event, const Line& line) {
    using enum Stop::Reason;
    progress_at_teardown_ = attempts_.progress_count();
    const auto word = event.text("reason");
    if (word.empty()) return;
    const auto reason = word == "TIME"         ? time_limit
                        : word == "PREEMPTION" ? preempted
                        : word == "NODE"       ? node_failed
                        : word == "JOB"        ? requeued
                                               : cancelled;
    Stop stop{place_of({}, line), event_text(line.text), reason, std::string(event.text("nodes"))};
    if (const auto at = line.text.find(" AT "); at != std::string_view::npos)
        stop.clock = clock_in(line.text.substr(at));
    record_.stops.push_back(std::move(stop));
    attempts_.job_stopped(reason != cancelled && reason != time_limit);
}

void LauncherReader::read_course(const Event& event, const Line& line) {
    const auto what = event.text("what");
    if (what == "restart") {
        attempts_.restart(line.place.line, launcher_behind(line),
                          std::string(line.text.substr(line.text.rfind(']') + 1)));
    } else if (what == "run-ends") {
        attempts_.run_ends(line.place.line);
    } else if (what == "new-run") {
        attempts_.new_run(line.place.line);
    } else if (what == "start" && event.text("agent") == "torchrun") {
        attempts_.launcher_starts(line.place.line);
    } else if (what == "start") {
        attempts_.job_starts(line.place.line);
    } else if (what == "traceback") {
        attempts_.traceback();
    } else if (what == "gave-up") {
        attempts_.launcher_summed_up();
    }
    if (what == "new-run" || what == "start") progress_at_teardown_.reset();
}

void LauncherReader::read(const Event& event, const Line& line) {
    const auto kept = record_.processes.size() + record_.exits.size() + record_.stands.size() +
                      record_.stops.size() + record_.kernel_reports.size() + told_to_end_.size() +
                      entries_.size() + largest_group_.size();
    is_full_ |= kept > 4 * kMostRecords;
    if (is_full_) return;
    if (!event.text("agent").empty()) {
        record_.has_node_launcher = true;
        speakers_.note_node_launcher();
    }
    const auto kind = event.kind;
    attempts_.job_goes_on();
    if (kind == "summary") read_summary(event, line);
    if (kind == "exit") read_exit(event, line);
    if (kind == "tasks") read_task_exits(event, line);
    if (kind == "communicator") read_communicator(event, line);
    if (kind == "timeout" || kind == "queue" || kind == "absent") read_stand(event, line);
    if (kind == "stop") read_stop(event, line);
    if (kind == "course") read_course(event, line);
    if (kind == "process") add_process(subject_of(event, line), line);
    if (kind == "world") record_.world_size = std::max(record_.world_size, event.number("size").value_or(0));
    if (kind == "closing")
        told_to_end_.emplace(line.labels.task.value_or(-1), event.number("pid").value_or(-1));
    if (kind == "xid") {
        const auto pid = line.text.find("pid=");
        const auto digits = words(pid == std::string_view::npos ? "" : line.text.substr(pid + 4, 9), ",' ");
        record_.kernel_reports.push_back(
            {line.place, digits.empty() ? 0 : small_number(digits[0]), clock_in(line.with_prefixes)});
    }
}

JobRecord LauncherReader::finish() {
    for (auto& exit : record_.exits) exit.progress_after = attempts_.progress_count() - exit.progress_after;
    return std::move(record_);
}

}  // namespace cuwhy::read
