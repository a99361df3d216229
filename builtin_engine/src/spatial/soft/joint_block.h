// What all two-body joints share: where their anchors are, the order of the stages, and their load.
#pragma once

#include "spatial/soft/joint_parts.h"

namespace physplug::PHYSPLUG_ISA::in_space {

// A joint's frame at the start of the step, and as the bodies move on. Only an `oriented` one has rotations.
template <bool oriented>
struct Anchors {
    Frame start;

    // Returns the joints' first row.
    PHYSPLUG_OUTLINE Quad prepare(const Step& step, const Indices& ids, int count, BodyPair& pair) {
        const auto row = [&](std::size_t offset) { return gather(step.joints, ids, offset); };
        const Quad head = row(offsetof(Joint, body_a));
        const Indices body_a(head.x), body_b(head.y);
        Placement a, b;
        pair.prepare(step, body_a, body_b, count, a, b);
        const auto centre = [&](const Indices& body) {
            return xyz(gather(step.bodies, body, offsetof(Body, local_centre)));
        };
        start.arm_a = a.rotation(xyz(row(offsetof(Joint, anchor_a))) - centre(body_a));
        start.arm_b = b.rotation(xyz(row(offsetof(Joint, anchor_b))) - centre(body_b));
        b.centre += xyz(row(offsetof(Joint, gap_offset)));
        start.gap = between_centres(a, b) + (start.arm_b - start.arm_a);
        if (oriented) {
            start.a = a.rotation * xyzw(row(offsetof(Joint, frame_a)));
            start.b = b.rotation * xyzw(row(offsetof(Joint, frame_b)));
        }
        return head;
    }

    PHYSPLUG_OUTLINE Frame now(const Step& step, const BodyPair& pair) const {
        const Rot3 a = xyzw(gather(step.shifts, pair.slot_a, offsetof(Shift, turn))),
                   b = xyzw(gather(step.shifts, pair.slot_b, offsetof(Shift, turn)));
        const Vec3 arm_a = a(start.arm_a), arm_b = b(start.arm_b);
        const Vec3 moved = xyz(gather(step.shifts, pair.slot_b)) - xyz(gather(step.shifts, pair.slot_a));
        const Vec3 gap = start.gap + (moved + ((arm_b - start.arm_b) - (arm_a - start.arm_a)));
        return {arm_a, arm_b, gap, oriented ? a * start.a : a, oriented ? b * start.b : b};
    }
};

// What a joint's parts take from the last step, and leave for the next.
struct Memory {
    Vec3 linear, angular;  // the impulses of its locks
    Real angle, steering;
};

PHYSPLUG_OUTLINE inline Memory recall(const Step& step, const Indices& ids, Real steering) {
    const auto forces = [&](std::size_t skipped) {
        return Real(step.warm_start_scale) *
               xyz(gather(step.joints, ids, offsetof(Joint, lock_force) + skipped));
    };
    return {forces(0), forces(sizeof(Quat)),
            gather(step.joints, ids, offsetof(Joint, load) + offsetof(JointLoad, torque)).w, steering};
}

PHYSPLUG_OUTLINE inline void remember(const Step& step, const Indices& ids, const Memory& memory,
                                      const Load& total) {
    const Real per_h = step.inverse_h, per_dt = step.inverse_dt;
    scatter(quad(per_h * memory.linear), quad(per_h * memory.angular), step.joints, ids,
            offsetof(Joint, lock_force));
    scatter(quad(per_dt * total.force, per_dt * total.effort), quad(per_dt * total.torque, memory.angle),
            step.joints, ids, offsetof(Joint, load));
}

// `Parts` is one of the structs in joints.h.
template <class Parts>
struct JointBlock {
    BodyPair pair;
    Parts parts;
    Anchors<Parts::oriented> anchors;
    Load total;  // with the torque about the anchor

    static void fetch(const Step& step, int id, Stage) {
        fetch_lines(step.joints[id], 0, Parts::oriented ? 256 : 128);
    }

    void prepare(const Step& step, const Indices& ids, int count, int) {
        parts.prepare(step, ids, recall(step, ids, anchors.prepare(step, ids, count, pair).z));
        parts.aim(pair, anchors.start);
        total = {zero(), zero(), 0.0f};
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
        const Frame frame = anchors.now(step, pair);
        parts.aim(pair, frame);
        Motion motion(pair, step.velocities);
        parts.template solve<false>(step, motion);
        motion.write(step.velocities);
        if (!last_iteration) return;
        const Load load = parts.load(frame);
        total.force += load.force;
        if (Parts::twists) {
            total.torque += load.torque - cross(frame.arm_b, load.force);
            total.effort += load.effort;
        }
    }

    void finish(const Step& step, Indices ids, int count, int) {
        ids.keep_first(count);
        remember(step, ids, parts.finish(step, ids), total);
    }
};

}  // namespace physplug::PHYSPLUG_ISA::in_space
