// Integration. Over a sub-step h, under acceleration a and damping c:
//     v <- v exp(-c h) + a (1 - exp(-c h)) / c,    x <- x + h v,    q <- exp(h w / 2) q.
// The spin also follows Euler's equations, such as  I1 w1' = (I2 - I3) w2 w3  in the principal axes.
#pragma once

#include "soft/damping.h"
#include "spatial/soft/body_pair.h"

namespace physplug::PHYSPLUG_ISA::in_space {

struct BodyBlock {
    Vec3 gain, spin_gain;
    Real decay, spin_decay;
    Rot3 principal_axes;      // in the world, at the start of the step
    Vec3 moments, imbalance;  // as shares of the greatest, and Euler's (I2 - I3) / I1
    Real most_imbalance;

    static void fetch(const Step& step, int id, Stage) { fetch_lines(step.bodies[id]); }

    void prepare(const Step& step, const Indices& ids, int count, int first) {
        const auto row = [&](std::size_t offset) { return gather(step.bodies, ids, offset); };
        const Quad velocity = row(offsetof(Body, velocity)), spin = row(offsetof(Body, spin)),
                   torque = row(offsetof(Body, torque));
        const Matrix inertia{xyz(row(offsetof(Body, inertia_diagonal))),
                             xyz(row(offsetof(Body, inertia_off)))};
        const Real time = damp(spin.w, step.h, decay), spin_time = damp(torque.w, step.h, spin_decay);
        gain = time * (velocity.w * step.gravity.as<Real>() +
                       row(offsetof(Body, centre)).w * xyz(row(offsetof(Body, force))));
        spin_gain = spin_time * inertia(xyz(torque));
        if (step.assembling) {
            gain = spin_gain = zero();
            decay = spin_decay = 0.0f;
        }

        principal_axes = xyzw(row(offsetof(Body, rotation))) * xyzw(row(offsetof(Body, principal_axes)));
        const Vec3 j = xyz(row(offsetof(Body, inverse_moments)));
        const Real least = min(j.x, min(j.y, j.z));
        moments = choose(least > 0.0f, {least / j.x, least / j.y, least / j.z}, {1.0f, 1.0f, 1.0f});
        imbalance = {(moments.y - moments.z) / moments.x, (moments.z - moments.x) / moments.y,
                     (moments.x - moments.y) / moments.z};
        most_imbalance = norm(imbalance);

        store(velocity, step.velocities + first);
        store(spin, step.velocities + first, offsetof(Velocity, spin));
        store(quad(zero()), step.shifts + first);
        store(quad(zero()), step.shifts + first, offsetof(Shift, turned));
        store(quad(zero(), 1.0f), step.shifts + first, offsetof(Shift, turn));
        for (int i = 0; i < width && i < count; ++i) step.bodies[ids.lane[i]].slot = first + i;
    }

    void warm_start(const Step& step, int first) {
        Velocity* velocities = step.velocities + first;
        std::memcpy(step.arrivals + first, velocities, width * sizeof(Velocity));
        Vec3 spin = xyz(load(velocities, offsetof(Velocity, spin)));
        if (const Mask tumbles = most_imbalance > 1e-5f; any(tumbles)) {
            const Axes3 axes = xyzw(load(step.shifts + first, offsetof(Shift, turn))) * principal_axes;
            const Vec3 before = axes.undo(spin);
            spin = choose(tumbles, spin + axes(tumbled(before, step.h) - before), spin);
        }
        // Adding 0 turns -0 into 0, so that a zero impulse changes no bit.
        store(quad(decay * xyz(load(velocities)) + gain + zero()), velocities);
        store(quad(spin_decay * spin + spin_gain + zero()), velocities, offsetof(Velocity, spin));
    }

    void solve(const Step& step, int first) {
        Shift* shifts = step.shifts + first;
        const Real h = step.h;
        const Vec3 turned = h * xyz(load(step.velocities + first, offsetof(Velocity, spin)));
        const Real angle = norm(turned);
        const auto [cos, sin] = half_angle(clamp(angle - whole_turns(angle), -two_pi / 2, two_pi / 2));
        const Rot3 turn = Rot3{select(angle > 1e-15f, sin / angle, 0.5f) * turned, cos} *
                          xyzw(load(shifts, offsetof(Shift, turn)));
        store(quad(xyz(load(shifts)) + h * xyz(load(step.velocities + first))), shifts);
        store(quad(xyz(load(shifts, offsetof(Shift, turned))) + turned), shifts, offsetof(Shift, turned));
        store(quad(turn.v, turn.w), shifts, offsetof(Shift, turn));
    }

    void finish(const Step& step, const Indices& ids, int count, int first) {
        Indices kept = ids;
        kept.keep_first(count);
        const auto row = [&](std::size_t offset) { return gather(step.bodies, ids, offset); };
        const auto put = [&](std::size_t offset, Vec3 v) {
            scatter(quad(v, row(offset).w), step.bodies, kept, offset);
        };
        const Rot3 turn = xyzw(load(step.shifts + first, offsetof(Shift, turn)));
        // A sweep must start where the body did, and the integral of a wandering spin does not lead back
        // there.
        store(quad(rotation_vector(turn)), step.shifts + first, offsetof(Shift, turned));
        Rot3 q = turn * xyzw(row(offsetof(Body, rotation)));
        q = q.scaled(1.0f / sqrt(q.norm()));
        const Matrix inertia = Matrix::along(q * xyzw(row(offsetof(Body, principal_axes))),
                                             xyz(row(offsetof(Body, inverse_moments))));
        Vec3 centre = xyz(row(offsetof(Body, centre))), centre_low = xyz(row(offsetof(Body, centre_low)));
        add_precisely(centre, centre_low, xyz(load(step.shifts + first)));
        put(offsetof(Body, centre), centre);
        put(offsetof(Body, centre_low), centre_low);
        scatter(quad(q.v, q.w), step.bodies, kept, offsetof(Body, rotation));
        put(offsetof(Body, inertia_diagonal), inertia.diagonal);
        put(offsetof(Body, inertia_off), inertia.off);
        if (step.assembling) return;
        put(offsetof(Body, velocity), xyz(load(step.velocities + first)));
        put(offsetof(Body, spin), xyz(load(step.velocities + first, offsetof(Velocity, spin))));
    }

private:
    // The spin w' of the next sub-step from that of the last, in the principal axes. With m = I w and
    // k = tan(h |w| / 2) / |w|, the angular momentum stays as it is in the world if
    //     m' + k w' x m' = m - k w x m
    // (the midpoint rule; Simo and Wong, 1991). A leapfrog over Euler's three equations comes near, and is
    // stable at any speed, as it is slowed where the spin is too fast for the step. The energy is kept
    // exactly.
    Vec3 tumbled(Vec3 w, Real h) const {
        const auto rates = [&](Vec3 u) {
            return Vec3{imbalance.x * u.y * u.z, imbalance.y * u.z * u.x, imbalance.z * u.x * u.y};
        };
        const Real speed = norm(w), turn = h * speed, half = 0.5f * h * (1.0f + turn * turn * (1 / 12.0f));
        const Vec3 carried = w + half * rates(w);
        const auto energy = [&] { return dot(moments, Vec3{w.x * w.x, w.y * w.y, w.z * w.z}); };
        const Real before = energy();
        const Vec3 k = (0.5f * h / max(1.0f, turn * most_imbalance)) * imbalance;
        w.x += k.x * w.y * w.z;
        w.y += k.y * w.z * w.x;
        w.z += 2.0f * k.z * w.x * w.y;
        w.y += k.y * w.z * w.x;
        w.x += k.x * w.y * w.z;
        w = choose(turn < 0.5f, carried + half * rates(carried + half * rates(w)), w);
        const Real after = energy();
        return select(after > 1e-30f, sqrt(before / after), 1.0f) * w;
    }
};

}  // namespace physplug::PHYSPLUG_ISA::in_space
