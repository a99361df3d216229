// The time at which two moving pieces meet, by conservative advancement (Mirtich, 1996): they cannot meet
// sooner than their separation divided by the fastest that it can shrink.
#pragma once

#include <cmath>

#include "broad_phase/bounds.h"
#include "core/pool.h"
#include "world/specs.h"

namespace physplug {

inline constexpr int max_advances = 64;

inline float length(float angle) { return std::abs(angle); }

// Boxes are floats in the world's frame, so one must allow for the rounding of its place.
template <class Box, class Vec>
Box placed_box(const Box& around, Vec place, float margin) {
    const auto at = coordinates(place);
    Box box;
    for (std::size_t i = 0; i < at.size(); ++i) {
        const float room = margin + 2.4e-7f * std::abs(at[i]);
        box.low[i] = at[i] + (around.low[i] - room);
        box.high[i] = at[i] + (around.high[i] + room);
    }
    return box;
}

// One piece's way over a time from 0 to 1, at the end of which it is where `body` is. Places count from the
// centre of a `reference` body, which keeps them precise.
template <class Space>
struct Sweep {
    using World = typename Space::World;
    using Vec = typename Space::Vec;
    using Spin = typename Space::Spin;
    using Body = typename Space::Body;
    using Convex = typename Space::Convex;
    using Box = Bounds<Space::dimensions>;
    using Gap = BasicGap<Vec>;

    const Body& body;
    const Convex& convex;
    Vec moved;
    Spin turned;
    Vec origin, end;
    int part = none;  // a mesh's triangle

    Sweep(const Body& swept, const Convex& piece, Vec move, Spin turn, const Body& reference)
        : body(swept),
          convex(piece),
          moved(move),
          turned(turn),
          origin(reference.centre),
          end(between_centres(reference, swept)) {}

    typename Space::Pose pose_at(float t) const {
        const auto rotation =
            turned == Spin{} ? body.rotation : World::rotation_before(body, (1 - t) * turned);
        return {end - (1 - t) * moved - rotation(body.local_centre), rotation};
    }

    // In the world.
    Box path(float margin = 0) const {
        const float square = length(turned) * length(turned), bulge = std::min(2.0f, square / 8) * body.reach;
        return placed_box(convex.bounds(pose_at(0)).merged(convex.bounds(pose_at(1))), origin,
                          margin + bulge);
    }

    Gap gap_to(const Sweep& other, float t) const {
        return World::gap_between(convex, pose_at(t), other.convex, other.pose_at(t), other.part);
    }

    // The first time at which the separation is within `tolerance` of `target`, else 1. `gap` is that at 0.
    float time_of(const Sweep& other, Gap gap, float target, float tolerance) const {
        const auto swing = [](const Sweep& s) {
            return s.turned == Spin{} ? 0 : World::swing(s.convex, s.body, s.turned);
        };
        const float swings = swing(*this) + swing(other);
        float t = 0;
        for (int i = 0; i < max_advances && gap.separation > target + tolerance; ++i) {
            const float closing = dot(moved - other.moved, gap.normal) + swings;
            if (!(closing * (1 - t) > gap.separation - target)) return 1;
            t += (gap.separation - target) / closing;
            gap = gap_to(other, t);
        }
        return t;
    }

    // The same over all the parts of `other`, leaving out those that are that near from the start.
    float time_of_arrival(Sweep other, float target, float tolerance) const {
        float first = 1;
        World::for_each_part(other.convex, other.body, path(std::max(target, 0.0f) + length(other.moved)),
                             [&](int each) {
                                 other.part = each;
                                 const Gap start = gap_to(other, 0);
                                 if (start.separation > target + tolerance && start.separation < infinity)
                                     first = std::min(first, time_of(other, start, target, tolerance));
                             });
        return first;
    }
};

// Where a body would be after `dt`, if nothing acted on it.
template <class Space, class Body>
Body coasted(const Body& now, float dt) {
    Body body = now;
    move_centre(body, dt * body.velocity);
    if (body.spin != typename Space::Spin{}) Space::World::turn_back(body, -dt * body.spin);
    return body;
}

// The share of `dt` after which a contact's pieces, coasting, come within `target` of each other, else 1.
template <class Space, class Body, class Convex>
float time_of_meeting(const Body& a, const Convex& convex_a, const Body& b, const Convex& convex_b, float dt,
                      float target, float tolerance) {
    const Body end_a = coasted<Space>(a, dt), end_b = coasted<Space>(b, dt);
    return Sweep<Space>(end_b, convex_b, dt * b.velocity, dt * b.spin, b)
        .time_of_arrival({end_a, convex_a, dt * a.velocity, dt * a.spin, b}, target, tolerance);
}

}  // namespace physplug
