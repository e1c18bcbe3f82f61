#pragma once

#include "advise/prescribe/order.hpp"

// What has to change where no set exists.
namespace cuwhy::advise {

// The lowest driver branch after the target's under which `holds` is true.
std::optional<int> first_driver_where(const Target& target, const std::function<bool(const Target&)>& holds);

// The smallest change first: the installed framework, Python, the driver, both, the GPUs, then the packages.
std::string what_must_change(const std::vector<Order>& orders, const Target& target);
// The obstacle that no driver or Python removes on Arm; empty if there is none.
std::string not_made_for_arm(const Order& order);

}  // namespace cuwhy::advise
