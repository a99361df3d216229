#pragma once

#include "collision/convex.hpp"

namespace shim {

// The contact of two cores where they are nearest, or least deep. The position is on the second.
// Where they are more than `reach` apart, only the separation's being more than that is right.
Point nearest_point(const Convex& first, const Convex& second, double reach);

}  // namespace shim
