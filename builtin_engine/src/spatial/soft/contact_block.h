// Contacts, solved in their own frame: two tangents x and y, and the normal z, at the middle of the points.
// With v and w the relative velocity and spin there, the point at (x, y) parts at
//     v.z + y w.x - x w.y,
// so the four points share one trip to the bodies. The frame stays fixed through a step. A point with a
// separation s > 0 may close its gap in a sub-step, and one with s < 0 is pushed out softly.
//
// Friction acts at the middle, as a force in the tangent plane and a torque about the normal, bounded
// together by an ellipsoid (Howe and Cutkosky, 1996). It acts only when relaxing, so that pushing out adds
// none.
//
// On a carrier that turns at W, a rider's place has moved on by d since the arms were taken, and moves faster
// by W x d. Friction aims at that speed, or the rider would creep outward.
#pragma once

#include "soft/contact_parts.h"
#include "spatial/soft/loads.h"

namespace physplug::PHYSPLUG_ISA::in_space {

struct ContactBlock {
    static constexpr int n = max_points;
    using Each = Real[n];

    BodyPair pair;
    Axes3 frame;
    Vec3 arm_a, arm_b;
    Each x, y, impulse;
    Vec3 friction_impulse;  // friction's impulse, along the two tangents and as a twist over `radius`
    Real radius;

    Each separation;
    Loads<n> loads;

    Each start_separation;
    Matrix sliding;  // the slip from a unit of each part of `friction_impulse`
    Factors friction_mass;
    Axes3 tilt;  // the slip from a unit of each part of `resultant`
    Real friction, surface_speed, restitution, total_impulse, last_impulse;

    static void fetch(const Step& step, int id, Stage stage) {
        if (stage == Stage::finish) return fetch_lines(step.contacts[id], 64, 128);
        fetch_lines(step.contacts[id]);
    }

    void prepare(const Step& step, const Indices& ids, int count, int) {
        const auto row = [&](std::size_t offset) { return gather(step.contacts, ids, offset); };
        const Quad bodies = row(offsetof(Contact, body_a)), normal = row(offsetof(Contact, normal));
        Placement a, b;
        pair.prepare(step, Indices(bodies.x), Indices(bodies.y), count, a, b);
        const Axes3 axes_a = a.rotation;
        frame = frame_around(axes_a(xyz(normal)));

        // From here on, vectors are in the contact's frame.
        const Axes3 from_a = frame.undo(axes_a), from_b = frame.undo(Axes3(b.rotation));
        Quad points_b[n];
        for (int i = 0; i < n; ++i)
            points_b[i] =
                row(offsetof(Contact, points) + i * sizeof(Contact::Point) + offsetof(Contact::Point, on_b));
        // The arms are those that the bodies will have when they meet.
        const Vec3 speculative_offset = from_a(Vec3{points_b[0].w, points_b[1].w, points_b[2].w}),
                   between = frame.undo(between_centres(a, b)) + speculative_offset;
        Each exists, z;
        Real lowest = infinity;
        for (int i = 0; i < n; ++i) {
            const Quad first = row(offsetof(Contact, points) + i * sizeof(Contact::Point));
            const Vec3 on_a = from_a(xyz(first)), on_b = between + from_b(xyz(points_b[i]));
            x[i] = on_b.x;
            y[i] = on_b.y;
            z[i] = 0.5f * (on_a.z + on_b.z);
            exists[i] = first.w;
            separation[i] = start_separation[i] = on_b.z - on_a.z + (normal.w - speculative_offset.z);
            lowest = min(lowest, separation[i]);
        }
        const Vec3 middle = centre_points(z, exists, lowest);
        arm_a = frame(middle);
        arm_b = frame(middle - between);
        measure_masses(step, middle, middle - between, exists);

        const Quad surface = row(offsetof(Contact, friction)), forces = row(offsetof(Contact, normal_force));
        const Quad friction_force = row(offsetof(Contact, friction_force));
        friction = surface.x;
        restitution = surface.y;
        surface_speed = surface.z;
        const Real warm_start_scale = step.warm_start_scale;
        impulse[0] = warm_start_scale * forces.x;
        impulse[1] = warm_start_scale * forces.y;
        impulse[2] = warm_start_scale * forces.z;
        impulse[3] = warm_start_scale * forces.w;
        friction_impulse = warm_start_scale * Vec3{dot(frame.x, xyz(friction_force)),
                                                   dot(frame.y, xyz(friction_force)), friction_force.w};
        total_impulse = 0.0f;
        last_impulse = resultant(impulse).z;
    }

    void warm_start(const Step& step, int) {
        Motion motion(pair, step.velocities);
        push(motion, resultant(impulse), friction_impulse);
        motion.write(step.velocities);
    }

    // Each point is a spring:  speed + rate * s + compliance * K_ii * impulse = 0.
    void solve(const Step& step, int) {
        Motion motion(pair, step.velocities);
        const Real compliance = compliance_of(step);
        Each speed, revised;
        find_speeds(motion.velocity_at(arm_a, arm_b), motion.spin_b - motion.spin_a, speed);
        for (int i = 0; i < n; ++i) {
            const Real s = separation[i];
            const Real bias =
                max(s * select(s > 0.0f, step.inverse_h, step.contact.rate), -step.max_push_speed);
            speed[i] += bias + compliance * loads.own[i] * impulse[i];
            revised[i] = impulse[i];
        }
        loads.level<true>(compliance, revised, speed);
        loads.sweep<true>(step.contact.scale, revised, speed);
        const Vec3 added = revise(revised), force = added.z * frame.z,
                   torque = added.x * frame.x + added.y * frame.y;
        motion.push(force, cross(arm_a, force) + torque, cross(arm_b, force) + torque);
        motion.write(step.velocities);
    }

    void relax(const Step& step, bool last_iteration) {
        const auto shift = [&](const Indices& slot, std::size_t offset) {
            return xyz(gather(step.shifts, slot, offset));
        };
        const Vec3 turned_a = shift(pair.slot_a, offsetof(Shift, turned)),
                   turned_b = shift(pair.slot_b, offsetof(Shift, turned));
        Each bias, speed, revised;
        const Vec3 moved = shift(pair.slot_b, 0) - shift(pair.slot_a, 0);
        find_speeds(moved + (cross(turned_b, arm_b) - cross(turned_a, arm_a)), turned_b - turned_a,
                    separation);
        for (int i = 0; i < n; ++i) {
            separation[i] += start_separation[i];
            bias[i] = max(separation[i], 0.0f) * step.inverse_h;
        }
        const bool elastic = any(restitution > 0.0f);
        Mask bounced{};
        if (elastic) bounced = aim_for_rebound(step, bias);

        Motion motion(pair, step.velocities);
        const Vec3 v = motion.velocity_at(arm_a, arm_b), w = motion.spin_b - motion.spin_a;
        const Real compliance = compliance_of(step);
        find_speeds(v, w, speed);
        for (int i = 0; i < n; ++i) {
            speed[i] += bias[i];
            revised[i] = impulse[i];
        }
        loads.level<false>(compliance, revised, speed);
        loads.sweep<false>(1.0f, revised, speed);

        // Friction tilts the bodies, so the load is shared out again after it.
        const Vec3 load = resultant(revised), before = resultant(impulse);
        const Vec3 carrier_spin = carries(pair.mass_a, pair.mass_b) * motion.spin_a +
                                  carries(pair.mass_b, pair.mass_a) * motion.spin_b;
        const Vec3 sliding_velocity =
            v - cross(carrier_spin, moved - 0.5f * step.h * (motion.linear_b - motion.linear_a));
        const Vec3 slip = Vec3{dot(frame.x, sliding_velocity) - surface_speed, dot(frame.y, sliding_velocity),
                               radius * dot(frame.z, w)} +
                          tilt(load - before);
        Vec3 wanted = friction_against(slip, load.z);
        Real most = revised[0];
        for (int i = 1; i < n; ++i) most = max(most, revised[i]);
        if (const Mask on_corner = most > 0.999f * load.z; any(on_corner))
            wanted = choose(on_corner, friction_on_corner(slip, revised, load), wanted);
        const Vec3 added_friction = wanted - friction_impulse, lean = tilt.undo(added_friction);
        friction_impulse = wanted;
        for (int i = 0; i < n; ++i) speed[i] += lean.z + (y[i] * lean.x - x[i] * lean.y);
        loads.level<false>(compliance, revised, speed);
        loads.sweep<false>(1.0f, revised, speed);
        const Vec3 after = resultant(revised);
        for (int i = 0; i < n; ++i) impulse[i] = revised[i];
        push(motion, after - before, added_friction);
        motion.write(step.velocities);

        if (!last_iteration) return;
        // The next warm start takes only the friction of a load that has lasted, and none of a blow's.
        friction_impulse = capped(friction_impulse, friction * last_impulse);
        total_impulse += after.z;
        last_impulse = after.z;
        if (elastic) {  // a bounce must not be repeated by the next warm start
            for (Real& each : impulse) each = select(bounced, 0.0f, each);
            friction_impulse = choose(bounced, zero(), friction_impulse);
        }
    }

    void finish(const Step& step, Indices ids, int count, int) {
        const Real rate = step.inverse_h;
        ids.keep_first(count);
        scatter({friction, restitution, surface_speed, total_impulse}, step.contacts, ids,
                offsetof(Contact, friction));
        scatter({rate * impulse[0], rate * impulse[1], rate * impulse[2], rate * impulse[3]},
                quad((rate * friction_impulse.x) * frame.x + (rate * friction_impulse.y) * frame.y,
                     rate * friction_impulse.z),
                step.contacts, ids, offsetof(Contact, normal_force));
    }

private:
    static Real compliance_of(const Step& step) { return 1 / step.contact.scale - 1; }

    // Makes x and y count from the middle of the points that are about as low as the lowest, and returns it.
    Vec3 centre_points(const Each& z, const Each& exists, Real lowest) {
        constexpr float band = 0.005f;
        const Vec3 first{x[0], y[0], z[0]};
        Each weight;
        Real sum = 0.0f;
        Vec3 shift = zero();
        for (int i = 0; i < n; ++i) {
            x[i] -= first.x;
            y[i] -= first.y;
            weight[i] = exists[i] *
                        clamp(2.0f - (max(separation[i], 0.0f) - max(lowest, 0.0f)) * (2 / band), 0.0f, 1.0f);
            sum += weight[i];
            shift += weight[i] * Vec3{x[i], y[i], z[i] - first.z};
        }
        const Real share = reciprocal_or_zero(sum);
        shift = share * shift;
        radius = 0.0f;
        for (int i = 0; i < n; ++i) {
            x[i] -= shift.x;
            y[i] -= shift.y;
            radius += weight[i] * (x[i] * x[i] + y[i] * y[i]);
        }
        radius = sqrt(share * radius);
        return first + shift;
    }

    void measure_masses(const Step& step, Vec3 r_a, Vec3 r_b, const Each& exists) {
        const Matrix a = pair.inertia_a.seen_from(frame), b = pair.inertia_b.seen_from(frame),
                     turning = a + b;
        const Real mass = pair.mass_a + pair.mass_b;
        Matrix pushing = leverage(a, r_a) + leverage(b, r_b);
        pushing.diagonal += {mass, mass, mass};
        // The velocity from a unit torque about each axis.
        const Axes3 swing{cross(a.x(), r_a) + cross(b.x(), r_b), cross(a.y(), r_a) + cross(b.y(), r_b),
                          cross(a.z(), r_a) + cross(b.z(), r_b)};

        const Matrix normal{{turning.diagonal.x, turning.diagonal.y, pushing.diagonal.z},
                            {swing.y.z, swing.x.z, turning.off.z}};
        for (int i = 0; i < n; ++i) {
            const Vec3 response = y[i] * normal.x() - x[i] * normal.y() + normal.z();
            for (int j = 0; j <= i; ++j)
                (i == j ? loads.own[i] : loads.mutual[loads.at(i, j)]) =
                    response.z + (y[j] * response.x - x[j] * response.y);
        }
        loads.factorise(exists, compliance_of(step));

        tilt = {{swing.x.x, swing.x.y, radius * turning.off.y},
                {swing.y.x, swing.y.y, radius * turning.off.x},
                {pushing.off.y, pushing.off.x, radius * swing.z.z}};
        // A single point cannot twist, and a trace of mass keeps that from dividing by zero.
        sliding = {
            {pushing.diagonal.x, pushing.diagonal.y, radius * radius * turning.diagonal.z + 1e-3f * mass},
            {radius * swing.z.y, radius * swing.z.x, pushing.off.z}};
        friction_mass = Factors(sliding, 0.0f);
    }

    void find_speeds(Vec3 v, Vec3 w, Each& speed) const {
        const Real parting = dot(frame.z, v), about_x = dot(frame.x, w), about_y = dot(frame.y, w);
        for (int i = 0; i < n; ++i) speed[i] = parting + (y[i] * about_x - x[i] * about_y);
    }

    // The points' torques about x and y, and their force along z.
    Vec3 resultant(const Each& each) const {
        Vec3 sum{y[0] * each[0], x[0] * each[0], each[0]};
        for (int i = 1; i < n; ++i) sum += {y[i] * each[i], x[i] * each[i], each[i]};
        return {sum.x, -sum.y, sum.z};
    }

    // Replaces the points' impulses, and returns the change of their resultant.
    Vec3 revise(const Each& revised) {
        Each added;
        for (int i = 0; i < n; ++i) {
            added[i] = revised[i] - impulse[i];
            impulse[i] = revised[i];
        }
        return resultant(added);
    }

    // Sticks if it can. In sliding, one mass for all directions makes friction settle straight against the
    // slip, where the true masses would make a long box swerve.
    Vec3 friction_against(Vec3 slip, Real load) const {
        const Vec3 stuck = friction_impulse - friction_mass.solve(slip);
        const Real limit = friction * load;
        return choose(dot(stuck, stuck) < limit * limit, stuck, capped(sliding_friction(slip), limit));
    }

    Vec3 sliding_friction(Vec3 slip) const {
        return friction_impulse - (dot(slip, slip) / max(dot(slip, sliding(slip)), 1e-30f)) * slip;
    }

    // Where one point bears all the load, each unit of friction takes `relief` off it. Allowing for that
    // gives Coulomb's answer to a blow at once. The floors keep a corner that jams from running away.
    Vec3 friction_on_corner(Vec3 slip, const Each& shares, Vec3 load) const {
        const Real per_load = reciprocal_or_zero(load.z);
        Real mass = 0.0f;
        for (int i = 0; i < n; ++i) mass += (per_load * shares[i]) * loads.mass[i];
        const Vec3 lift = tilt(per_load * load), relief = mass * lift;
        // Sherman and Morrison's formula, for the masses with the point held.
        const Vec3 plain = friction_mass.solve(slip), extra = friction_mass.solve(lift);
        const Vec3 change = plain + (dot(relief, plain) / max(1.0f - dot(relief, extra), 0.25f)) * extra,
                   stuck = friction_impulse - change;
        const Mask sticks = norm(stuck) < friction * min(load.z + dot(relief, change), 2.0f * load.z);

        const Vec3 slid = sliding_friction(slip), held = capped(friction_impulse, friction * load.z);
        const Real size = norm(slid),
                   shift = max(1.0f + friction * dot(relief, slid) * reciprocal_or_zero(size), 0.5f);
        return choose(sticks, stuck, capped(slid, friction * max(load.z + dot(relief, held), 0.0f) / shift));
    }

    void push(Motion& motion, Vec3 load, Vec3 added_friction) const {
        const Vec3 force = frame(Vec3{added_friction.x, added_friction.y, load.z}),
                   torque = frame(Vec3{load.x, load.y, radius * added_friction.z});
        motion.push(force, cross(arm_a, force) + torque, cross(arm_b, force) + torque);
    }

    Mask aim_for_rebound(const Step& step, Each& bias) const {
        const Motion arrival(pair, step.arrivals);
        Each speed;
        find_speeds(arrival.velocity_at(arm_a, arm_b), arrival.spin_b - arrival.spin_a, speed);
        Mask bounced{};
        for (int i = 0; i < n; ++i)
            bounced = bounced | aim_point_for_rebound(-speed[i], impulse[i], restitution,
                                                      step.restitution_threshold, bias[i]);
        return bounced;
    }
};

}  // namespace physplug::PHYSPLUG_ISA::in_space
