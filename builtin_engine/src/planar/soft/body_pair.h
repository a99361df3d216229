// The two bodies of a constraint, in lanes, and the rows of its Jacobian.
#pragma once

#include <cstddef>

#include "core/lanes.h"
#include "planar/records.h"
#include "soft/kernel.h"

namespace physplug::PHYSPLUG_ISA {

using namespace planar;
using Vec2 = Vector<Real>;
using Rot2 = Rotation<Real>;

// One coordinate of a pair. Its speed is  n . (vB - vA) + b wB - a wA.
struct Row {
    Vec2 n;
    Real a, b;

    static Row along(Vec2 n, Vec2 arm_a, Vec2 arm_b) { return {n, cross(arm_a, n), cross(arm_b, n)}; }
    Row less(Real share, const Row& r) const { return {n - share * r.n, a - share * r.a, b - share * r.b}; }
};

struct Placement {
    Vec2 centre, centre_low;
    Rot2 rotation;
    Real angle;
};

struct BodyPair {
    Indices slot_a, slot_b;
    Real mass_a, inertia_a, mass_b, inertia_b;  // all inverse

    void prepare(const Step& step, const Indices& a, const Indices& b, int count, Placement& at_a,
                 Placement& at_b) {
        const auto read = [&](const Indices& ids, Indices& slot, Real& mass, Real& inertia, Placement& at) {
            const Quad pose = gather(step.bodies, ids, offsetof(Body, centre));
            const Quad inverse = gather(step.bodies, ids, offsetof(Body, inverse_mass));
            const Quad low = gather(step.bodies, ids, offsetof(Body, centre_low));
            at = {{pose.x, pose.y}, {low.x, low.y}, {pose.z, pose.w}, inverse.z};
            mass = inverse.x;
            inertia = inverse.y;
            slot = Indices(inverse.w);
            slot.keep_first(count);
        };
        read(a, slot_a, mass_a, inertia_a, at_a);
        read(b, slot_b, mass_b, inertia_b, at_b);
    }

    // The speed that a unit impulse along one row gives the other.
    Real coupling(const Row& r, const Row& s) const {
        return (mass_a + mass_b) * dot(r.n, s.n) + inertia_a * r.a * s.a + inertia_b * r.b * s.b;
    }
};

// The velocities of a pair, in registers from construction until `write`.
struct Motion {
    const BodyPair& pair;
    Quad a, b;

    Motion(const BodyPair& bodies, const Velocity* velocities)
        : pair(bodies), a(gather(velocities, pair.slot_a)), b(gather(velocities, pair.slot_b)) {}
    void write(Velocity* velocities) const {
        scatter(a, velocities, pair.slot_a);
        scatter(b, velocities, pair.slot_b);
    }

    Vec2 relative() const { return {b.x - a.x, b.y - a.y}; }
    Real speed(const Row& row) const { return dot(row.n, relative()) + (row.b * b.z - row.a * a.z); }
    Vec2 velocity_at(Vec2 arm_a, Vec2 arm_b) const {
        return relative() + (b.z * left_of(arm_b) - a.z * left_of(arm_a));
    }

    void push(Vec2 linear, Real angular_a, Real angular_b) {
        a.x -= pair.mass_a * linear.x;
        a.y -= pair.mass_a * linear.y;
        a.z -= pair.inertia_a * angular_a;
        b.x += pair.mass_b * linear.x;
        b.y += pair.mass_b * linear.y;
        b.z += pair.inertia_b * angular_b;
    }
    void push(const Row& row, Real impulse) { push(impulse * row.n, impulse * row.a, impulse * row.b); }
    void push_at(Vec2 arm_a, Vec2 arm_b, Vec2 impulse) {
        push(impulse, cross(arm_a, impulse), cross(arm_b, impulse));
    }
    // Replaces an accumulated impulse, pushing by the difference.
    void revise(const Row& row, Real& accumulated, Real revised) {
        push(row, revised - accumulated);
        accumulated = revised;
    }
};

}  // namespace physplug::PHYSPLUG_ISA
