// Adding, changing and removing bodies.
#pragma once

#include "core/ids.h"
#include "world/basic_world.h"

namespace physplug {

template <class Body>
bool moves(const Body& body) {
    return body.flags.enabled && body.kind != BodyKind::fixed;
}

template <class Space>
void BasicWorld<Space>::add_body(int id, const BodySpec& spec, Point position, Attitude attitude,
                                 Vec velocity, Spin spin, bool asleep) {
    require_id(is_usable_id(id) && !(holds(bodies_, id) && bodies_[id].flags.exists), "cannot add body", id);
    Body& body = grown_to(bodies_, id) = {};
    grown_to(watch_counts_, id) = 0;
    grown_to(rests_, id) = {};
    grown_to(starts_, id) = {};
    grown_to(turns_, id) = {};
    forget_kicks(id);
    graph_.add_body(id);
    body.flags.exists = true;
    set_properties(id, spec);
    World::place(body, position, attitude);
    measure(body);
    body.flags.created_asleep = asleep && settings_.sleep && spec.can_sleep && spec.kind == BodyKind::dynamic;
    if (body.flags.created_asleep) {
        created_asleep_.push_back(id);
    } else if (body.kind != BodyKind::fixed) {
        body.velocity = velocity;
        body.spin = spin;
    }
    enter(id);
}

template <class Space>
void BasicWorld<Space>::update_body(int id, const BodySpec& spec) {
    Body& body = checked_body(id);
    const bool changes_role = spec.kind != body.kind || spec.enabled != body.flags.enabled;
    if (changes_role) withdraw(id);
    const Vec shift = spec.centre - body.local_centre;
    move_centre(body, body.rotation(shift));
    set_properties(id, spec);
    if (shift != Vec{}) {
        graph_.contacts.for_each_on(id, [&](int contact, int) { contacts_[contact].tolerance = -1; });
    }
    if (body.kind == BodyKind::fixed) {
        body.velocity = {};
        body.spin = {};
    }
    if (body.kind != BodyKind::dynamic) {
        body.force = {};
        body.torque = {};
    }
    if (body.kind != BodyKind::dynamic || !body.flags.can_sleep) body.flags.created_asleep = false;
    if (changes_role || shift != Vec{}) measure(body);

    if (changes_role) enter(id);
    disturb(id);
}

template <class Space>
void BasicWorld<Space>::remove_body(int id) {
    Body& body = checked_body(id);
    require_id(body.first_shape == none && graph_.joints.degree(id) == 0,
               "shapes or joints are still on body", id);
    withdraw(id);
    body = {};
}

template <class Space>
void BasicWorld<Space>::set_mass(int id, float mass) {
    Body& body = checked_body(id);
    require_id(body.kind == BodyKind::dynamic && mass > 0, "cannot set the mass of body", id);
    World::scale_inverse_inertia(body, reciprocal(mass) / body.inverse_mass);
    body.inverse_mass = reciprocal(mass);
    disturb(id);
}

template <class Space>
void BasicWorld<Space>::set_properties(int id, const BodySpec& spec) {
    Body& body = bodies_[id];
    const bool dynamic = spec.kind == BodyKind::dynamic;
    body.kind = spec.kind;
    body.flags.enabled = spec.enabled;
    body.flags.bullet = spec.bullet;
    body.flags.can_sleep = spec.can_sleep;
    body.local_centre = spec.centre;
    body.inverse_mass = dynamic ? reciprocal(spec.mass) : 0;
    World::set_inertia(body, dynamic ? spec.inertia : Inertia{});
    body.gravity_scale = dynamic ? spec.gravity_scale : 0;
    body.linear_damping = dynamic ? spec.linear_damping : 0;
    body.angular_damping = dynamic ? spec.angular_damping : 0;
}

template <class Space>
void BasicWorld<Space>::measure(Body& body) const {
    body.reach = 0;
    body.thickness = infinity;
    body.slack = 0;
    if (body.kind == BodyKind::fixed) return;
    for_each_piece(body, [&](int, const Piece& piece) { take_in(body, piece); });
}

template <class Space>
void BasicWorld<Space>::take_in(Body& body, const Piece& piece) {
    body.reach = std::max(body.reach, piece.convex.farthest_from(body.local_centre));
    body.thickness = std::min(body.thickness, piece.convex.inner_radius);
}

template <class Space>
void BasicWorld<Space>::take_pose(int id, const Body& from) {
    Body& body = bodies_[id];
    body.centre = from.centre;
    body.centre_low = from.centre_low;
    World::take_rotation(body, from);
}

// Puts a body into the simulation, in the role that its kind gives it.
template <class Space>
void BasicWorld<Space>::enter(int id) {
    const Body& body = bodies_[id];
    graph_.set_static(id, !moves(body));
    disturb(id);
    if (!body.flags.enabled) return;
    if (body.velocity != Vec{} || body.spin != Spin{}) note_may_be_fast(id);
    for_each_piece(body, [&](int piece, const Piece&) { insert_piece(piece); });
    graph_.joints.for_each_on(id, [&](int joint, int other) {
        bind_joint(joint);
        disturb(other);
    });
}

// Takes a body out of the simulation, waking what it held.
template <class Space>
void BasicWorld<Space>::withdraw(int id) {
    Body& body = bodies_[id];
    graph_.contacts.for_each_on(id, [&](int contact, int) { remove_contact(contact); });
    graph_.joints.for_each_on(id, [&](int joint, int other) {
        graph_.set_binding(graph_.joints, joint, false);
        joints_[joint].load = {};
        disturb(other);
    });
    if (body.flags.enabled)
        for_each_piece(body, [&](int piece, const Piece&) { broad_phase_.remove(piece); });
    graph_.set_static(id, true);
    body.slot = none;
}

// Wakes a body because it was changed, unless it is still being put together.
template <class Space>
void BasicWorld<Space>::disturb(int id) {
    if (!bodies_[id].flags.created_asleep) graph_.wake(id);
}

template <class Space>
void BasicWorld<Space>::bring_to_rest(const std::vector<int>& bodies) {
    for (int id : bodies) {
        Body& body = bodies_[id];
        body.velocity = body.force = {};
        body.spin = body.torque = {};
        forget_kicks(id);
        body.slot = none;
    }
}

template <class Space>
void BasicWorld<Space>::set_pose(int id, Point position, Attitude attitude) {
    Body& body = checked_body(id);
    World::place(body, position, attitude);
    graph_.joints.for_each_on(id, [&](int joint, int) {
        joints_[joint].angle = float(self().joint_angle(joint));
        forget_coordinate(joints_[joint]);
    });
    if (!body.flags.enabled) return;
    graph_.contacts.for_each_on(id, [&](int its, int) {
        Contact& contact = contacts_[its];
        if (contact.impulse > 0 && !touch_now(contact)) contact.impulse = 0;  // or it would be reported
    });
    graph_.wake(id);
    refits_.reset(Team(1));
    find_refits(body, 0);
    apply_refits();
}

template <class Space>
void BasicWorld<Space>::set_velocity(int id, Vec velocity, Spin spin) {
    Body& body = checked_body(id);
    if (body.kind == BodyKind::fixed) return;
    body.velocity = velocity;
    body.spin = spin;
    forget_kicks(id);
    graph_.wake(id);
    note_may_be_fast(id);
}

// The greatest speed and spin. One that is not a number counts as infinite.
template <class Space>
std::pair<float, float> BasicWorld<Space>::top_speeds() const {
    const auto raise = [](float& top, float value) {
        top = value == value ? std::max(top, value) : infinity;
    };
    float speed = 0, spin = 0;
    for (int id : graph_.awake_bodies()) {
        raise(speed, length(bodies_[id].velocity));
        raise(spin, length(bodies_[id].spin));
    }
    return {speed, spin};
}

template <class Space>
void BasicWorld<Space>::set_sleeping(int id, bool sleeping) {
    Body& body = checked_body(id);
    body.flags.created_asleep = false;
    if (!sleeping) return graph_.wake(id);
    if (body.kind != BodyKind::dynamic || !graph_.is_awake(id)) return;
    // The whole island sleeps, unless a part of it cannot.
    const std::vector<int>& island = graph_.sleep_island(id);
    const bool refused = std::any_of(island.begin(), island.end(), [&](int member) {
        const Body& b = bodies_[member];
        const bool driven = b.kind == BodyKind::movable && (b.velocity != Vec{} || b.spin != Spin{});
        return driven || !b.flags.can_sleep;
    });
    if (refused) {
        graph_.wake(id);
    } else {
        bring_to_rest(island);
    }
}

}  // namespace physplug
