// The two-body joints, each a short list of parts. `prepare` gets the impulses of the locks from the last
// step, and `finish` returns them.
#pragma once

#include "planar/soft/joint_block.h"

namespace physplug::PHYSPLUG_ISA {

inline constexpr std::size_t linear_drive = offsetof(Joint, linear), angular_drive = offsetof(Joint, angular);

// How far anchor B is along a direction that is fixed in A.
PHYSPLUG_INLINE Measure sliding(const Frame& frame, Vec2 direction) {
    return {Row::along(direction, frame.arm_a + frame.gap, frame.arm_b), dot(direction, frame.gap)};
}

PHYSPLUG_INLINE Measure turning(const Frame& frame) { return {{{0.0f, 0.0f}, 1.0f, 1.0f}, frame.angle}; }

// The distance between the anchors. At zero it has no direction, and its row is empty.
PHYSPLUG_INLINE Measure stretching(const Frame& frame) {
    const Real length = sqrt(dot(frame.gap, frame.gap));
    return {Row::along(select(length > 1e-6f, 1.0f / length, 0.0f) * frame.gap, frame.arm_a, frame.arm_b),
            length};
}

struct Pin {
    PointPart point;
    DrivePart turn;

    void prepare(const Step& step, const Indices& ids, Vec2 locks) {
        point.impulse = locks;
        turn.prepare(step, ids, angular_drive);
    }
    void aim(const BodyPair& pair, const Frame& frame) {
        point.aim(pair, frame.arm_a, frame.arm_b, frame.gap, 0.0f);
        if (turn.is_active()) turn.aim(pair, point.turning(pair, frame.angle));
    }
    void warm_start(Motion& motion) const {
        turn.warm_start(motion);
        point.warm_start(motion);
    }
    template <bool biased>
    void solve(const Step& step, Motion& motion) {
        turn.solve<biased>(step, motion);
        point.solve<biased>(step, motion);
    }
    Load load(const Frame&) const {
        if (!turn.is_active()) return {point.impulse, 0.0f, 0.0f};
        return {point.impulse + (turn.passive_impulse() + turn.motor_impulse) * turn.row.n,
                turn.passive_impulse(), turn.motor_impulse};
    }
    Vec2 finish(const Step& step, const Indices& ids) const {
        turn.finish(step, ids, angular_drive);
        return point.impulse;
    }
};

struct Slider {
    LockPart turn, side;
    DrivePart travel;

    void prepare(const Step& step, const Indices& ids, Vec2 locks) {
        turn.impulse = locks.x;
        side.impulse = locks.y;
        travel.prepare(step, ids, linear_drive);
    }
    void aim(const BodyPair& pair, const Frame& frame) {
        turn.aim(pair, turning(frame));
        side.aim(pair, turn.beside(pair, sliding(frame, left_of(frame.axis))));
        travel.aim(pair, side.beside(pair, turn.beside(pair, sliding(frame, frame.axis))));
    }
    void warm_start(Motion& motion) const {
        travel.warm_start(motion);
        side.warm_start(motion);
        turn.warm_start(motion);
    }
    template <bool biased>
    void solve(const Step& step, Motion& motion) {
        travel.solve<biased>(step, motion);
        side.solve<biased>(step, motion);
        turn.solve<biased>(step, motion);
    }
    Load load(const Frame& frame) const {
        const Real driven = travel.passive_impulse() + travel.motor_impulse;
        const Vec2 force = side.impulse * side.row.n + driven * travel.row.n;
        const Real torque = turn.impulse + side.impulse * side.row.b + driven * travel.row.b;
        return {force - travel.motor_impulse * frame.axis, torque - cross(frame.arm_b, force),
                travel.motor_impulse};
    }
    Vec2 finish(const Step& step, const Indices& ids) const {
        travel.finish(step, ids, linear_drive);
        return {turn.impulse, side.impulse};
    }
};

struct Wheel {
    LockPart side;
    DrivePart travel, turn;

    void prepare(const Step& step, const Indices& ids, Vec2 locks) {
        side.impulse = locks.x;
        travel.prepare(step, ids, linear_drive);
        turn.prepare(step, ids, angular_drive);
    }
    void aim(const BodyPair& pair, const Frame& frame) {
        side.aim(pair, sliding(frame, left_of(frame.axis)));
        travel.aim(pair, side.beside(pair, sliding(frame, frame.axis)));
        turn.aim(pair, side.beside(pair, turning(frame)));
    }
    void warm_start(Motion& motion) const {
        turn.warm_start(motion);
        travel.warm_start(motion);
        side.warm_start(motion);
    }
    template <bool biased>
    void solve(const Step& step, Motion& motion) {
        turn.solve<biased>(step, motion);
        travel.solve<biased>(step, motion);
        side.solve<biased>(step, motion);
    }
    Load load(const Frame&) const {
        const Vec2 force = side.impulse * side.row.n + travel.passive_impulse() * travel.row.n +
                           turn.motor_impulse * turn.row.n;
        return {force, 0.0f, turn.motor_impulse};
    }
    Vec2 finish(const Step& step, const Indices& ids) const {
        travel.finish(step, ids, linear_drive);
        turn.finish(step, ids, angular_drive);
        return {side.impulse, 0.0f};
    }
};

struct Distance {
    DrivePart span;

    void prepare(const Step& step, const Indices& ids, Vec2) { span.prepare(step, ids, linear_drive); }
    void aim(const BodyPair& pair, const Frame& frame) { span.aim(pair, stretching(frame)); }
    void warm_start(Motion& motion) const { span.warm_start(motion); }
    template <bool biased>
    void solve(const Step& step, Motion& motion) {
        span.solve<biased>(step, motion);
    }
    Load load(const Frame&) const { return {span.passive_impulse() * span.row.n, 0.0f, 0.0f}; }
    Vec2 finish(const Step& step, const Indices& ids) const {
        span.finish(step, ids, linear_drive);
        return {0.0f, 0.0f};
    }
};

// Draws the anchors together with a bounded force, and turns to a target with a bounded torque:
//     speed + rate * error + compliance * impulse = 0.
// A spring has rate k / (c + h k) and compliance 1 / (h (c + h k)); a motor joint has only a rate, and
// friction neither.
struct Tether {
    PointPart point;
    DrivePart turn;
    Real rate, compliance, max_impulse, turn_rate;
    Vec2 bias;

    void prepare(const Step& step, const Indices& ids, Vec2 locks) {
        point.impulse = locks;
        turn.prepare(step, ids, angular_drive);
        max_impulse = drive_time(step) * gather(step.joints, ids, linear_drive + offsetof(Drive, lower)).w;
        const Quad spring = gather(step.joints, ids, linear_drive + offsetof(Drive, stiffness));
        const Real softness = reciprocal_or_zero(spring.y + step.h * spring.x);
        turn_rate = spring.w * step.inverse_dt;
        rate = spring.x * softness + turn_rate;
        compliance = softness * step.inverse_h;
    }
    void aim(const BodyPair& pair, const Frame& frame) {
        point.aim(pair, frame.arm_a, frame.arm_b, frame.gap, compliance);
        turn.aim(pair, turning(frame));
    }
    void warm_start(Motion& motion) const {
        turn.warm_start(motion);
        point.warm_start(motion);
    }
    template <bool biased>
    void solve(const Step& step, Motion& motion) {
        if (biased) {
            bias = rate * point.error;
            turn.speed = turn_rate * (turn.target - turn.position);
        }
        turn.solve<biased>(step, motion);
        const Vec2 v = motion.velocity_at(point.arm_a, point.arm_b);
        const Vec2 wanted = point.impulse - point.mass(v + bias + compliance * point.impulse);
        const Real size = sqrt(dot(wanted, wanted));
        point.revise(motion, select(size > max_impulse, max_impulse / size, 1.0f) * wanted);
    }
    Load load(const Frame&) const { return {point.impulse, turn.motor_impulse, 0.0f}; }
    Vec2 finish(const Step& step, const Indices& ids) const {
        turn.finish(step, ids, angular_drive);
        return point.impulse;
    }
};

}  // namespace physplug::PHYSPLUG_ISA
