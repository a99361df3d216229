// The parts that joints are made of. Each is aimed anew whenever the bodies have moved, and is solved
// twice a sub-step: `biased`, to remove position error, and then not.
#pragma once

#include "planar/solver/body_pair.h"

namespace physplug::PHYSPLUG_ISA {

// The time over which motors and springs act.
PHYSPLUG_INLINE Real drive_time(const Step& step) { return step.assembling ? 0.0f : step.h; }

PHYSPLUG_INLINE Real push_speed(const Step& step, Real error) {
    return clamp(step.joint.rate * error, -step.max_joint_push_speed, step.max_joint_push_speed);
}

// A coordinate's value, and how it changes.
struct Measure {
    Row row;
    Real value;
};

// Holds one coordinate at zero.
struct LockPart {
    Row row;
    Real mass, error, impulse;

    void aim(const BodyPair& pair, const Measure& measure) {
        row = measure.row, error = measure.value;
        mass = reciprocal_or_zero(pair.coupling(row, row));
    }

    // What is left of another coordinate once this one is held. Pushing along that leaves the lock
    // undisturbed, so solving the two in turn is as good as solving them together.
    Measure beside(const BodyPair& pair, const Measure& other) const {
        const Real share = pair.coupling(other.row, row) * mass;
        return {{other.row.n - share * row.n, other.row.a - share * row.a, other.row.b - share * row.b},
                other.value - share * error};
    }

    void warm_start(Motion& motion) const { motion.push(row, impulse); }

    template <bool biased>
    void solve(const Step& step, Motion& motion) {
        const Real speed = motion.speed(row);
        motion.revise(row, impulse,
                      biased ? step.joint.scale * (impulse - mass * (speed + push_speed(step, error)))
                             : impulse - mass * speed);
    }
};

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
        arm_a = a, arm_b = b, error = gap;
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

// A spring, a motor and two limits on one coordinate. What a lane lacks comes out as a zero impulse.
struct DrivePart {
    Row row;
    Real position, inverse_mass, mass;
    Real lower, upper, speed, max_impulse;
    Real target, pull, resistance, stretch;
    Real spring_impulse, motor_impulse, lower_impulse, upper_impulse;
    bool has_spring, has_motor, has_lower, has_upper;

    void prepare(const Step& step, const Indices& ids, std::size_t drive) {
        const Quad range = gather(step.joints, ids, drive + offsetof(Drive, lower));
        const Quad spring = gather(step.joints, ids, drive + offsetof(Drive, stiffness));
        lower = range.x, upper = range.y, speed = range.z, max_impulse = drive_time(step) * range.w;
        pull = drive_time(step) * spring.x, resistance = drive_time(step) * (spring.y + pull),
        target = spring.z;
        has_spring = any(resistance > 0.0f), has_motor = any(max_impulse > 0.0f);
        has_lower = any(lower > -infinity), has_upper = any(upper < infinity);
        spring_impulse = motor_impulse = lower_impulse = upper_impulse = 0.0f;
        if (!is_active()) return;
        const Quad forces = gather(step.joints, ids, drive + offsetof(Drive, spring_force));
        spring_impulse = select(resistance > 0.0f, step.warmth * forces.x, 0.0f);
        motor_impulse = clamp(step.warmth * forces.y, -max_impulse, max_impulse);
        lower_impulse = select(lower > -infinity, step.warmth * forces.z, 0.0f);
        upper_impulse = select(has_own_upper(), step.warmth * forces.w, 0.0f);
    }

    bool is_active() const { return has_spring | has_motor | has_lower | has_upper; }

    void aim(const BodyPair& pair, const Measure& measure) {
        row = measure.row, position = measure.value;
        inverse_mass = pair.coupling(row, row), mass = reciprocal_or_zero(inverse_mass);
    }

    Real passive_impulse() const { return spring_impulse + lower_impulse - upper_impulse; }
    void warm_start(Motion& motion) const {
        if (is_active()) motion.push(row, passive_impulse() + motor_impulse);
    }

    template <bool biased>
    void solve(const Step& step, Motion& motion) {
        if (!is_active()) return;
        const Real before = passive_impulse() + motor_impulse;
        Real v = motion.speed(row);
        const auto revise = [&](Real& impulse, Real revised, float sign) {
            v += sign * inverse_mass * (revised - impulse);
            impulse = revised;
        };
        if (has_spring) {
            // Implicit Euler: impulse = -h k (x + h v) - h c v, with x from the start of the sub-step.
            if (biased) stretch = position - target;
            revise(spring_impulse,
                   spring_impulse - (pull * stretch + resistance * v + spring_impulse) /
                                        (1.0f + resistance * inverse_mass),
                   1);
        }
        if (has_motor) {
            Real wanted = speed;
            if (has_lower) wanted = max(wanted, least_motor_speed<biased>(step, position - lower));
            if (has_upper) wanted = min(wanted, -least_motor_speed<biased>(step, upper - position));
            revise(motor_impulse, clamp(motor_impulse - mass * (v - wanted), -max_impulse, max_impulse), 1);
        }
        if (has_lower)
            revise(lower_impulse,
                   select(lower > -infinity, limit<biased>(step, lower_impulse, position - lower, v), 0.0f),
                   1);
        if (has_upper)
            revise(upper_impulse,
                   select(has_own_upper(), limit<biased>(step, upper_impulse, upper - position, -v), 0.0f),
                   -1);
        motion.push(row, passive_impulse() + motor_impulse - before);
    }

    void finish(const Step& step, const Indices& ids, std::size_t drive) const {
        if (!is_active()) return;
        const Real rate = step.inverse_h;
        scatter({rate * spring_impulse, rate * motor_impulse, rate * lower_impulse, rate * upper_impulse},
                step.joints, ids, drive + offsetof(Drive, spring_force));
    }

private:
    // Equal limits are one lock, which the lower holds from both sides.
    Mask has_own_upper() const { return (upper < infinity) & (lower < upper); }

    // A motor is rigid and a limit is soft, so a strong motor must stop itself a little way into the limit.
    template <bool biased>
    static Real least_motor_speed(const Step& step, Real room) {
        constexpr float overrun = 0.005f;
        const Real retreat = biased ? push_speed(step, max(-2 * overrun - room, 0.0f)) : 0.0f;
        return select(room > -overrun, (-overrun - room) * step.inverse_h, retreat);
    }

    template <bool biased>
    Real limit(const Step& step, Real impulse, Real room, Real v) const {
        const Mask one_sided = lower < upper, clear = one_sided & (room > 0.0f);
        const Real bias = select(clear, room * step.inverse_h, biased ? push_speed(step, room) : 0.0f);
        Real revised = impulse - mass * (v + bias);
        if (biased) revised = select(clear, revised, step.joint.scale * revised);
        return select(one_sided, max(revised, 0.0f), revised);
    }
};

}  // namespace physplug::PHYSPLUG_ISA
