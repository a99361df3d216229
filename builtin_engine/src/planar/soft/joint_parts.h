// The parts of joints in the plane.
#pragma once

#include "planar/soft/body_pair.h"
#include "soft/joint_parts.h"

namespace physplug::PHYSPLUG_ISA {

using Measure = BasicMeasure<Row>;
using LockPart = BasicLockPart<Row>;
using DrivePart = BasicDrivePart<Row>;

// A symmetric 2 x 2 matrix.
struct Symmetric {
    Real xx, xy, yy;

    Vec2 operator()(Vec2 v) const { return {xx * v.x + xy * v.y, xy * v.x + yy * v.y}; }
};

// Holds two points together. With r' for r turned left, its inverse mass is
//     K = (mA + mB) 1 + iA rA' rA'^T + iB rB' rB'^T.
struct PointPart {
    Vec2 arm_a, arm_b, error, impulse;
    Symmetric mass;

    // `compliance` is added to the diagonal of K.
    void aim(const BodyPair& pair, Vec2 a, Vec2 b, Vec2 gap, Real compliance) {
        arm_a = a;
        arm_b = b;
        error = gap;
        const Real m = pair.mass_a + pair.mass_b + compliance, per_m = reciprocal_or_zero(m);
        const Real ia = pair.inertia_a * per_m, ib = pair.inertia_b * per_m;
        const Real xx = ia * a.y * a.y + ib * b.y * b.y, yy = ia * a.x * a.x + ib * b.x * b.x;
        // The determinant as a sum of positive terms, which a tiny inertia on a long arm cannot cancel.
        const Real scale = per_m / (1.0f + xx + yy + ia * ib * cross(a, b) * cross(a, b));
        mass = {scale * (1.0f + yy), scale * (ia * a.x * a.y + ib * b.x * b.y), scale * (1.0f + xx)};
    }
    void warm_start(Motion& motion) const { motion.push_at(arm_a, arm_b, impulse); }

    // The relative angle, as far as it can change with the points together (see LockPart::beside).
    Measure turning(const BodyPair& pair, Real angle) const {
        const Vec2 n = -mass(left_of(pair.inertia_a * arm_a + pair.inertia_b * arm_b));
        return {{n, 1.0f + cross(arm_a, n), 1.0f + cross(arm_b, n)}, angle + dot(n, error)};
    }

    template <bool biased>
    void solve(const Step& step, Motion& motion) {
        const Vec2 v = motion.velocity_at(arm_a, arm_b);
        revise(motion, biased ? step.joint.scale * (impulse - mass(v + Vec2{push_speed(step, error.x),
                                                                            push_speed(step, error.y)}))
                              : impulse - mass(v));
    }

    void revise(Motion& motion, Vec2 revised) {
        motion.push_at(arm_a, arm_b, revised - impulse);
        impulse = revised;
    }
};

}  // namespace physplug::PHYSPLUG_ISA
