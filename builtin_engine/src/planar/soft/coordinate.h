// One of the two coordinates that a pulley or a gear couples.
#pragma once

#include "planar/soft/joints.h"
#include "soft/coupling_block.h"

namespace physplug::PHYSPLUG_ISA {

struct Coordinate {
    using Step = planar::Step;
    using Motion = PHYSPLUG_ISA::Motion;

    BodyPair pair;
    Anchors anchors;
    JointKind kind;  // whose coordinate it is: a distance, a slider's travel, or else an angle
    Row row;
    Vec2 arm;
    Load load;

    void prepare_geared(const Step& step, int joint) {
        anchors.prepare(step, Indices(&joint, 1), 1, pair);
        kind = step.joints[joint].kind;
        load = {{0.0f, 0.0f}, 0.0f, 0.0f};
    }

    // The rope from a point of the world, which is body 0, to an anchor.
    void prepare_rope(const Step& step, int body, Vec anchor, Vec ground, Vec ground_low) {
        const int world = 0;
        Placement pulley, at;
        pair.prepare(step, Indices(&world, 1), Indices(&body, 1), 1, pulley, at);
        pulley.centre = ground.as<Real>();
        pulley.centre_low = ground_low.as<Real>();
        const Vec& centre = step.bodies[body].local_centre;
        const Vec2 to_anchor = at.rotation({anchor.x - centre.x, anchor.y - centre.y}), zero{0.0f, 0.0f};
        anchors.start = {zero, to_anchor, between_centres(pulley, at) + to_anchor, zero, 0.0f};
        kind = distance;
        load = {zero, 0.0f, 0.0f};
    }

    // Aims the row, scaled by `factor`, and returns the coordinate times the same.
    Real aim(const Step& step, Real factor, bool at_start) {
        const Frame frame = at_start ? anchors.start : anchors.now(step, {pair, step.velocities});
        const auto [unit, value] = kind == slider     ? sliding(frame, frame.axis)
                                   : kind == distance ? stretching(frame)
                                                      : turning(frame);
        row = {factor * unit.n, factor * unit.a, factor * unit.b};
        arm = frame.arm_b;
        return factor * value;
    }

    struct End {
        int slot;
        Real mass, inertia;
        Vec2 linear;
        Real angular;

        Real coupling(const End& other) const {
            return mass * dot(linear, other.linear) + inertia * angular * other.angular;
        }
    };
    End end_a() const { return {pair.slot_a.lane[0], pair.mass_a, pair.inertia_a, -row.n, -row.a}; }
    End end_b() const { return {pair.slot_b.lane[0], pair.mass_b, pair.inertia_b, row.n, row.b}; }

    void add_load(Real impulse) {
        load.force += impulse * row.n;
        load.torque += impulse * (row.b - cross(arm, row.n));
    }
    void put_load(const Step& step, const Indices& ids) const {
        const Real rate = step.inverse_dt;
        scatter({rate * load.force.x, rate * load.force.y, rate * load.torque, 0.0f}, step.joints, ids,
                offsetof(Joint, load));
    }
};

}  // namespace physplug::PHYSPLUG_ISA
