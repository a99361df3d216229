// Pulleys and gears hold  first + ratio * second = total,  each coordinate having its own pair of bodies.
// The pairs may share bodies, so these are solved one at a time.
#pragma once

#include <initializer_list>

#include "soft/joint_parts.h"
#include "soft/kernel.h"

namespace physplug::PHYSPLUG_ISA {

static_assert(width == 1);

template <class Coordinate, bool is_gear>
struct CouplingBlock {
    using Step = typename Coordinate::Step;
    using Motion = typename Coordinate::Motion;

    Coordinate first, second;
    Real ratio, total, mass, error, impulse;

    static void fetch(const Step&, int, Stage) {}

    void prepare(const Step& step, const Indices& ids, int, int) {
        const auto& joint = step.joints[ids.lane[0]];
        if (is_gear) {
            first.prepare_geared(step, joint.geared[0]);
            second.prepare_geared(step, joint.geared[1]);
        } else {
            first.prepare_rope(step, joint.body_a, joint.anchor_a, joint.ground[0], joint.ground_low[0]);
            second.prepare_rope(step, joint.body_b, joint.anchor_b, joint.ground[1], joint.ground_low[1]);
        }
        ratio = joint.ratio;
        total = joint.total;
        impulse = step.warm_start_scale * joint.lock_force[0];
        aim(step, true);
    }

    void warm_start(const Step& step, int) { push(step, impulse); }

    void solve(const Step& step, int) {
        revise(step, step.joint.scale * (impulse - mass * (speed(step) + push_speed(step, error))));
    }

    void relax(const Step& step, bool last_iteration) {
        aim(step, false);
        revise(step, impulse - mass * speed(step));
        if (last_iteration) second.add_load(impulse);
    }

    void finish(const Step& step, const Indices& ids, int, int) {
        step.joints[ids.lane[0]].lock_force[0] = step.inverse_h * impulse.v;
        second.put_load(step, ids);
    }

private:
    void aim(const Step& step, bool at_start) {
        error = first.aim(step, 1.0f, at_start) + second.aim(step, ratio, at_start) - total;
        const typename Coordinate::End ends[] = {first.end_a(), first.end_b(), second.end_a(),
                                                 second.end_b()};
        Real inverse_mass = 0.0f;
        for (const auto& p : ends) {
            for (const auto& q : ends) {
                if (p.slot == q.slot) inverse_mass += p.coupling(q);
            }
        }
        mass = reciprocal_or_zero(inverse_mass);
    }

    Real speed(const Step& step) const {
        return Motion(first.pair, step.velocities).speed(first.row) +
               Motion(second.pair, step.velocities).speed(second.row);
    }

    void push(const Step& step, Real amount) const {
        for (const Coordinate* coordinate : {&first, &second}) {
            Motion motion(coordinate->pair, step.velocities);
            motion.push(coordinate->row, amount);
            motion.write(step.velocities);
        }
    }

    void revise(const Step& step, Real revised) {
        push(step, revised - impulse);
        impulse = revised;
    }
};

template <class Coordinate>
using PulleyBlock = CouplingBlock<Coordinate, false>;
template <class Coordinate>
using GearBlock = CouplingBlock<Coordinate, true>;

}  // namespace physplug::PHYSPLUG_ISA
