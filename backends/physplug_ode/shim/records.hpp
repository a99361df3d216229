// Reads the Python records of which ODE cannot take every one.
#pragma once

#include "specs.hpp"
#include "world/world.hpp"

namespace shim {

// Both throw std::invalid_argument.
BodySettings checked_body_settings(nb::handle spec);
Pieces pieces_of(nb::iterable parts, bool planar);

}  // namespace shim
