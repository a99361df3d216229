// Contacts. The normal n and the arms r stay fixed through a step, so a point's separation is
//     s = s0 + n . (dxB - dxA) + (rB x n) dangleB - (rA x n) dangleA,
// which is exact for a rolling circle. A point with s > 0 may close its gap in a sub-step, and one with
// s < 0 is pushed out softly. The two points are solved together, and share one friction row, as they lie
// on one tangent. Friction acts only when relaxing, so that pushing out adds none.
//
// On a carrier that turns at W, a rider's place has moved on by d since the arms were taken, and moves faster
// by W x d. Friction aims at that speed, or the rider would creep outward.
#pragma once

#include "planar/soft/body_pair.h"
#include "soft/contact_parts.h"

namespace physplug::PHYSPLUG_ISA {

struct ContactBlock {
    struct Point {
        Real arm_a, arm_b;  // r x n
        Real mass, impulse, separation, start_separation;
        Real tilt;  // the speed that a unit of friction gives it
    };

    BodyPair pair;
    Vec2 normal;
    Point points[2];
    Real coupling, inverse_11, inverse_12;  // K12, and the first row of the inverse of K
    Real friction_arm_a, friction_arm_b, friction_mass, friction_impulse;

    Real friction, surface_speed, restitution, total_impulse, last_impulse;

    static void fetch(const Step& step, int id, Stage stage) {
        fetch_lines(step.contacts[id], stage == Stage::finish ? offsetof(Contact, normal) : 0);
    }

    void prepare(const Step& step, const Indices& ids, int count, int) {
        const auto row = [&](std::size_t offset) { return gather(step.contacts, ids, offset); };
        const Quad bodies = row(offsetof(Contact, body_a));
        Placement a, b;
        pair.prepare(step, Indices(bodies.x), Indices(bodies.y), count, a, b);

        const Quad n = row(offsetof(Contact, normal));
        const Mask on_b = n.z > 0.0f;
        normal = Rot2{select(on_b, b.rotation.cos, a.rotation.cos),
                      select(on_b, b.rotation.sin, a.rotation.sin)}({n.x, n.y});

        Real k[2], depth_a[2], depth_b[2];
        for (int i = 0; i < 2; ++i) {
            const Quad local = row(offsetof(Contact, points) + i * sizeof(Contact::Point));
            const Vec2 on_a = a.rotation({local.x, local.y}), on_b = b.rotation({local.z, local.w});
            const Vec2 gap = between_centres(a, b) + (on_b - on_a);
            const Vec2 arm_a = on_a + 0.5f * gap, arm_b = on_b - 0.5f * gap;
            Point& p = points[i];
            p.separation = p.start_separation = dot(gap, normal) + n.w;
            p.arm_a = cross(arm_a, normal);
            p.arm_b = cross(arm_b, normal);
            k[i] = inverse_mass(p.arm_a, p.arm_b, p.arm_a, p.arm_b);
            depth_a[i] = dot(arm_a, normal);
            depth_b[i] = dot(arm_b, normal);
        }

        const Quad surface = row(offsetof(Contact, friction));
        friction = surface.x;
        restitution = surface.y;
        surface_speed = surface.z;
        points[0].mass = reciprocal_or_zero(k[0]);
        points[1].mass = surface.w * reciprocal_or_zero(k[1]);
        coupling = inverse_mass(points[0].arm_a, points[0].arm_b, points[1].arm_a, points[1].arm_b);
        // K scaled to a unit diagonal, so that no mass is too large or small to square.
        const Real ratio = coupling * points[1].mass,
                   determinant = 1.0f - ratio * (coupling * points[0].mass);
        inverse_11 = select(determinant > 1e-3f, points[0].mass / determinant, 0.0f);
        inverse_12 = -ratio * inverse_11;

        const Mask second_is_deeper = points[1].separation < points[0].separation;
        friction_arm_a = -select(second_is_deeper, depth_a[1], depth_a[0]);
        friction_arm_b = -select(second_is_deeper, depth_b[1], depth_b[0]);
        friction_mass =
            reciprocal_or_zero(inverse_mass(friction_arm_a, friction_arm_b, friction_arm_a, friction_arm_b));

        for (Point& p : points)
            p.tilt = pair.inertia_a * p.arm_a * friction_arm_a + pair.inertia_b * p.arm_b * friction_arm_b;

        const Quad forces = row(offsetof(Contact, normal_force));
        points[0].impulse = step.warm_start_scale * forces.x;
        points[1].impulse = step.warm_start_scale * forces.y;
        friction_impulse = step.warm_start_scale * forces.z;
        total_impulse = 0.0f;
        last_impulse = points[0].impulse + points[1].impulse;
    }

    void warm_start(const Step& step, int) {
        Motion motion(pair, step.velocities);
        push(motion, {points[0].impulse, points[1].impulse}, friction_impulse);
        motion.write(step.velocities);
    }

    void solve(const Step& step, int) {
        Motion motion(pair, step.velocities);
        Real push_out[2], bias[2], scale[2];
        for (int i = 0; i < 2; ++i)
            push_out[i] = clamp(points[i].separation * step.contact.rate, -step.max_push_speed, 0.0f);
        for (int i = 0; i < 2; ++i) {
            const Real s = points[i].separation;
            // Where pushing one point drives the other in (K12 < 0), that must not load the other: its
            // force would jump as its separation crossed zero, and a pile would never stop trembling.
            const Real sympathy = min(coupling, 0.0f) * points[1 - i].mass * push_out[1 - i];
            bias[i] = max(s, 0.0f) * step.inverse_h + push_out[i] + sympathy;
            scale[i] = select(s > 0.0f, 1.0f, step.contact.scale);
        }

        const Both rigid = solve_normal(speeds(motion, bias));
        const auto [dp, dq] = revise({scale[0] * rigid.p, scale[1] * rigid.q});
        const Point &p = points[0], &q = points[1];
        motion.push((dp + dq) * normal, dp * p.arm_a + dq * q.arm_a, dp * p.arm_b + dq * q.arm_b);
        motion.write(step.velocities);
    }

    void relax(const Step& step, bool last_iteration) {
        Motion motion(pair, step.velocities);
        const Quad shift_a = gather(step.shifts, pair.slot_a), shift_b = gather(step.shifts, pair.slot_b);
        const Real moved = dot(normal, Vec2{shift_b.x - shift_a.x, shift_b.y - shift_a.y});
        Real bias[2];
        for (int i = 0; i < 2; ++i) {
            Point& p = points[i];
            p.separation = p.start_separation + moved + (p.arm_b * motion.b.w - p.arm_a * motion.a.w);
            bias[i] = max(p.separation, 0.0f) * step.inverse_h;
        }
        const bool elastic = any(restitution > 0.0f);
        Mask bounced{};
        if (elastic) bounced = aim_for_rebound(step, bias);
        const Real rise = moved - 0.5f * step.h * dot(normal, motion.relative());
        solve_with_friction(motion, speeds(motion, bias),
                            surface_speed - (carries(pair.mass_a, pair.mass_b) * motion.a.z +
                                             carries(pair.mass_b, pair.mass_a) * motion.b.z) *
                                                rise);
        motion.write(step.velocities);

        if (!last_iteration) return;
        const Real impulse = points[0].impulse + points[1].impulse;
        // The next warm start takes only the friction of a load that has lasted, and none of a blow's.
        const Real lasting = friction * last_impulse;
        friction_impulse = clamp(friction_impulse, -lasting, lasting);
        total_impulse += impulse;
        last_impulse = impulse;
        if (elastic) {  // a bounce must not be repeated by the next warm start
            for (Point& p : points) p.impulse = select(bounced, 0.0f, p.impulse);
            friction_impulse = select(bounced, 0.0f, friction_impulse);
        }
    }

    void finish(const Step& step, Indices ids, int count, int) {
        ids.keep_first(count);
        const Real rate = step.inverse_h;
        scatter({rate * points[0].impulse, rate * points[1].impulse, rate * friction_impulse, total_impulse},
                step.contacts, ids, offsetof(Contact, normal_force));
    }

private:
    struct Both {
        Real p, q;  // at the first point and the second
    };

    Real inverse_mass(Real a1, Real b1, Real a2, Real b2) const {
        return pair.mass_a + pair.mass_b + pair.inertia_a * a1 * a2 + pair.inertia_b * b1 * b2;
    }

    Mask aim_for_rebound(const Step& step, Real (&bias)[2]) const {
        const Motion arrival(pair, step.arrivals);
        Mask bounced{};
        for (int i = 0; i < 2; ++i) {
            const Real approach = -arrival.speed({normal, points[i].arm_a, points[i].arm_b});
            bounced = bounced | aim_point_for_rebound(approach, points[i].impulse, restitution,
                                                      step.restitution_threshold, bias[i]);
        }
        return bounced;
    }

    Both speeds(const Motion& motion, const Real (&bias)[2]) const {
        const Point &p = points[0], &q = points[1];
        const Real closing = dot(normal, motion.relative());
        return {closing + (p.arm_b * motion.b.z - p.arm_a * motion.a.z + bias[0]),
                closing + (q.arm_b * motion.b.z - q.arm_a * motion.a.z + bias[1])};
    }

    // Finds impulses x >= 0 with speeds >= 0. A Gauss-Seidel sweep is exact in all four cases of this
    // problem, when it starts from the unconstrained solution's x1.
    Both solve_normal(Both speed) const {
        const Point &p = points[0], &q = points[1];
        const Real guess = max(-p.impulse, -inverse_11 * speed.p - inverse_12 * speed.q);
        const Real at_q = max(q.impulse - q.mass * (speed.q + coupling * guess), 0.0f);
        return {max(p.impulse - p.mass * (speed.p + coupling * (at_q - q.impulse)), 0.0f), at_q};
    }

    // Friction tilts the bodies, so the load is shared out again after it. Otherwise a box that lands
    // skidding would trip on its front corner, and hop.
    void solve_with_friction(Motion& motion, Both speed, Real wanted_slip) {
        const Point &p = points[0], &q = points[1];
        const Both load = solve_normal(speed);
        const Real slip = motion.speed({right_of(normal), friction_arm_a, friction_arm_b}) - wanted_slip +
                          (p.tilt * (load.p - p.impulse) + q.tilt * (load.q - q.impulse));
        const Real limit = friction * (load.p + load.q);
        Real revised_friction = clamp(friction_impulse - friction_mass * slip, -limit, limit);
        const Mask on_p = load.p > 0.0f,
                   on_corner = select(on_p, 0.0f, load.q) + select(load.q > 0.0f, 0.0f, load.p) > 0.0f;
        if (any(on_corner)) {
            const Real tilt = select(on_p, p.tilt, q.tilt), mass = select(on_p, p.mass, q.mass);
            revised_friction =
                select(on_corner, friction_on_corner(slip, limit, tilt, tilt * mass), revised_friction);
        }
        const Real added = revised_friction - friction_impulse;
        friction_impulse = revised_friction;
        push(motion, revise(solve_normal({speed.p + p.tilt * added, speed.q + q.tilt * added})), added);
    }

    // Where one point bears all the load, each unit of friction takes `relief` off it. Allowing for that
    // gives Coulomb's answer to a blow at once. The floors keep a corner that jams from running away.
    Real friction_on_corner(Real slip, Real limit, Real tilt, Real relief) const {
        const Real mass = friction_mass / max(1.0f - friction_mass * tilt * relief, 0.25f);
        const Real held = clamp(friction_impulse, -limit, limit), shift = friction * relief;
        return clamp(friction_impulse - mass * slip, held - (limit + held) / max(1.0f - shift, 0.5f),
                     held + (limit - held) / max(1.0f + shift, 0.5f));
    }

    // Replaces the points' impulses, and returns the differences.
    Both revise(Both revised) {
        const Both added{revised.p - points[0].impulse, revised.q - points[1].impulse};
        points[0].impulse = revised.p;
        points[1].impulse = revised.q;
        return added;
    }

    void push(Motion& motion, Both impulse, Real sideways) const {
        const Point &p = points[0], &q = points[1];
        motion.push((impulse.p + impulse.q) * normal + sideways * right_of(normal),
                    impulse.p * p.arm_a + impulse.q * q.arm_a + sideways * friction_arm_a,
                    impulse.p * p.arm_b + impulse.q * q.arm_b + sideways * friction_arm_b);
    }
};

}  // namespace physplug::PHYSPLUG_ISA
