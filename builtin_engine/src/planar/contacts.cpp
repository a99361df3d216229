// The narrow phase: from manifolds to the points that the solver works on.
#include "world/contacts.h"

#include "planar/world.h"

namespace physplug::planar {
namespace {

// Hands each old point's force to the nearest new point, to start the solver from.
void carry_forces(Contact& contact, const Contact::Point (&points)[2], int count, bool keeps) {
    float forces[2] = {};
    for (int i = 0; keeps && i < contact.count; ++i) {
        const Vec to_first = points[0].on_a - contact.points[i].on_a,
                  to_second = points[1].on_a - contact.points[i].on_a;
        forces[count == 2 && dot(to_second, to_second) < dot(to_first, to_first)] += contact.normal_force[i];
    }
    contact.normal_force[0] = forces[0];
    contact.normal_force[1] = forces[1];
    if (!keeps) contact.friction_force = 0;
}

}  // namespace

// A bound on how far the pieces have moved against each other since the contact's points were found.
float World::drift(const Contact& contact, const Body& a, const Body& b) {
    const Vec slid = a.rotation.undo(between_centres(a, b)) - contact.offset;
    const Rot turn = a.rotation.undo(b.rotation);
    const float turned = std::abs(turn.cos - contact.turn.cos) + std::abs(turn.sin - contact.turn.sin);
    return std::abs(slid.x) + std::abs(slid.y) + turned * contact.reach;
}

void World::clear_forces(Contact& contact) {
    contact.normal_force[0] = contact.normal_force[1] = contact.friction_force = contact.impulse = 0;
}

bool World::can_touch(const Piece& a, const Piece& b) {
    const auto is_line = [](const Convex& c) { return c.count == 2 && c.radius == 0; };
    return !(is_line(a.convex) && is_line(b.convex));
}

// `collide` wants a chain's edge first and a circle second.
bool World::comes_first(const Piece& a, const Piece& b) {
    const auto rank = [](const Piece& p) { return p.convex.count == 1 ? 2 : p.neighbours.any() ? 0 : 1; };
    return rank(a) < rank(b);
}

Form World::form_of(const Piece& piece) {
    if (piece.convex.count == 1) return Form::ball;
    return piece.neighbours.any() ? Form::link : piece.convex.count <= 4 ? Form::quad : Form::polygon;
}

// Finishes what a kernel has found.
void World::take_count(Contact& contact, int count) {
    if (count == 0 && contact.count > 0) clear_forces(contact);
    contact.count = count;
    contact.second_point = count == 2;
    contact.is_new = false;
}

void World::fetch(const Contact& contact, const Piece& a, const Piece& b, bool touches) {
    if (touches) prefetch(&contact.normal);
    for (const Convex* convex : {&a.convex, &b.convex}) {
        prefetch(convex);
        prefetch(convex->y + 3);
        prefetch(convex->normal_y + 3);
    }
}

Gap World::gap_between(const Convex& own, const Pose& own_pose, const Convex& other, const Pose& other_pose,
                       int) {
    const bool flip = own.count == 1;
    const Pose &at_a = flip ? other_pose : own_pose, &at_b = flip ? own_pose : other_pose;
    const Manifold m = collide(flip ? other : own, flip ? own : other,
                               {at_a.undo(at_b.origin), at_a.rotation.undo(at_b.rotation)}, infinity);
    const Vec normal = at_a.rotation(m.normal);
    return {m.separation,
            m.count > 0 ? at_a(m.points[m.count == 2 && m.gap(1) < m.gap(0)].on_a) : at_b.origin,
            flip ? -normal : normal};
}

Manifold World::manifold_of(const Contact& contact, const Body& body_a, const Body& body_b,
                            float margin) const {
    const Piece &a = pieces_[contact.piece_a], &b = pieces_[contact.piece_b];
    const Pose pose = relative_pose(body_a, body_b);
    if (a.neighbours.any() && !contact.sensor) return collide(a.convex, a.neighbours, b.convex, pose, margin);
    return collide(a.convex, b.convex, pose, margin);
}

// Tells if the contact needs `settle_contact`.
bool World::recollide(int id, float dt) {
    const Contact& contact = contacts_[id];
    return is_over(contact) || find_points(id, bodies_[contact.body_a], bodies_[contact.body_b], dt, true);
}

// Finds a contact's points afresh, with its bodies as given. In the middle of a step, the direct solver does
// its own looking ahead.
bool World::find_points(int id, const Body& a, const Body& b, float dt, bool starts_step) {
    Contact& contact = contacts_[id];
    const Convex &convex_a = pieces_[contact.piece_a].convex, &convex_b = pieces_[contact.piece_b].convex;
    const float margin = contact.sensor ? 0 : margin_of(a, b), graze = graze_depth * pair_scale(a, b);
    Manifold m = manifold_of(contact, a, b, margin);
    if (a.kind != b.kind) smooth_seams(contact, a, b, m);
    if (starts_step && m.count > 0 && m.curved &&
        only_grazes(m, convex_a.rounding() + convex_b.rounding(),
                    dt * a.rotation.undo(b.velocity - a.velocity), graze)) {
        m.count = 0;
    }

    const Vec old_normal = contact.normal_on_b > 0 ? contact.turn(contact.normal) : contact.normal;
    contact.offset = a.rotation.undo(between_centres(a, b));
    contact.turn = a.rotation.undo(b.rotation);
    contact.reach = reach_of(b, convex_b);
    const float thickness = std::max(convex_a.inner_radius, convex_b.inner_radius);
    if (std::exchange(contact.is_new, false))
        contact.tolerated_overlap = overlap_to_tolerate(m, a, b, thickness);
    contact.tolerated_overlap = std::max(contact.tolerated_overlap - easing_speed * dt, 0.0f);
    const bool flat = convex_a.radius + convex_b.radius == 0;
    const float reuse = flat ? std::min(reuse_distance, reuse_per_thickness * thickness)
                             : reuse_per_radius * std::min(convex_a.inner_radius, convex_b.inner_radius);
    const bool changes_each_step = m.count > 0 && (contact.hooked || contact.tolerated_overlap > 0);
    contact.tolerance = changes_each_step ? -1 : std::max(reuse, m.separation - margin);

    if (m.count > 0) {
        Contact::Point points[2];
        for (int i = 0; i < 2; ++i) {
            const Manifold::Point& p = m.points[std::min(i, m.count - 1)];
            points[i] = {p.on_a - a.local_centre,
                         contact.turn.undo(p.on_b - a.local_centre - contact.offset)};
        }
        carry_forces(contact, points, m.count, dot(old_normal, m.normal) > same_way);
        contact.points[0] = points[0];
        contact.points[1] = points[1];
        contact.normal = m.normal_on_b ? contact.turn.undo(m.normal) : m.normal;
        contact.normal_on_b = m.normal_on_b;
        contact.second_point = m.count == 2;
    } else {
        clear_forces(contact);
        contact.tolerated_overlap = 0;
    }

    contact.count = m.count;
    return !contact.sensor && ((m.count > 0) != graph_.contacts[id].binds || (m.count > 0 && contact.hooked));
}

}  // namespace physplug::planar
