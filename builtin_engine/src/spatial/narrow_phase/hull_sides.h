// Hulls differ too much for lanes, so a kernel has their axis and facing sides found one pair at a time.
#pragma once

#include "spatial/collision/proportions.h"
#include "spatial/records.h"

namespace physplug::spatial {

struct alignas(16) HullRow {
    Vec v;
    float w;
};

struct HullPair {
    // B's core in the frame of A's. The origin goes with the separation beyond which they get no points, and
    // x with that beyond which the last axis will do.
    HullRow origin, x, y, z;

    HullRow axis;     // with the separation
    HullRow nearest;  // of B's points, with 1 if it is known
    struct {
        HullRow corners[4], normal;
    } sides[2];  // each in its own core's frame, if they are near
};

// Tells if the sides are plain: triangles or quadrangles that are not rough, and at no seam.
bool find_sides(const Contact& contact, const Body& a, const Body& b, const Proportions& of_a,
                const Proportions& of_b, HullPair& pair);

}  // namespace physplug::spatial
