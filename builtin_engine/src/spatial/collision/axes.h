// The direction in which two cores are farthest apart, or overlap least.
#pragma once

#include "spatial/collision/core.h"
#include "spatial/collision/manifold.h"

namespace physplug::spatial {

struct Axis {
    Vec normal{0, 1, 0};               // from A to B
    float separation = -INFINITY;      // of the cores along it, and so never more than their distance
    int face_a = none, face_b = none;  // a hull's face that has this normal
    bool has_points = false;           // `points` are where the cores are nearest
    PointPair points{};
};

// A is at the origin, and its type comes no later than B's. Any axis that separates them by more than `limit`
// may be returned.
Axis best_axis(const Core& a, const Core& b, float limit, const Hint& hint = {});

}  // namespace physplug::spatial
