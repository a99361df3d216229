// From two facing sides to contact points, in lanes. collision/manifold.cpp has the same for any sides.
#pragma once

#include "spatial/narrow_phase/pairs.h"

namespace physplug::PHYSPLUG_ISA::in_space {

// A Side of four corners. A triangle repeats its last.
struct Quadrangle {
    Vec3 corners[4], normal;

    void move_by(const Pose3& pose) {
        normal = pose.rotation(normal);
        for (Vec3& corner : corners) corner = pose(corner);
    }
    // Out of its edge from a corner to the next, as seen from `up`.
    Vec3 outward(int i, Vec3 up) const { return cross(corners[(i + 1) % 4] - corners[i], up); }
};

PHYSPLUG_INLINE Quadrangle either(Mask m, const Quadrangle& yes, const Quadrangle& no) {
    Quadrangle chosen;
    for (int i = 0; i < 4; ++i) chosen.corners[i] = choose(m, yes.corners[i], no.corners[i]);
    chosen.normal = choose(m, yes.normal, no.normal);
    return chosen;
}

// The part of a segment that is under some planes (Liang and Barsky, 1984).
struct Stretch {
    Real enter = 0.0f, leave = 1.0f;

    // By the heights of the segment's two ends.
    void clip(Real first, Real second) {
        const Real crossing = first / (first - second);
        enter = select(first > 0.0f, max(select(second > 0.0f, 2.0f, crossing), enter), enter);
        leave = select(second > 0.0f, min(select(first > 0.0f, -1.0f, crossing), leave), leave);
    }
    Mask is_empty() const { return enter > leave; }
};

// One that exists in no lane is left out, which changes no lane's choice.
struct Candidates {
    int count = 0;
    Spot spots[14];

    void add(const Spot& spot) {
        spots[count] = spot;
        count += any(spot.exists);
    }
    Real least_gap() const {
        Real least = infinity;
        for (int i = 0; i < count; ++i) least = min(select(spots[i].exists, spots[i].gap, infinity), least);
        return least;
    }

    // The first with the highest `score(spot)`, if that is more than `floor`.
    template <class Score>
    Spot best(Mask wanted, Real floor, Score score) const {
        Spot found{zero(), 0.0f, Mask{}};
        for (int i = 0; i < (any(wanted) ? count : 0); ++i) {
            const Real value = score(spots[i]);
            const Mask better = wanted & spots[i].exists & (value > floor);
            found = {choose(better, spots[i].on_b, found.on_b), select(better, spots[i].gap, found.gap),
                     found.exists | better};
            floor = select(better, value, floor);
        }
        return found;
    }
};

// Keeps the deepest point, and those that span the most with it. Points that stand clear count for less.
template <int n>
PHYSPLUG_OUTLINE void keep_widest(const Candidates& found, Vec3 middle, Real size, Meeting<n>& m) {
    const Axes3 frame = frame_around(m.normal);
    const Vec3 tilt = 0.001f * frame.x + 0.0003f * frame.y;
    m.spots[0] =
        found.best(!Mask{}, -infinity, [&](const Spot& s) { return -(s.gap + dot(tilt, s.on_b - middle)); });
    const Real distinct = 0.01f * size, clear = min(0.2f * size, 0.02f * max(size, 1.0f));
    const auto farthest = [&](Mask wanted, Real least, auto square_reach) {
        return found.best(wanted, 0.0f, [&](const Spot& s) {
            const Real reach = square_reach(s.on_b);
            return select(reach > least, reach, 0.0f) / (clear + 3.0f * max(s.gap - m.spots[0].gap, 0.0f));
        });
    };
    const auto square = [](Vec3 v) { return dot(v, v); };
    const Vec3 p = m.spots[0].on_b;
    m.spots[1] = farthest(m.spots[0].exists, distinct * distinct, [&](Vec3 x) { return square(x - p); });
    const Vec3 q = m.spots[1].on_b, along = (1.0f / square(q - p)) * (q - p);
    m.spots[2] = farthest(m.spots[1].exists, distinct * distinct, [&](Vec3 x) {
        return square(x - p - clamp(dot(x - p, along), 0.0f, 1.0f) * (q - p));
    });
    if constexpr (n > 3) {
        const Vec3 r = m.spots[2].on_b, up = cross(q - p, r - p);
        const Vec3 inward[] = {cross(up, q - p), cross(up, r - q), cross(up, p - r)};
        m.spots[3] =
            farthest(m.spots[2].exists & (square(up) > distinct * distinct * square(q - p)),
                     distinct * norm(inward[0]), [&](Vec3 x) {
                         return max(max(dot(p - x, inward[0]), dot(q - x, inward[1])), dot(r - x, inward[2]));
                     });
    }
}

// The corners of where two sides overlap, as seen along the normal: the ends of what is left of one's edges
// over the other, and the other's corners that it covers. Tells where neither faces that way.
PHYSPLUG_OUTLINE inline Mask clip_sides(const Quadrangle& a, const Quadrangle& b, Vec3 normal, Mask wanted,
                                        Real farthest_gap, Real rounding, Candidates& found) {
    const Real facing_a = dot(a.normal, normal), facing_b = -dot(b.normal, normal);
    const Mask flip = facing_b > facing_a + 1e-4f;
    const Quadrangle base = either(flip, b, a), side = either(flip, a, b);
    const Vec3 up = choose(flip, -normal, normal);
    const auto add = [&](Mask exists, Vec3 on_side, Real gap) {
        found.add({on_side + select(flip, gap, 0.0f) * normal, gap, wanted & exists & (gap < farthest_gap)});
    };

    Real heights[4][4], gaps[4];
    const Vec3 slope = (1.0f / dot(up, base.normal)) * base.normal;
    for (int i = 0; i < 4; ++i) {
        const Vec3 outward = base.outward(i, up);
        for (int k = 0; k < 4; ++k) heights[k][i] = dot(outward, side.corners[k] - base.corners[i]);
        gaps[i] = dot(side.corners[i] - base.corners[0], slope);
    }
    for (int k = 0; k < 4; ++k) {
        const int next = (k + 1) % 4;
        Stretch stretch;
        for (int i = 0; i < 4; ++i) stretch.clip(heights[k][i], heights[next][i]);
        const Mask exists = !stretch.is_empty();
        const Vec3 edge = side.corners[next] - side.corners[k];
        const Real rise = gaps[next] - gaps[k];
        add(exists, side.corners[k] + stretch.enter * edge, gaps[k] + stretch.enter * rise);
        add(exists & (stretch.leave < 1.0f), side.corners[k] + stretch.leave * edge,
            gaps[k] + stretch.leave * rise);
    }

    const Real facing = -dot(up, side.normal);
    const Vec3 side_slope = (1.0f / facing) * side.normal;
    Real outside[4] = {-infinity, -infinity, -infinity, -infinity};
    for (int k = 0; k < 4; ++k) {
        // Where two edges lie along each other, rounding must not lose a corner to both tests.
        const Vec3 outward = side.outward(k, -up);
        const Real allowance = rounding * norm(outward);
        for (int i = 0; i < 4; ++i)
            outside[i] = max(dot(outward, base.corners[i] - side.corners[k]) - allowance, outside[i]);
    }
    for (int i = 0; i < 4; ++i) {
        const Real gap = dot(base.corners[i] - side.corners[0], side_slope);
        add((facing > 0.05f) & !(outside[i] > 0.0f), base.corners[i] + gap * up, gap);
    }
    return wanted & (max(facing_a, facing_b) < 0.2f);
}

}  // namespace physplug::PHYSPLUG_ISA::in_space
