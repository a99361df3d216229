// What all two-body joints share: where their anchors are, the order of the stages, and their load.
#pragma once

#include "planar/soft/joint_parts.h"

namespace physplug::PHYSPLUG_ISA {

// A joint's geometry at one moment, in the world's axes.
struct Frame {
    Vec2 arm_a, arm_b;  // from the centres to the anchors
    Vec2 gap;           // from anchor A to anchor B
    Vec2 axis;
    Real angle;
};

// A joint's frame at the start of the step, and as the bodies move on.
struct Anchors {
    Frame start;

    // Returns the joints' row that holds their axis and lock forces.
    Quad prepare(const Step& step, const Indices& ids, int count, BodyPair& pair) {
        const Quad head = gather(step.joints, ids, offsetof(Joint, body_a));
        const Indices body_a(head.x), body_b(head.y);
        Placement a, b;
        pair.prepare(step, body_a, body_b, count, a, b);
        const Quad local = gather(step.joints, ids, offsetof(Joint, anchor_a));
        const Quad centre_a = gather(step.bodies, body_a, offsetof(Body, local_centre));
        const Quad centre_b = gather(step.bodies, body_b, offsetof(Body, local_centre));
        const Quad axis = gather(step.joints, ids, offsetof(Joint, axis));
        start.arm_a = a.rotation({local.x - centre_a.x, local.y - centre_a.y});
        start.arm_b = b.rotation({local.z - centre_b.x, local.w - centre_b.y});
        const Quad offset = gather(step.joints, ids, offsetof(Joint, gap_offset));
        b.centre += {offset.x, offset.y};
        start.gap = between_centres(a, b) + (start.arm_b - start.arm_a);
        start.axis = a.rotation({axis.x, axis.y});
        const Real angle = b.angle - a.angle - head.z;
        start.angle = angle + whole_turns(head.w - angle);
        return axis;
    }

    Frame now(const Step& step, const Motion& motion) const {
        const Quad a = gather(step.shifts, motion.pair.slot_a), b = gather(step.shifts, motion.pair.slot_b);
        const Rot2 turn_a{a.z, a.w}, turn_b{b.z, b.w};
        const Vec2 arm_a = turn_a(start.arm_a), arm_b = turn_b(start.arm_b);
        const Vec2 moved = Vec2{b.x - a.x, b.y - a.y} + ((arm_b - start.arm_b) - (arm_a - start.arm_a));
        return {arm_a, arm_b, start.gap + moved, turn_a(start.axis), start.angle + (motion.b.w - motion.a.w)};
    }
};

// Impulses on B: the reaction, its torque about the anchor, and the motor's.
struct Load {
    Vec2 force;
    Real torque, effort;
};

// `Parts` is one of the structs in joints.h.
template <class Parts>
struct JointBlock {
    BodyPair pair;
    Anchors anchors;
    Parts parts;
    Load total;
    Real angle;

    static void fetch(const Step& step, int id, Stage stage) {
        fetch_lines(step.joints[id], 0, stage == Stage::finish ? 64 : 128);
    }

    void prepare(const Step& step, const Indices& ids, int count, int) {
        const Quad row = anchors.prepare(step, ids, count, pair);
        parts.prepare(step, ids, step.warm_start_scale * Vec2{row.z, row.w});
        parts.aim(pair, anchors.start);
        total = {{0.0f, 0.0f}, 0.0f, 0.0f};
    }

    void warm_start(const Step& step, int) {
        Motion motion(pair, step.velocities);
        parts.warm_start(motion);
        motion.write(step.velocities);
    }

    void solve(const Step& step, int) {
        Motion motion(pair, step.velocities);
        parts.template solve<true>(step, motion);
        motion.write(step.velocities);
    }

    void relax(const Step& step, bool last_iteration) {
        Motion motion(pair, step.velocities);
        const Frame frame = anchors.now(step, motion);
        angle = frame.angle;
        parts.aim(pair, frame);
        parts.template solve<false>(step, motion);
        motion.write(step.velocities);
        if (!last_iteration) return;
        const Load load = parts.load(frame);
        total = {total.force + load.force, total.torque + load.torque, total.effort + load.effort};
    }

    void finish(const Step& step, Indices ids, int count, int) {
        ids.keep_first(count);
        const Vec2 lock_force = step.inverse_h * parts.finish(step, ids);
        const Real rate = step.inverse_dt;
        scatter({rate * total.force.x, rate * total.force.y, rate * total.torque, rate * total.effort},
                step.joints, ids, offsetof(Joint, load));
        float values[3][width];
        const Real lanes[3] = {angle, lock_force.x, lock_force.y};
        std::memcpy(values, lanes, sizeof values);
        for (int i = 0; i < width && i < count; ++i) {
            Joint& joint = step.joints[ids.lane[i]];
            joint.angle = values[0][i];
            joint.lock_force[0] = values[1][i];
            joint.lock_force[1] = values[2][i];
        }
    }
};

}  // namespace physplug::PHYSPLUG_ISA
