#pragma once

#include "formats/tree.hpp"
#include "model/collectives.hpp"

namespace cuwhy::read {

// A dump does not say whose it is: the rank is the last number in its file's name.
FlightRecord read_flight_record(formats::Value dump, Place place);

}  // namespace cuwhy::read
