// Integration. Over a sub-step h, under acceleration a and damping c:
//     v <- v exp(-c h) + a (1 - exp(-c h)) / c,    x <- x + h v
#pragma once

#include "planar/soft/body_pair.h"
#include "soft/damping.h"

namespace physplug::PHYSPLUG_ISA {

struct BodyBlock {
    Vec2 gain;
    Real spin_gain, decay, spin_decay;

    static void fetch(const Step& step, int id, Stage) { fetch_lines(step.bodies[id]); }

    void prepare(const Step& step, const Indices& ids, int count, int first) {
        const Quad inverse = gather(step.bodies, ids, offsetof(Body, inverse_mass));
        const Quad velocity = gather(step.bodies, ids, offsetof(Body, velocity));
        const Quad load = gather(step.bodies, ids, offsetof(Body, force));
        const Quad damping = gather(step.bodies, ids, offsetof(Body, local_centre));
        const Real time = damp(damping.z, step.h, decay), spin_time = damp(damping.w, step.h, spin_decay);
        gain = time * (velocity.w * Vec2{step.gravity.x, step.gravity.y} + inverse.x * Vec2{load.x, load.y});
        spin_gain = spin_time * inverse.y * load.z;
        if (step.assembling) {
            gain = {0.0f, 0.0f};
            spin_gain = decay = spin_decay = 0.0f;
        }
        store({velocity.x, velocity.y, velocity.z, 0.0f}, step.velocities + first);
        store({0.0f, 0.0f, 1.0f, 0.0f}, step.shifts + first);
        for (int i = 0; i < width && i < count; ++i) step.bodies[ids.lane[i]].slot = first + i;
    }

    void warm_start(const Step& step, int first) {
        const Quad v = load(step.velocities + first);
        std::memcpy(step.arrivals + first, step.velocities + first, width * sizeof(Velocity));
        // Adding 0 turns -0 into 0. Then a zero impulse changes no bit, so a block may skip what none of
        // its lanes needs, whichever constraints happen to share it.
        store({v.x * decay + gain.x + 0.0f, v.y * decay + gain.y + 0.0f, v.z * spin_decay + spin_gain + 0.0f,
               v.w},
              step.velocities + first);
    }

    void solve(const Step& step, int first) {
        const Quad v = load(step.velocities + first), shift = load(step.shifts + first);
        const Real turned = v.w + step.h * v.z;
        const Rot2 q = rotation_by(wrapped(turned));
        store({v.x, v.y, v.z, turned}, step.velocities + first);
        store({shift.x + step.h * v.x, shift.y + step.h * v.y, q.cos, q.sin}, step.shifts + first);
    }

    void finish(const Step& step, Indices ids, int count, int first) {
        const Quad v = load(step.velocities + first), shift = load(step.shifts + first);
        const Quad pose = gather(step.bodies, ids, offsetof(Body, centre));
        const Quad low = gather(step.bodies, ids, offsetof(Body, centre_low));
        Vec2 centre{pose.x, pose.y}, centre_low{low.x, low.y};
        add_precisely(centre, centre_low, {shift.x, shift.y});
        Quad inverse = gather(step.bodies, ids, offsetof(Body, inverse_mass));
        const Real gravity_scale = gather(step.bodies, ids, offsetof(Body, velocity)).w;
        inverse.z = wrapped(inverse.z + v.w);
        const Rot2 q = rotation_by(inverse.z);
        ids.keep_first(count);
        scatter({centre.x, centre.y, q.cos, q.sin}, step.bodies, ids, offsetof(Body, centre));
        scatter({centre_low.x, centre_low.y, low.z, low.w}, step.bodies, ids, offsetof(Body, centre_low));
        scatter(inverse, step.bodies, ids, offsetof(Body, inverse_mass));
        if (!step.assembling)
            scatter({v.x, v.y, v.z, gravity_scale}, step.bodies, ids, offsetof(Body, velocity));
    }

private:
    // The clamp matters only for spins so vast that a float cannot count their turns.
    static Real wrapped(Real angle) { return max(-two_pi / 2, min(two_pi / 2, angle - whole_turns(angle))); }
};

}  // namespace physplug::PHYSPLUG_ISA
