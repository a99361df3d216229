// Contacts of one point, by the method of contact_block.h.
#pragma once

#include "planar/soft/body_pair.h"
#include "soft/contact_parts.h"

namespace physplug::PHYSPLUG_ISA {

struct PointBlock {
    BodyPair pair;
    Row row;  // along the normal
    Real friction_arm_a, friction_arm_b, impulse, friction_impulse;
    Real mass, separation;

    Real start_separation;
    Real tilt;                   // the speed along the normal that a unit of friction gives
    Real friction_mass;          // with the point held
    Real ease_back, ease_ahead;  // how friction's bounds give, as it changes the load
    Real friction, surface_speed, restitution, total_impulse, last_impulse;

    static void fetch(const Step& step, int id, Stage stage) {
        fetch_lines(step.contacts[id], stage == Stage::finish ? offsetof(Contact, normal) : 0);
    }

    void prepare(const Step& step, const Indices& ids, int count, int) {
        const auto field = [&](std::size_t offset) { return gather(step.contacts, ids, offset); };
        const Quad bodies = field(offsetof(Contact, body_a));
        Placement a, b;
        pair.prepare(step, Indices(bodies.x), Indices(bodies.y), count, a, b);

        const Quad n = field(offsetof(Contact, normal)), local = field(offsetof(Contact, points));
        const Mask turns_with_b = n.z > 0.0f;
        const Vec2 normal = Rot2{select(turns_with_b, b.rotation.cos, a.rotation.cos),
                                 select(turns_with_b, b.rotation.sin, a.rotation.sin)}({n.x, n.y});
        const Vec2 on_a = a.rotation({local.x, local.y}), on_b = b.rotation({local.z, local.w});
        const Vec2 gap = between_centres(a, b) + (on_b - on_a), arm_a = on_a + 0.5f * gap,
                   arm_b = on_b - 0.5f * gap;
        separation = start_separation = dot(gap, normal) + n.w;
        row = Row::along(normal, arm_a, arm_b);
        friction_arm_a = -dot(arm_a, normal);
        friction_arm_b = -dot(arm_b, normal);

        const Quad surface = field(offsetof(Contact, friction));
        friction = surface.x;
        restitution = surface.y;
        surface_speed = surface.z;
        const Real sliding = pair.mass_a + pair.mass_b;
        mass = reciprocal_or_zero(sliding + turning(row, row));
        tilt = turning(row, tangent());
        const Real relief = tilt * mass,
                   free_mass = reciprocal_or_zero(sliding + turning(tangent(), tangent()));
        friction_mass = free_mass / max(1.0f - free_mass * tilt * relief, 0.25f);
        ease_back = 1.0f / max(1.0f - friction * relief, 0.5f);
        ease_ahead = 1.0f / max(1.0f + friction * relief, 0.5f);

        const Quad forces = field(offsetof(Contact, normal_force));
        impulse = last_impulse = step.warm_start_scale * forces.x;
        friction_impulse = step.warm_start_scale * forces.z;
        total_impulse = 0.0f;
    }

    void warm_start(const Step& step, int) {
        Motion motion(pair, step.velocities);
        push(motion, impulse, friction_impulse);
        motion.write(step.velocities);
    }

    void solve(const Step& step, int) {
        Motion motion(pair, step.velocities);
        const Mask open = separation > 0.0f;
        const Real bias =
            max(separation * select(open, step.inverse_h, step.contact.rate), -step.max_push_speed);
        motion.revise(row, impulse,
                      select(open, 1.0f, step.contact.scale) * load_at(motion.speed(row) + bias));
        motion.write(step.velocities);
    }

    void relax(const Step& step, bool last_iteration) {
        Motion motion(pair, step.velocities);
        const Quad shift_a = gather(step.shifts, pair.slot_a), shift_b = gather(step.shifts, pair.slot_b);
        const Real moved = dot(row.n, Vec2{shift_b.x - shift_a.x, shift_b.y - shift_a.y});
        separation = start_separation + moved + (row.b * motion.b.w - row.a * motion.a.w);
        Real bias = max(separation, 0.0f) * step.inverse_h;
        Mask bounced{};
        if (any((restitution > 0.0f) & ((impulse > 0.0f) | (bias > 0.0f))))
            bounced = aim_point_for_rebound(-Motion(pair, step.arrivals).speed(row), impulse, restitution,
                                            step.restitution_threshold, bias);

        const Real speed = motion.speed(row) + bias, load = load_at(speed);
        const Real rise = moved - 0.5f * step.h * dot(row.n, motion.relative());
        const Real carrier_spin =
            carries(pair.mass_a, pair.mass_b) * motion.a.z + carries(pair.mass_b, pair.mass_a) * motion.b.z;
        const Real slip =
            motion.speed(tangent()) - (surface_speed - carrier_spin * rise) + tilt * (load - impulse);
        const Real limit = friction * load, held = clamp(friction_impulse, -limit, limit);
        const Real wanted = clamp(friction_impulse - friction_mass * slip, held - (limit + held) * ease_back,
                                  held + (limit - held) * ease_ahead);
        const Real added = wanted - friction_impulse, revised = load_at(speed + tilt * added);
        push(motion, revised - impulse, added);
        motion.write(step.velocities);
        impulse = revised;
        friction_impulse = wanted;

        if (!last_iteration) return;
        const Real lasting = friction * last_impulse;
        total_impulse += revised;
        last_impulse = revised;
        impulse = select(bounced, 0.0f, revised);
        friction_impulse = select(bounced, 0.0f, clamp(wanted, -lasting, lasting));
    }

    void finish(const Step& step, Indices ids, int count, int) {
        ids.keep_first(count);
        scatter({step.inverse_h * impulse, 0.0f, step.inverse_h * friction_impulse, total_impulse},
                step.contacts, ids, offsetof(Contact, normal_force));
    }

private:
    Row tangent() const { return {right_of(row.n), friction_arm_a, friction_arm_b}; }
    Real turning(const Row& r, const Row& s) const {
        return pair.inertia_a * r.a * s.a + pair.inertia_b * r.b * s.b;
    }
    Real load_at(Real speed) const { return max(impulse - mass * speed, 0.0f); }

    void push(Motion& motion, Real along, Real sideways) const {
        motion.push(along * row.n + sideways * right_of(row.n), along * row.a + sideways * friction_arm_a,
                    along * row.b + sideways * friction_arm_b);
    }
};

}  // namespace physplug::PHYSPLUG_ISA
