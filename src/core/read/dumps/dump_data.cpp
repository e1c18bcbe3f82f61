#include "read/dumps/dump_data.hpp"

#include "read/dumps/flight_record.hpp"
#include "read/dumps/memory_snapshot.hpp"
#include "read/dumps/python_stacks.hpp"
#include "read/dumps/ras_report.hpp"
#include "read/job/labels.hpp"

namespace cuwhy::read {

Evidence read_dump_data(formats::DumpKind kind, formats::Value data, Place place) {
    using enum formats::DumpKind;
    if (kind == ras_report) return {.job = {.ras_findings = read_ras_json(data, place)}};
    if (kind == flight_recorder) {
        auto record = std::make_shared<FlightRecord>(read_flight_record(data, std::move(place)));
        if (!record->place.rank)
            return {.warnings = {
                        "a flight recorder's dump needs its rank at the end of its name, as in trace_3"}};
        return {.job = {.flight_records = {std::move(record)}}};
    }
    const auto labels = labels_of_path(place.file()).labels;
    place.rank = labels.task;
    place.host = labels.host;
    if (kind == memory_snapshot) return read_memory_snapshot(data, place);
    return {.job = {.stacks = read_py_spy_json(data, place)}};
}

}  // namespace cuwhy::read
