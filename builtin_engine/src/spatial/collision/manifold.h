// Where two pieces meet.
#pragma once

#include "spatial/collision/convex.h"
#include "spatial/records.h"

namespace physplug::spatial {

struct Manifold {
    Vec normal;        // from A to B
    float separation;  // along the normal: never more than the distance, even where there are no points
    int count = 0;
    bool curved = false;       // the normal belongs to no face, and swings as the pieces pass each other
    Vec speculative_offset{};  // if B is yet to arrive, how far it was moved ahead to find the points
    PointPair points[max_points];

    float gap(int i) const { return dot(points[i].on_b - points[i].on_a, normal); }
    int deepest() const {
        int best = 0;
        for (int i = 1; i < count; ++i) best = gap(i) < gap(best) ? i : best;
        return best;
    }
    float least_gap() const { return gap(deepest()); }
};

// Only a mesh makes more than one. The first is the deepest, and is there even if it has no points.
struct Patches {
    static constexpr int capacity = 8;

    int count = 1;
    Manifold patch[capacity];
};

struct Margins {
    float pieces;  // they get no points unless they are this near
    float points;  // and then none that is farther apart than this
};

// What a pair's last manifold tells of the next, which makes that quicker to find.
struct Hint {
    // If it had no points: its normal in the frame of A's core, which will do if it still parts the cores by
    // `enough`.
    Vec axis{};
    float enough = INFINITY;
    // Or a point of each core, in its own frame, near where they met.
    bool has_witnesses = false;
    PointPair witnesses{};
};

Hint hint_from(const Contact& contact, const Body& a, const Body& b, const Proportions& of_a,
               const Proportions& of_b, float enough);

// In the frame of A's body. A's type comes no later than B's.
void collide(const Convex& a, const Convex& b, const Pose& b_in_a, Margins margins, Patches& patches,
             const Hint& hint = {});

// The same for sweeps: one point at any distance, from one triangle if A is a mesh.
Manifold nearest_approach(const Convex& a, int triangle, const Convex& b, const Pose& b_in_a);

}  // namespace physplug::spatial
