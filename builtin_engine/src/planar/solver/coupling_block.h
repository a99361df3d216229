// Pulleys and gears hold  first + ratio * second = total,  each coordinate having its own pair of bodies.
// The pairs may share bodies, so these are solved one at a time.
#pragma once

#include "planar/solver/joints.h"

namespace physplug::PHYSPLUG_ISA {

static_assert(width == 1);

struct Coordinate {
    BodyPair pair;
    Anchors anchors;
    JointKind kind;  // whose coordinate it is: a distance, a slider's travel, or else an angle
    Row row;
    Vec2 arm;

    // Aims the row, scaled by `factor`, and returns the coordinate times the same.
    Real aim(const Frame& frame, Real factor) {
        const auto [unit, value] = kind == slider     ? sliding(frame, frame.axis)
                                   : kind == distance ? stretching(frame)
                                                      : turning(frame);
        row = {factor * unit.n, factor * unit.a, factor * unit.b}, arm = frame.arm_b;
        return factor * value;
    }
};

template <JointKind kind>
struct CouplingBlock {
    Coordinate first, second;
    Real ratio, total, mass, error, impulse;
    Load load;

    static void fetch(const Step&, int, Stage) {}

    void prepare(const Step& step, const Indices& ids, int, int) {
        const Joint& joint = step.joints[ids.lane[0]];
        if (kind == gear) {
            prepare_geared(step, joint.geared[0], first), prepare_geared(step, joint.geared[1], second);
        } else {
            prepare_rope(step, joint.body_a, joint.anchor_a, joint.ground_a, first);
            prepare_rope(step, joint.body_b, joint.anchor_b, joint.ground_b, second);
        }
        ratio = joint.ratio, total = joint.total, impulse = step.warmth * joint.lock_force[0];
        load = {{0.0f, 0.0f}, 0.0f, 0.0f};
        aim(first.anchors.start, second.anchors.start);
    }

    void warm_start(const Step& step, int) { push(step, impulse); }

    void solve(const Step& step, int) {
        revise(step, step.joint.scale * (impulse - mass * (speed(step) + push_speed(step, error))));
    }

    void relax(const Step& step, bool last_iteration) {
        aim(first.anchors.now(step, {first.pair, step.velocities}),
            second.anchors.now(step, {second.pair, step.velocities}));
        revise(step, impulse - mass * speed(step));
        if (!last_iteration) return;
        load.force += impulse * second.row.n;
        load.torque += impulse * (second.row.b - cross(second.arm, second.row.n));
    }

    void finish(const Step& step, const Indices& ids, int, int) {
        const Real rate = step.inverse_dt;
        step.joints[ids.lane[0]].lock_force[0] = step.inverse_h * impulse.v;
        scatter({rate * load.force.x, rate * load.force.y, rate * load.torque, 0.0f}, step.joints, ids,
                offsetof(Joint, load));
    }

private:
    static void prepare_geared(const Step& step, int joint, Coordinate& coordinate) {
        coordinate.anchors.prepare(step, Indices(&joint, 1), 1, coordinate.pair);
        coordinate.kind = step.joints[joint].kind;
    }

    // The rope from a point of the world, which is body 0, to an anchor.
    static void prepare_rope(const Step& step, int body, const Vec& anchor, const Vec& ground,
                             Coordinate& coordinate) {
        const int world = 0;
        Placement unused, at;
        coordinate.pair.prepare(step, Indices(&world, 1), Indices(&body, 1), 1, unused, at);
        const Vec& centre = step.bodies[body].local_centre;
        const Vec2 arm = at.rotation({anchor.x - centre.x, anchor.y - centre.y}), zero{0.0f, 0.0f};
        coordinate.anchors.start = {zero, arm, at.centre - Vec2{ground.x, ground.y} + arm, zero, 0.0f};
        coordinate.kind = distance;
    }

    void aim(const Frame& first_frame, const Frame& second_frame) {
        error = first.aim(first_frame, 1.0f) + second.aim(second_frame, ratio) - total;
        struct End {
            int slot;
            Real mass, inertia;
            Vec2 linear;
            Real angular;
        };
        const auto a = [](const Coordinate& c) {
            return End{c.pair.slot_a.lane[0], c.pair.mass_a, c.pair.inertia_a, -c.row.n, -c.row.a};
        };
        const auto b = [](const Coordinate& c) {
            return End{c.pair.slot_b.lane[0], c.pair.mass_b, c.pair.inertia_b, c.row.n, c.row.b};
        };
        const End ends[] = {a(first), b(first), a(second), b(second)};
        Real inverse_mass = 0.0f;
        for (const End& p : ends) {
            for (const End& q : ends) {
                if (p.slot == q.slot)
                    inverse_mass += p.mass * dot(p.linear, q.linear) + p.inertia * p.angular * q.angular;
            }
        }
        mass = reciprocal_or_zero(inverse_mass);
    }

    Real speed(const Step& step) const {
        return Motion(first.pair, step.velocities).speed(first.row) +
               Motion(second.pair, step.velocities).speed(second.row);
    }

    void push(const Step& step, Real amount) const {
        const auto push_pair = [&](const Coordinate& coordinate) {
            Motion motion(coordinate.pair, step.velocities);
            motion.push(coordinate.row, amount);
            motion.write(step.velocities);
        };
        push_pair(first), push_pair(second);
    }

    void revise(const Step& step, Real revised) {
        push(step, revised - impulse);
        impulse = revised;
    }
};

}  // namespace physplug::PHYSPLUG_ISA
