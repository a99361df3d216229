// The parts that joints are made of. Each is aimed anew whenever the bodies have moved, and is solved
// twice a sub-step: `biased`, to remove position error, and then not.
#pragma once

#include <cstddef>

#include "core/lanes.h"
#include "world/records.h"

namespace physplug::PHYSPLUG_ISA {

// The time over which motors and springs act.
PHYSPLUG_INLINE Real drive_time(const auto& step) { return step.assembling ? 0.0f : step.h; }

PHYSPLUG_INLINE Real push_speed(const auto& step, Real error) {
    return clamp(step.joint.rate * error, -step.max_joint_push_speed, step.max_joint_push_speed);
}

// A coordinate's value, and how it changes.
template <class Row>
struct BasicMeasure {
    Row row;
    Real value;
};

// Holds one coordinate at zero.
template <class Row>
struct BasicLockPart {
    Row row;
    Real mass, error, impulse;

    void aim(const auto& pair, const BasicMeasure<Row>& measure) {
        row = measure.row;
        error = measure.value;
        mass = reciprocal_or_zero(pair.coupling(row, row));
    }

    // What is left of another coordinate once this one is held. Pushing along that leaves the lock
    // undisturbed, so solving the two in turn is as good as solving them together.
    BasicMeasure<Row> beside(const auto& pair, const BasicMeasure<Row>& other) const {
        const Real share = pair.coupling(other.row, row) * mass;
        return {other.row.less(share, row), other.value - share * error};
    }

    void warm_start(auto& motion) const { motion.push(row, impulse); }

    template <bool biased>
    void solve(const auto& step, auto& motion) {
        const Real speed = motion.speed(row);
        motion.revise(row, impulse,
                      biased ? step.joint.scale * (impulse - mass * (speed + push_speed(step, error)))
                             : impulse - mass * speed);
    }
};

// A spring, a motor and two limits on one coordinate. What a lane lacks comes out as a zero impulse.
template <class Row>
struct BasicDrivePart {
    Row row;
    Real position, inverse_mass, mass;
    Real lower, upper, speed, max_impulse;
    Real target, pull, resistance, stretch;
    Real spring_impulse, motor_impulse, lower_impulse, upper_impulse;
    bool has_spring, has_motor, has_lower, has_upper;

    void prepare(const auto& step, const Indices& ids, std::size_t drive) {
        const Quad range = gather(step.joints, ids, drive + offsetof(Drive, lower));
        const Quad spring = gather(step.joints, ids, drive + offsetof(Drive, stiffness));
        lower = range.x;
        upper = range.y;
        speed = range.z;
        max_impulse = drive_time(step) * range.w;
        pull = drive_time(step) * spring.x;
        resistance = drive_time(step) * (spring.y + pull);
        target = spring.z;
        has_spring = any(resistance > 0.0f);
        has_motor = any(max_impulse > 0.0f);
        has_lower = any(lower > -infinity);
        has_upper = any(upper < infinity);
        spring_impulse = motor_impulse = lower_impulse = upper_impulse = 0.0f;
        if (!is_active()) return;
        const Quad forces = gather(step.joints, ids, drive + offsetof(Drive, spring_force));
        spring_impulse = select(resistance > 0.0f, step.warm_start_scale * forces.x, 0.0f);
        motor_impulse = clamp(step.warm_start_scale * forces.y, -max_impulse, max_impulse);
        lower_impulse = select(lower > -infinity, step.warm_start_scale * forces.z, 0.0f);
        upper_impulse = select(has_own_upper(), step.warm_start_scale * forces.w, 0.0f);
    }

    bool is_active() const { return has_spring | has_motor | has_lower | has_upper; }

    void aim(const auto& pair, const BasicMeasure<Row>& measure) {
        row = measure.row;
        position = measure.value;
        inverse_mass = pair.coupling(row, row);
        mass = reciprocal_or_zero(inverse_mass);
    }

    Real passive_impulse() const { return spring_impulse + lower_impulse - upper_impulse; }
    void warm_start(auto& motion) const {
        if (is_active()) motion.push(row, passive_impulse() + motor_impulse);
    }

    template <bool biased>
    void solve(const auto& step, auto& motion) {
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

    void finish(const auto& step, const Indices& ids, std::size_t drive) const {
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
    static Real least_motor_speed(const auto& step, Real room) {
        constexpr float overrun = 0.005f;
        const Real retreat = biased ? push_speed(step, max(-2 * overrun - room, 0.0f)) : 0.0f;
        return select(room > -overrun, (-overrun - room) * step.inverse_h, retreat);
    }

    template <bool biased>
    Real limit(const auto& step, Real impulse, Real room, Real v) const {
        const Mask one_sided = lower < upper, clear = one_sided & (room > 0.0f);
        const Real bias = select(clear, room * step.inverse_h, biased ? push_speed(step, room) : 0.0f);
        Real revised = impulse - mass * (v + bias);
        if (biased) revised = select(clear, revised, step.joint.scale * revised);
        return select(one_sided, max(revised, 0.0f), revised);
    }
};

}  // namespace physplug::PHYSPLUG_ISA
