#include "model/evidence.hpp"

#include <algorithm>

#include "util/move_to_end.hpp"

namespace cuwhy {

void Evidence::merge(Evidence other) {
    move_to_end(other.symptoms, symptoms);
    move_to_end(other.cues, cues);
    move_to_end(other.warnings, warnings);
    move_to_end(other.notes, notes);
    move_to_end(other.last_errors, last_errors);
    move_to_end(other.replies, replies);
    move_to_end(other.memory, memory);
    move_to_end(other.kubernetes, kubernetes);
    facts.add_all(other.facts);
    job.merge(std::move(other.job));
}

void JobRecord::merge(JobRecord other) {
    move_to_end(other.processes, processes);
    move_to_end(other.exits, exits);
    move_to_end(other.stands, stands);
    move_to_end(other.stops, stops);
    move_to_end(other.kernel_reports, kernel_reports);
    move_to_end(other.stacks, stacks);
    move_to_end(other.flight_records, flight_records);
    move_to_end(other.ras_findings, ras_findings);
    move_to_end(other.nodes, nodes);
    world_size = std::max(world_size, other.world_size);
    has_node_launcher = has_node_launcher || other.has_node_launcher;
    tasks = std::max(tasks, other.tasks);
    if (other.seconds_silent) seconds_silent = other.seconds_silent;
}

}  // namespace cuwhy
