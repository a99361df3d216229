// One of the two coordinates that a pulley or a gear couples.
#pragma once

#include "soft/coupling_block.h"
#include "spatial/soft/joints.h"

namespace physplug::PHYSPLUG_ISA::in_space {

struct Coordinate {
    using Step = spatial::Step;
    using Motion = in_space::Motion;

    BodyPair pair;
    Anchors<true> anchors;
    JointKind kind;  // whose coordinate it is: a distance, a slider's travel, or a hinge's angle
    Real angle;
    Row row;
    Vec3 arm;
    Load load;

    void prepare_geared(const Step& step, int joint) {
        anchors.prepare(step, Indices(&joint, 1), 1, pair);
        kind = step.joints[joint].kind;
        angle = step.joints[joint].angle;
        load = {zero(), zero(), 0.0f};
    }

    // The rope from a point of the world, which is body 0, to an anchor.
    void prepare_rope(const Step& step, int body, Vec anchor, Vec ground, Vec ground_low) {
        const int world = 0;
        Placement origin, at;
        pair.prepare(step, Indices(&world, 1), Indices(&body, 1), 1, origin, at);
        origin.centre = ground.as<Real>();
        origin.centre_low = ground_low.as<Real>();
        const Vec3 to_anchor = at.rotation((anchor - step.bodies[body].local_centre).as<Real>());
        anchors.start = {zero(), to_anchor, between_centres(origin, at) + to_anchor, origin.rotation,
                         origin.rotation};
        kind = distance;
        load = {zero(), zero(), 0.0f};
    }

    // Aims the row, scaled by `factor`, and returns the coordinate times the same.
    PHYSPLUG_OUTLINE Real aim(const Step& step, Real factor, bool at_start) {
        const Frame frame = at_start ? anchors.start : anchors.now(step, pair);
        const Vec3 axis = Axes3(frame.a).x;
        if (kind == hinge) follow(angle, frame.twist());
        const auto [unit, value] = kind == slider  ? sliding(pair, frame, axis)
                                   : kind == hinge ? turning(pair, axis, angle)
                                                   : stretching(pair, frame);
        row = pair.row(factor * unit.n, factor * unit.a, factor * unit.b);
        arm = frame.arm_b;
        return factor * value;
    }

    struct End {
        int slot;
        Vec3 linear, angular, velocity, spin;  // the last two from a unit impulse

        Real coupling(const End& other) const {
            return dot(linear, other.velocity) + dot(angular, other.spin);
        }
    };
    End end_a() const { return {pair.slot_a.lane[0], -row.n, -row.a, -pair.mass_a * row.n, -row.spin_a}; }
    End end_b() const { return {pair.slot_b.lane[0], row.n, row.b, pair.mass_b * row.n, row.spin_b}; }

    void add_load(Real impulse) {
        load.force += impulse * row.n;
        load.torque += impulse * (row.b - cross(arm, row.n));
    }
    void put_load(const Step& step, const Indices& ids) const {
        const Real rate = step.inverse_dt;
        scatter(quad(rate * load.force), quad(rate * load.torque), step.joints, ids, offsetof(Joint, load));
    }
};

}  // namespace physplug::PHYSPLUG_ISA::in_space
