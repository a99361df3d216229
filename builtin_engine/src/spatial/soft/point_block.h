// Contacts of one point, by the method of contact_block.h. A point cannot twist, so friction has two parts.
#pragma once

#include "planar/algebra.h"
#include "spatial/soft/contact_block.h"

namespace physplug::PHYSPLUG_ISA::in_space {

struct PointBlock {
    using Tangential = planar::Vector<Real>;
    struct Tensor {
        Real xx, xy, yy;

        Tangential operator()(Tangential v) const { return {xx * v.x + xy * v.y, xy * v.x + yy * v.y}; }
    };

    BodyPair pair;
    Axes3 frame;
    Vec3 arm_a, arm_b;
    Real impulse;
    Tangential friction_impulse;
    Real mass, separation;

    Real start_separation;
    Tangential tilt;       // the slip from a unit of load
    Tensor sliding;        // the slip from a unit of friction
    Tensor friction_mass;  // with the point held
    Real friction, surface_speed, restitution, total_impulse, last_impulse;

    static void fetch(const Step& step, int id, Stage stage) { ContactBlock::fetch(step, id, stage); }

    void prepare(const Step& step, const Indices& ids, int count, int) {
        const auto row = [&](std::size_t offset) { return gather(step.contacts, ids, offset); };
        const Quad bodies = row(offsetof(Contact, body_a)), normal = row(offsetof(Contact, normal));
        Placement a, b;
        pair.prepare(step, Indices(bodies.x), Indices(bodies.y), count, a, b);
        const Axes3 axes_a = a.rotation;
        frame = frame_around(axes_a(xyz(normal)));

        const auto of_b = [&](int i) {
            return row(offsetof(Contact, points) + i * sizeof(Contact::Point) +
                       offsetof(Contact::Point, on_b));
        };
        const Vec3 speculative_offset = axes_a(Vec3{of_b(0).w, of_b(1).w, of_b(2).w}),
                   on_b = b.rotation(xyz(of_b(0)));
        const Vec3 between = between_centres(a, b) + speculative_offset;
        const Real gap = dot(between + on_b - axes_a(xyz(row(offsetof(Contact, points)))), frame.z);
        separation = start_separation = gap + (normal.w - dot(speculative_offset, frame.z));
        arm_b = on_b - (0.5f * gap) * frame.z;
        arm_a = between + arm_b;
        measure_masses();

        const Quad surface = row(offsetof(Contact, friction));
        friction = surface.x;
        restitution = surface.y;
        surface_speed = surface.z;
        impulse = last_impulse = step.warm_start_scale * row(offsetof(Contact, normal_force)).x;
        friction_impulse = step.warm_start_scale * across_normal(xyz(row(offsetof(Contact, friction_force))));
        total_impulse = 0.0f;
    }

    void warm_start(const Step& step, int) {
        Motion motion(pair, step.velocities);
        push(motion, impulse, friction_impulse);
        motion.write(step.velocities);
    }

    void solve(const Step& step, int) {
        Motion motion(pair, step.velocities);
        const Row row = pair.along(frame.z, arm_a, arm_b);
        const Real bias = max(separation * select(separation > 0.0f, step.inverse_h, step.contact.rate),
                              -step.max_push_speed);
        motion.revise(row, impulse, step.contact.scale * load_at(motion.speed(row) + bias));
        motion.write(step.velocities);
    }

    void relax(const Step& step, bool last_iteration) {
        const auto shift = [&](const Indices& slot, std::size_t offset) {
            return xyz(gather(step.shifts, slot, offset));
        };
        const Vec3 moved = shift(pair.slot_b, 0) - shift(pair.slot_a, 0);
        separation = start_separation +
                     dot(frame.z, moved + (cross(shift(pair.slot_b, offsetof(Shift, turned)), arm_b) -
                                           cross(shift(pair.slot_a, offsetof(Shift, turned)), arm_a)));
        Real bias = max(separation, 0.0f) * step.inverse_h;
        Mask bounced{};
        if (any(restitution > 0.0f))
            bounced =
                aim_point_for_rebound(-dot(frame.z, Motion(pair, step.arrivals).velocity_at(arm_a, arm_b)),
                                      impulse, restitution, step.restitution_threshold, bias);

        Motion motion(pair, step.velocities);
        const Vec3 v = motion.velocity_at(arm_a, arm_b);
        const Real speed = dot(frame.z, v) + bias, load = load_at(speed);
        const Vec3 carrier_spin = carries(pair.mass_a, pair.mass_b) * motion.spin_a +
                                  carries(pair.mass_b, pair.mass_a) * motion.spin_b;
        Tangential slip =
            across_normal(v -
                          cross(carrier_spin, moved - 0.5f * step.h * (motion.linear_b - motion.linear_a))) +
            (load - impulse) * tilt;
        slip.x -= surface_speed;
        const Tangential wanted = friction_against(slip, load), added = wanted - friction_impulse;
        const Real revised = load_at(speed + dot(tilt, added));
        push(motion, revised - impulse, added);
        motion.write(step.velocities);
        impulse = revised;
        friction_impulse = wanted;

        if (!last_iteration) return;
        friction_impulse =
            select(bounced, 0.0f, share_within(size_of(wanted), friction * last_impulse)) * wanted;
        total_impulse += revised;
        last_impulse = revised;
        impulse = select(bounced, 0.0f, revised);
    }

    void finish(const Step& step, Indices ids, int count, int) {
        const Real rate = step.inverse_h;
        ids.keep_first(count);
        scatter({friction, restitution, surface_speed, total_impulse}, step.contacts, ids,
                offsetof(Contact, friction));
        scatter({rate * impulse, 0.0f, 0.0f, 0.0f},
                quad((rate * friction_impulse.x) * frame.x + (rate * friction_impulse.y) * frame.y),
                step.contacts, ids, offsetof(Contact, normal_force));
    }

private:
    static Real size_of(Tangential v) { return sqrt(dot(v, v)); }
    static Real share_within(Real size, Real most) { return select(size > most, most / size, 1.0f); }
    Tangential across_normal(Vec3 v) const { return {dot(frame.x, v), dot(frame.y, v)}; }
    Real load_at(Real speed) const { return max(impulse - mass * speed, 0.0f); }

    void measure_masses() {
        Matrix k = leverage(pair.inertia_a, arm_a) + leverage(pair.inertia_b, arm_b);
        const Real both = pair.mass_a + pair.mass_b;
        k = k.seen_from(frame);
        mass = reciprocal_or_zero(k.diagonal.z + both);
        tilt = {k.off.y, k.off.x};
        sliding = {k.diagonal.x + both, k.off.z, k.diagonal.y + both};

        // Inverted by its pivots, so that no mass is too large or small to square.
        const Real first = reciprocal_or_zero(sliding.xx), ratio = sliding.xy * first;
        const Real second = reciprocal_or_zero(max(sliding.yy - ratio * sliding.xy, 1e-6f * sliding.yy));
        const Tensor unheld{first + ratio * ratio * second, -ratio * second, second};
        // Sherman and Morrison's formula.
        const Tangential extra = unheld(tilt),
                         scaled = (mass / max(1.0f - mass * dot(tilt, extra), 0.25f)) * extra;
        friction_mass = {unheld.xx + scaled.x * extra.x, unheld.xy + scaled.x * extra.y,
                         unheld.yy + scaled.y * extra.y};
    }

    Tangential friction_against(Tangential slip, Real load) const {
        const Tangential relief = mass * tilt, change = friction_mass(slip),
                         stuck = friction_impulse - change;
        const Mask sticks = size_of(stuck) < friction * min(load + dot(relief, change), 2.0f * load);
        const Tangential slid =
            friction_impulse - (dot(slip, slip) / max(dot(slip, sliding(slip)), 1e-30f)) * slip;
        const Real held = share_within(size_of(friction_impulse), friction * load);
        // Its size times the factor by which it lowers its own limit.
        const Real size = size_of(slid), demand = max(size + friction * dot(relief, slid), 0.5f * size);
        const Real share =
            share_within(demand, friction * max(load + held * dot(relief, friction_impulse), 0.0f));
        return {select(sticks, stuck.x, share * slid.x), select(sticks, stuck.y, share * slid.y)};
    }

    void push(Motion& motion, Real load, Tangential sideways) const {
        motion.push_at(arm_a, arm_b, frame(Vec3{sideways.x, sideways.y, load}));
    }
};

}  // namespace physplug::PHYSPLUG_ISA::in_space
