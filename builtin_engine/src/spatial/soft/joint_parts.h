// The parts of joints in space, and the coordinates that they act on.
#pragma once

#include "soft/joint_parts.h"
#include "spatial/soft/body_pair.h"

namespace physplug::PHYSPLUG_ISA::in_space {

using Measure = BasicMeasure<Row>;
using LockPart = BasicLockPart<Row>;
using DrivePart = BasicDrivePart<Row>;

// A joint's geometry at one moment, in the world's axes.
struct Frame {
    Vec3 arm_a, arm_b;  // from the centres to the anchors
    Vec3 gap;           // from anchor A to anchor B
    Rot3 a, b;

    // B's turn in A's axes, the short way round.
    Rot3 relative() const {
        const Rot3 q = a.undo(b);
        return q.scaled(select(q.w < 0.0f, -1.0f, 1.0f));
    }
    Real twist() const {
        const Rot3 q = relative();
        return 2.0f * angle_of(q.w, q.v.x);
    }
};

// How far anchor B is along a direction that is fixed in A.
PHYSPLUG_OUTLINE inline Measure sliding(const BodyPair& pair, const Frame& frame, const Vec3& direction) {
    return {pair.along(direction, frame.arm_a + frame.gap, frame.arm_b), dot(direction, frame.gap)};
}

PHYSPLUG_OUTLINE inline Measure turning(const BodyPair& pair, const Vec3& axis, Real angle) {
    return {pair.about(axis), angle};
}

// The distance between the anchors. At zero it has no direction, and its row is empty.
inline Measure stretching(const BodyPair& pair, const Frame& frame) {
    const Real length = norm(frame.gap);
    return {pair.along(select(length > 1e-6f, 1.0f / length, 0.0f) * frame.gap, frame.arm_a, frame.arm_b),
            length};
}

// Impulses on B: the reaction, its torque about B's centre, and the motor's.
struct Load {
    Vec3 force, torque;
    Real effort;

    void add(const Row& row, Real impulse) {
        force += impulse * row.n;
        torque += impulse * row.b;
    }
    void add(const DrivePart& drive) {
        if (drive.is_active()) add(drive.row, drive.passive_impulse() + drive.motor_impulse);
    }
    void set_apart_motor(const DrivePart& drive, Vec3 axis) {
        effort = drive.motor_impulse;
        torque -= effort * axis;
    }
};

// Holds two points together.
struct PointPart {
    Vec3 arm_a, arm_b, error, impulse;
    Factors mass;

    // `compliance` is added to the diagonal of the inverse mass.
    PHYSPLUG_OUTLINE void aim(const BodyPair& pair, const Frame& frame, Real compliance = 0.0f) {
        arm_a = frame.arm_a;
        arm_b = frame.arm_b;
        error = frame.gap;
        const Real m = pair.mass_a + pair.mass_b + compliance;
        Matrix k = leverage(pair.inertia_a, arm_a) + leverage(pair.inertia_b, arm_b);
        k.diagonal += {m, m, m};
        mass = Factors(k, m);
    }
    void warm_start(Motion& motion) const { motion.push_at(arm_a, arm_b, impulse); }

    // An angle, as far as it can change with the points together (see LockPart::beside).
    PHYSPLUG_OUTLINE Measure turning(const BodyPair& pair, const Vec3& axis, Real angle) const {
        const Vec3 n = -mass.solve(cross(pair.inertia_a(axis), arm_a) + cross(pair.inertia_b(axis), arm_b));
        return {pair.row(n, axis + cross(arm_a, n), axis + cross(arm_b, n)), angle + dot(n, error)};
    }

    template <bool biased>
    void solve(const Step& step, Motion& motion) {
        const Vec3 v = motion.velocity_at(arm_a, arm_b);
        if (!biased) return revise(motion, impulse - mass.solve(v));
        const Vec3 push{push_speed(step, error.x), push_speed(step, error.y), push_speed(step, error.z)};
        revise(motion, step.joint.scale * (impulse - mass.solve(v + push)));
    }

    void revise(Motion& motion, Vec3 revised) {
        motion.push_at(arm_a, arm_b, revised - impulse);
        impulse = revised;
    }
    Load load() const { return {impulse, cross(arm_b, impulse), 0.0f}; }
};

PHYSPLUG_OUTLINE inline void put_beside(const BodyPair& pair, const LockPart* locks, int count,
                                        Measure& measure) {
    for (int i = 0; i < count; ++i) measure = locks[i].beside(pair, measure);
}

PHYSPLUG_OUTLINE inline void aim_lock(const BodyPair& pair, LockPart* locks, int index, Measure measure) {
    put_beside(pair, locks, index, measure);
    locks[index].aim(pair, measure);
}

// Locks that are each aimed beside those before, and so are solved together by being solved in turn.
template <int count>
struct Locks {
    LockPart lock[count];

    void aim(const BodyPair& pair, int index, const Measure& measure) {
        aim_lock(pair, lock, index, measure);
    }
    void aim(const BodyPair& pair, DrivePart& drive, Measure measure) const {
        put_beside(pair, lock, count, measure);
        drive.aim(pair, measure);
    }
    void warm_start(Motion& motion) const {
        for (const LockPart& each : lock) each.warm_start(motion);
    }
    template <bool biased>
    void solve(const Step& step, Motion& motion) {
        for (int i = count - 1; i >= 0; --i) lock[i].template solve<biased>(step, motion);
    }
    void add_to(Load& load) const {
        for (const LockPart& each : lock) load.add(each.row, each.impulse);
    }
};

}  // namespace physplug::PHYSPLUG_ISA::in_space
