#pragma once

#include "watch/job.hpp"

// The variables and the default place are those of PyTorch's FlightRecorder.cpp.
namespace cuwhy::watch {

// The job with PyTorch's flight recorder switched on, unless the user has set it up.
Job with_flight_recorder(Job job);

// The dumps that a job with these variables has written within `period`. They stay where PyTorch put them,
// since the user may need them beside those of other nodes.
std::vector<std::string> flight_recorder_dumps(const host::Host& host, const host::Variables& variables,
                                               Duration period);

}  // namespace cuwhy::watch
