// The nearest points of two cores (Gilbert, Johnson and Keerthi, 1988).
#pragma once

#include "spatial/collision/core.h"

namespace physplug::spatial {

struct ClosestPoints {
    PointPair points;
    Vec normal;  // from A to B
    float distance;
};

// With B moved by `shift`, though its point is given where it was. Nothing, if they then touch.
// `guess` is a direction from A to B.
std::optional<ClosestPoints> closest_points(const Core& a, const Core& b, Vec shift, Vec guess);

}  // namespace physplug::spatial
