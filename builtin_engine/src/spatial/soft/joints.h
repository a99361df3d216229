// The two-body joints, each a short list of parts. Their axes are those of `Frame`: x is the joint's axis.
#pragma once

#include "spatial/soft/joint_block.h"

namespace physplug::PHYSPLUG_ISA::in_space {

inline constexpr std::size_t linear_drive = offsetof(Joint, linear), angular_drive = offsetof(Joint, angular),
                             second_drive = offsetof(Joint, second);

struct Oriented {
    static constexpr bool oriented = true, twists = true;
};
struct Unoriented {
    static constexpr bool oriented = false, twists = false;
};

// Gives a wrapped angle the whole turns that bring it nearest to the last.
PHYSPLUG_INLINE void follow(Real& angle, Real wrapped) { angle = wrapped + whole_turns(angle - wrapped); }

// The two angles of  Rx(first) Ry(second),  and the lean that would take B out of that form.
struct Cardan {
    Vec3 first_axis, second_axis, lean_axis;
    Real first, second, lean;

    PHYSPLUG_OUTLINE Cardan(const Axes3& a, const Axes3& b)
        : first_axis(a.x),
          second_axis(b.y),
          lean_axis(cross(b.y, a.x)),
          first(angle_of(dot(b.y, a.y), dot(b.y, a.z))),
          second(angle_of(dot(a.x, b.x), dot(a.x, b.z))),
          lean(dot(a.x, b.y)) {}
};

struct Ball : Unoriented {
    PointPart point;

    void prepare(const Step&, const Indices&, const Memory& memory) { point.impulse = memory.linear; }
    void aim(const BodyPair& pair, const Frame& frame) { point.aim(pair, frame); }
    void warm_start(Motion& motion) const { point.warm_start(motion); }
    template <bool biased>
    void solve(const Step& step, Motion& motion) {
        point.solve<biased>(step, motion);
    }
    Load load(const Frame&) const { return point.load(); }
    Memory finish(const Step&, const Indices&) const { return {point.impulse, zero(), 0.0f}; }
};

struct Socket : Oriented {
    PointPart point;
    DrivePart twist, swing;
    Vec3 twist_axis;
    Real angle;
    // A spring on each part of the rotation vector. They share their settings, and keep their forces as locks
    // do.
    DrivePart springs[3];

    void prepare(const Step& step, const Indices& ids, const Memory& memory) {
        point.impulse = memory.linear;
        angle = memory.angle;
        twist.prepare(step, ids, angular_drive);
        swing.prepare(step, ids, second_drive);
        springs[0].prepare(step, ids, offsetof(Joint, rest));
        if (!springs[0].has_spring) return;
        const Mask sprung = springs[0].resistance > 0.0f;
        const Real impulses[] = {memory.angular.x, memory.angular.y, memory.angular.z};
        springs[1] = springs[2] = springs[0];
        for (int i = 0; i < 3; ++i) springs[i].spring_impulse = select(sprung, impulses[i], 0.0f);
    }
    int spring_count() const { return springs[0].has_spring ? 3 : 0; }

    PHYSPLUG_OUTLINE void aim(const BodyPair& pair, const Frame& frame) {
        point.aim(pair, frame);
        const Axes3 a = frame.a;
        const Vec3 b = Axes3(frame.b).x, bend = cross(a.x, b);
        const Real cosine = dot(a.x, b), sine = norm(bend);
        twist_axis = (1.0f / max(1.0f + cosine, 0.01f)) * (a.x + b);
        follow(angle, frame.twist());
        if (twist.is_active()) twist.aim(pair, point.turning(pair, twist_axis, angle));
        if (swing.is_active())
            swing.aim(pair, point.turning(pair, select(sine > 1e-6f, 1.0f / sine, 0.0f) * bend,
                                          angle_of(cosine, sine)));
        if (!springs[0].has_spring) return;
        const Vec3 turn = rotation_vector(frame.relative());
        springs[0].aim(pair, point.turning(pair, a.x, turn.x));
        springs[1].aim(pair, point.turning(pair, a.y, turn.y));
        springs[2].aim(pair, point.turning(pair, a.z, turn.z));
    }
    void warm_start(Motion& motion) const {
        for (int i = 0; i < spring_count(); ++i) springs[i].warm_start(motion);
        twist.warm_start(motion);
        swing.warm_start(motion);
        point.warm_start(motion);
    }
    template <bool biased>
    void solve(const Step& step, Motion& motion) {
        for (int i = 0; i < spring_count(); ++i) springs[i].solve<biased>(step, motion);
        twist.solve<biased>(step, motion);
        swing.solve<biased>(step, motion);
        point.solve<biased>(step, motion);
    }
    Load load(const Frame&) const {
        Load load = point.load();
        for (int i = 0; i < spring_count(); ++i) load.add(springs[i]);
        load.add(twist);
        load.add(swing);
        load.set_apart_motor(twist, twist_axis);
        return load;
    }
    Memory finish(const Step& step, const Indices& ids) const {
        twist.finish(step, ids, angular_drive);
        swing.finish(step, ids, second_drive);
        if (!springs[0].has_spring) return {point.impulse, zero(), angle};
        return {
            point.impulse,
            Vec3{springs[0].spring_impulse, springs[1].spring_impulse, springs[2].spring_impulse} + zero(),
            angle};
    }
};

struct Hinge : Oriented {
    PointPart point;
    Locks<2> locks;
    DrivePart turn;
    Axes3 axes;
    Real angle;

    // The locks' torque is kept in the world's axes, where it stays put however fast either body spins.
    Vec3 torque() const { return locks.lock[0].impulse * axes.y + locks.lock[1].impulse * axes.z; }

    void prepare(const Step& step, const Indices& ids, const Memory& memory) {
        point.impulse = memory.linear;
        angle = memory.angle;
        axes.y = memory.angular;
        axes.z = zero();
        locks.lock[0].impulse = 1.0f;
        locks.lock[1].impulse = 0.0f;
        turn.prepare(step, ids, angular_drive);
    }
    PHYSPLUG_OUTLINE void aim(const BodyPair& pair, const Frame& frame) {
        const Vec3 held = torque();
        axes = frame.a;
        locks.lock[0].impulse = dot(held, axes.y);
        locks.lock[1].impulse = dot(held, axes.z);
        point.aim(pair, frame);
        // The swing's error comes from its half angle, whose sine stays large with the hinge inside out.
        const Rot3 q = frame.relative();
        const Real share = 2.0f * reciprocal_or_zero(sqrt(q.w * q.w + q.v.x * q.v.x));
        locks.aim(pair, 0, point.turning(pair, axes.y, share * (q.w * q.v.y - q.v.x * q.v.z)));
        locks.aim(pair, 1, point.turning(pair, axes.z, share * (q.w * q.v.z + q.v.x * q.v.y)));
        follow(angle, 2.0f * angle_of(q.w, q.v.x));
        if (turn.is_active()) locks.aim(pair, turn, point.turning(pair, axes.x, angle));
    }
    void warm_start(Motion& motion) const {
        turn.warm_start(motion);
        locks.warm_start(motion);
        point.warm_start(motion);
    }
    template <bool biased>
    void solve(const Step& step, Motion& motion) {
        turn.solve<biased>(step, motion);
        locks.solve<biased>(step, motion);
        point.solve<biased>(step, motion);
    }
    Load load(const Frame&) const {
        Load load = point.load();
        locks.add_to(load);
        load.add(turn);
        load.set_apart_motor(turn, axes.x);
        return load;
    }
    Memory finish(const Step& step, const Indices& ids) const {
        turn.finish(step, ids, angular_drive);
        return {point.impulse, torque(), angle};
    }
};

struct Universal : Oriented {
    PointPart point;
    Locks<1> lean;
    DrivePart first, second;
    Real angle;

    void prepare(const Step& step, const Indices& ids, const Memory& memory) {
        point.impulse = memory.linear;
        lean.lock[0].impulse = memory.angular.x;
        angle = memory.angle;
        first.prepare(step, ids, angular_drive);
        second.prepare(step, ids, second_drive);
    }
    PHYSPLUG_OUTLINE void aim(const BodyPair& pair, const Frame& frame) {
        const Cardan cardan(frame.a, frame.b);
        point.aim(pair, frame);
        lean.aim(pair, 0, point.turning(pair, cardan.lean_axis, cardan.lean));
        follow(angle, cardan.first);
        if (first.is_active()) lean.aim(pair, first, point.turning(pair, cardan.first_axis, angle));
        if (second.is_active())
            lean.aim(pair, second, point.turning(pair, cardan.second_axis, cardan.second));
    }
    void warm_start(Motion& motion) const {
        first.warm_start(motion);
        second.warm_start(motion);
        lean.warm_start(motion);
        point.warm_start(motion);
    }
    template <bool biased>
    void solve(const Step& step, Motion& motion) {
        first.solve<biased>(step, motion);
        second.solve<biased>(step, motion);
        lean.solve<biased>(step, motion);
        point.solve<biased>(step, motion);
    }
    Load load(const Frame& frame) const {
        Load load = point.load();
        lean.add_to(load);
        load.add(first);
        load.add(second);
        load.set_apart_motor(first, Axes3(frame.a).x);
        return load;
    }
    Memory finish(const Step& step, const Indices& ids) const {
        first.finish(step, ids, angular_drive);
        second.finish(step, ids, second_drive);
        return {point.impulse, {lean.lock[0].impulse, 0.0f, 0.0f}, angle};
    }
};

struct Slider : Oriented {
    Locks<5> locks;  // three angles and two sides
    DrivePart travel;

    void prepare(const Step& step, const Indices& ids, const Memory& memory) {
        const Real impulses[] = {memory.angular.x, memory.angular.y, memory.angular.z, memory.linear.y,
                                 memory.linear.z};
        for (int i = 0; i < 5; ++i) locks.lock[i].impulse = impulses[i];
        travel.prepare(step, ids, linear_drive);
    }
    PHYSPLUG_OUTLINE void aim(const BodyPair& pair, const Frame& frame) {
        const Axes3 a = frame.a;
        const Vec3 turn = 2.0f * frame.relative().v;
        locks.aim(pair, 0, turning(pair, a.x, turn.x));
        locks.aim(pair, 1, turning(pair, a.y, turn.y));
        locks.aim(pair, 2, turning(pair, a.z, turn.z));
        locks.aim(pair, 3, sliding(pair, frame, a.y));
        locks.aim(pair, 4, sliding(pair, frame, a.z));
        if (travel.is_active()) locks.aim(pair, travel, sliding(pair, frame, a.x));
    }
    void warm_start(Motion& motion) const {
        travel.warm_start(motion);
        locks.warm_start(motion);
    }
    template <bool biased>
    void solve(const Step& step, Motion& motion) {
        travel.solve<biased>(step, motion);
        locks.solve<biased>(step, motion);
    }
    Load load(const Frame& frame) const {
        const Vec3 motor = travel.motor_impulse * Axes3(frame.a).x;
        Load load{-motor, cross(motor, frame.arm_b), travel.motor_impulse};
        locks.add_to(load);
        load.add(travel);
        return load;
    }
    Memory finish(const Step& step, const Indices& ids) const {
        travel.finish(step, ids, linear_drive);
        const LockPart* lock = locks.lock;
        return {{0.0f, lock[3].impulse, lock[4].impulse},
                {lock[0].impulse, lock[1].impulse, lock[2].impulse},
                0.0f};
    }
};

struct Wheel : Oriented {
    Locks<4> locks;  // steering, lean and two sides
    DrivePart travel, turn;
    Real angle, steering;

    void prepare(const Step& step, const Indices& ids, const Memory& memory) {
        const Real impulses[] = {memory.angular.x, memory.angular.z, memory.linear.y, memory.linear.z};
        for (int i = 0; i < 4; ++i) locks.lock[i].impulse = impulses[i];
        angle = memory.angle;
        steering = memory.steering;
        travel.prepare(step, ids, linear_drive);
        turn.prepare(step, ids, angular_drive);
    }
    PHYSPLUG_OUTLINE void aim(const BodyPair& pair, const Frame& frame) {
        const Axes3 a = frame.a;
        const Cardan cardan(a, frame.b);
        const Real astray = cardan.first - steering;
        locks.aim(pair, 0, turning(pair, a.x, astray - whole_turns(astray)));
        locks.aim(pair, 1, turning(pair, cardan.lean_axis, cardan.lean));
        locks.aim(pair, 2, sliding(pair, frame, a.y));
        locks.aim(pair, 3, sliding(pair, frame, a.z));
        follow(angle, cardan.second);
        if (travel.is_active()) locks.aim(pair, travel, sliding(pair, frame, a.x));
        if (turn.is_active()) locks.aim(pair, turn, turning(pair, cardan.second_axis, angle));
    }
    void warm_start(Motion& motion) const {
        turn.warm_start(motion);
        travel.warm_start(motion);
        locks.warm_start(motion);
    }
    template <bool biased>
    void solve(const Step& step, Motion& motion) {
        turn.solve<biased>(step, motion);
        travel.solve<biased>(step, motion);
        locks.solve<biased>(step, motion);
    }
    Load load(const Frame& frame) const {
        Load load{zero(), zero(), 0.0f};
        locks.add_to(load);
        load.add(travel);
        load.add(turn);
        load.set_apart_motor(turn, Axes3(frame.b).y);
        return load;
    }
    Memory finish(const Step& step, const Indices& ids) const {
        travel.finish(step, ids, linear_drive);
        turn.finish(step, ids, angular_drive);
        const LockPart* lock = locks.lock;
        return {{0.0f, lock[2].impulse, lock[3].impulse}, {lock[0].impulse, 0.0f, lock[1].impulse}, angle};
    }
};

struct Distance : Unoriented {
    DrivePart span;

    void prepare(const Step& step, const Indices& ids, const Memory&) {
        span.prepare(step, ids, linear_drive);
    }
    void aim(const BodyPair& pair, const Frame& frame) { span.aim(pair, stretching(pair, frame)); }
    void warm_start(Motion& motion) const { span.warm_start(motion); }
    template <bool biased>
    void solve(const Step& step, Motion& motion) {
        span.solve<biased>(step, motion);
    }
    Load load(const Frame&) const { return {span.passive_impulse() * span.row.n, zero(), 0.0f}; }
    Memory finish(const Step& step, const Indices& ids) const {
        span.finish(step, ids, linear_drive);
        return {zero(), zero(), 0.0f};
    }
};

// Draws the anchors together with a bounded force, as in the plane, and brakes turning with a bounded torque.
struct Tether {
    static constexpr bool oriented = false, twists = true;

    PointPart point;
    Factors turning_mass;
    Vec3 brake, bias;
    Real rate, compliance, max_impulse, max_brake;

    void prepare(const Step& step, const Indices& ids, const Memory& memory) {
        point.impulse = memory.linear;
        brake = memory.angular;
        max_impulse = drive_time(step) * gather(step.joints, ids, linear_drive).w;
        max_brake = drive_time(step) * gather(step.joints, ids, angular_drive).w;
        const Quad spring = gather(step.joints, ids, linear_drive + offsetof(Drive, stiffness));
        const Real softness = reciprocal_or_zero(spring.y + step.h * spring.x);
        rate = spring.x * softness + spring.w * step.inverse_dt;
        compliance = softness * step.inverse_h;
    }
    PHYSPLUG_OUTLINE void aim(const BodyPair& pair, const Frame& frame) {
        point.aim(pair, frame, compliance);
        turning_mass = Factors(pair.inertia_a + pair.inertia_b, 0.0f);
    }
    void warm_start(Motion& motion) const {
        motion.push(zero(), brake, brake);
        point.warm_start(motion);
    }
    template <bool biased>
    void solve(const Step&, Motion& motion) {
        if (biased) bias = rate * point.error;
        const Vec3 before = brake;
        brake = capped(brake - turning_mass.solve(motion.spin_b - motion.spin_a), max_brake);
        motion.push(zero(), brake - before, brake - before);
        const Vec3 v = motion.velocity_at(point.arm_a, point.arm_b);
        point.revise(motion, capped(point.impulse - point.mass.solve(v + bias + compliance * point.impulse),
                                    max_impulse));
    }
    Load load(const Frame&) const { return {point.impulse, point.load().torque + brake, 0.0f}; }
    Memory finish(const Step&, const Indices&) const { return {point.impulse, brake, 0.0f}; }
};

}  // namespace physplug::PHYSPLUG_ISA::in_space
