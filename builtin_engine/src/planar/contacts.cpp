// The narrow phase: a contact for each pair of pieces whose boxes overlap, with points while they are near.
#include "planar/world.h"

namespace physplug::planar {
namespace {

// Points between flat pieces are reused until the pieces have moved this far against each other.
constexpr float reuse_distance = 0.002f, reuse_per_thickness = 0.02f;
constexpr float graze_depth = 0.001f;
constexpr float placing_error = 0.04f, placing_speed = 0.5f, easing_speed = 0.02f;
constexpr int run_length = 32;

// A bound on how far the pieces have moved against each other since the contact's points were found.
float drift(const Contact& contact, const Body& a, const Body& b) {
    const Vec slid = a.rotation.undo(b.centre - a.centre) - contact.offset;
    const Rot turn = a.rotation.undo(b.rotation);
    const float turned = std::abs(turn.cos - contact.turn.cos) + std::abs(turn.sin - contact.turn.sin);
    return std::abs(slid.x) + std::abs(slid.y) + turned * contact.reach;
}

// Whether B, moving by `travel`, would cross the contact's tangent and yet pass A's curve by.
// Such a point would deflect a ball that rolls past a corner.
bool only_grazes(const Manifold& m, float radii, Vec travel) {
    const float closing = -dot(m.normal, travel);
    if (m.separation < graze_depth || closing < m.separation) return false;
    const Vec between = (m.separation + radii) * m.normal;
    const float nearest = std::min(1.0f, -dot(between, travel) / dot(travel, travel));
    return length(between + nearest * travel) > radii - graze_depth;
}

// Hands each old point's force to the nearest new point, to start the solver from.
void carry_forces(Contact& contact, const Contact::Point (&points)[2], int count, bool same_way) {
    float forces[2] = {};
    for (int i = 0; same_way && i < contact.count; ++i) {
        const Vec to_first = points[0].on_a - contact.points[i].on_a,
                  to_second = points[1].on_a - contact.points[i].on_a;
        forces[count == 2 && dot(to_second, to_second) < dot(to_first, to_first)] += contact.normal_force[i];
    }
    contact.normal_force[0] = forces[0], contact.normal_force[1] = forces[1];
    if (!same_way) contact.friction_force = 0;
}

// Pieces that were placed a little into each other are eased apart. At the usual speed, which adds up
// over the layers of a tall structure, its top would be thrown off.
float overlap_to_tolerate(const Manifold& m, const Body& a, const Body& b, float thickness) {
    if (m.count == 0 || length(b.velocity - a.velocity) > placing_speed) return 0;
    const float overlap = -m.least_gap();
    return overlap > 0 && overlap < std::min(placing_error, 0.5f * thickness) ? overlap : 0;
}

void clear_forces(Contact& contact) {
    contact.normal_force[0] = contact.normal_force[1] = contact.friction_force = contact.impulse = 0;
}

}  // namespace

bool World::may_collide(const Piece& a, const Piece& b) const {
    if (a.body == b.body) return false;
    const Surface &p = shapes_[a.shape].surface, &q = shapes_[b.shape].surface;
    const bool admitted =
        p.group == q.group && p.group != 0 ? p.group > 0 : (p.category & q.mask) && (q.category & p.mask);
    if (!admitted || (p.sensor && q.sensor)) return false;
    if (bodies_[a.body].kind != BodyKind::dynamic && bodies_[b.body].kind != BodyKind::dynamic) return false;
    const auto is_line = [](const Convex& c) { return c.count == 2 && c.radius == 0; };
    if (is_line(a.convex) && is_line(b.convex)) return false;
    return !graph_.joints.any_between(a.body, b.body, [&](int joint) { return !joints_[joint].collide; });
}

void World::add_contacts(Team& team) {
    for (auto [i, j] : broad_phase_.find_new_pairs(team)) {
        if (!may_collide(pieces_[i], pieces_[j])) continue;
        // `collide` wants a chain's edge first and a circle second.
        const auto rank = [](const Piece& p) { return p.convex.count == 1 ? 2 : p.neighbours.any() ? 0 : 1; };
        if (rank(pieces_[j]) < rank(pieces_[i])) std::swap(i, j);
        const int piece_a = i, piece_b = j, a = pieces_[i].body, b = pieces_[j].body;
        // A contact outlives the overlap of its boxes until it is next examined.
        if (graph_.contacts.any_between(a, b, [&](int id) {
                return contacts_[id].piece_a == piece_a && contacts_[id].piece_b == piece_b;
            })) {
            continue;
        }
        const int id = contacts_.add({.body_a = a, .body_b = b, .piece_a = piece_a, .piece_b = piece_b});
        mix_surfaces(contacts_[id]);
        graph_.connect(graph_.contacts, id, a, b, 0);
        if (graph_.contacts[id].awake_index == none) unsettled_.push_back(id);
    }
}

void World::remove_contact(int id) {
    if (graph_.contacts[id].binds) graph_.wake(contacts_[id].body_a), graph_.wake(contacts_[id].body_b);
    graph_.contacts.remove(id);
    contacts_.remove(id);
}

void World::mix_surfaces(Contact& contact) const {
    const Shape &a = shapes_[pieces_[contact.piece_a].shape], &b = shapes_[pieces_[contact.piece_b].shape];
    contact.friction = std::min(std::sqrt(a.surface.friction * b.surface.friction), 1e15f);
    contact.restitution = std::max(a.surface.restitution, b.surface.restitution);
    contact.surface_speed = 0;
    contact.sensor = a.surface.sensor || b.surface.sensor;
    contact.hooked = (a.hooked || b.hooked) && !contact.sensor;
    contact.vetoed &= contact.hooked;
}

Manifold World::manifold_of(const Contact& contact, float margin) const {
    const Piece &a = pieces_[contact.piece_a], &b = pieces_[contact.piece_b];
    const Pose pose = relative_pose(bodies_[contact.body_a], bodies_[contact.body_b]);
    if (a.neighbours.any() && !contact.sensor) return collide(a.convex, a.neighbours, b.convex, pose, margin);
    return collide(a.convex, b.convex, pose, margin);
}

// Finds a contact's points afresh. Tells if it needs `settle_contact`.
bool World::recollide(int id, float dt) {
    Contact& contact = contacts_[id];
    if (contact.count == 0 &&
        !broad_phase_.box_of(contact.piece_a).overlaps(broad_phase_.box_of(contact.piece_b)))
        return true;
    const Body &a = bodies_[contact.body_a], &b = bodies_[contact.body_b];
    const Convex &convex_a = pieces_[contact.piece_a].convex, &convex_b = pieces_[contact.piece_b].convex;
    const float margin = contact.sensor ? 0 : contact_margin;
    Manifold m = manifold_of(contact, margin);
    if (m.count > 0 && m.curved &&
        only_grazes(m, convex_a.rounding() + convex_b.rounding(),
                    dt * a.rotation.undo(b.velocity - a.velocity))) {
        m.count = 0;
    }

    const Vec old_normal = contact.normal_on_b > 0 ? contact.turn(contact.normal) : contact.normal;
    contact.offset = a.rotation.undo(b.centre - a.centre), contact.turn = a.rotation.undo(b.rotation);
    contact.reach = b.kind == BodyKind::fixed ? convex_b.farthest_from(b.local_centre) : b.reach;
    const float thickness = std::max(convex_a.inner_radius, convex_b.inner_radius);
    if (std::exchange(contact.is_new, false))
        contact.tolerated_overlap = overlap_to_tolerate(m, a, b, thickness);
    contact.tolerated_overlap = std::max(contact.tolerated_overlap - easing_speed * dt, 0.0f);
    const bool flat = convex_a.radius + convex_b.radius == 0;
    const float reuse = flat ? std::min(reuse_distance, reuse_per_thickness * thickness) : 0;
    const bool changes_each_step = m.count > 0 && (contact.hooked || contact.tolerated_overlap > 0);
    contact.tolerance = changes_each_step ? -1 : std::max(reuse, m.separation - margin);

    if (m.count > 0) {
        Contact::Point points[2];
        for (int i = 0; i < 2; ++i) {
            const Manifold::Point& p = m.points[std::min(i, m.count - 1)];
            points[i] = {p.on_a - a.local_centre,
                         contact.turn.undo(p.on_b - a.local_centre - contact.offset)};
        }
        carry_forces(contact, points, m.count, dot(old_normal, m.normal) > 0.7f);
        contact.points[0] = points[0], contact.points[1] = points[1];
        contact.normal = m.normal_on_b ? contact.turn.undo(m.normal) : m.normal;
        contact.normal_on_b = m.normal_on_b, contact.second_point = m.count == 2;
    } else {
        clear_forces(contact);
        contact.tolerated_overlap = 0;
    }
    const bool changed = (contact.count > 0) != (m.count > 0);
    contact.count = m.count;
    return !contact.sensor && (changed || (m.count > 0 && (contact.hooked || !graph_.contacts[id].binds)));
}

void World::update_contacts(float dt, const Hook& hook, Team& team) {
    findings_.reset(team);
    const std::vector<int>& awake = graph_.contacts.awake();
    team.share(int(awake.size()), 128, [&](int first, int end, int member) {
        // In short passes, each of which fetches what the next will read.
        for (int start = first; start < end; start += run_length) {
            int stale[run_length], count = 0;
            for (int i = start; i < std::min(end, start + run_length); ++i) {
                if (i + run_length < end) prefetch(&contacts_[awake[i + run_length]]);
                const Contact& contact = contacts_[awake[i]];
                stale[count] = awake[i];
                count +=
                    !(drift(contact, bodies_[contact.body_a], bodies_[contact.body_b]) <= contact.tolerance);
            }
            for (int id : std::span(stale, count)) {
                prefetch(&contacts_[id].normal);
                for (int piece : {contacts_[id].piece_a, contacts_[id].piece_b}) {
                    const Convex& convex = pieces_[piece].convex;
                    prefetch(&convex), prefetch(convex.y), prefetch(convex.normal_y);
                }
            }
            for (int id : std::span(stale, count)) {
                if (recollide(id, dt)) findings_.add(member, id);
            }
        }
    });
    // New contacts between sleepers are examined once, so that they are ready when the island wakes.
    for (int id : unsettled_) {
        if (graph_.contacts[id].awake_index == none && recollide(id, dt)) findings_.add(0, id);
    }
    unsettled_.clear();
    for (int id : findings_.sorted()) settle_contact(id, hook);
}

// The part of updating a contact that changes the graph, and so is done on one thread, in order.
void World::settle_contact(int id, const Hook& hook) {
    Contact& contact = contacts_[id];
    if (contact.count > 0 && contact.hooked && hook) {
        mix_surfaces(contact);
        Verdict verdict{true, contact.friction, contact.restitution, 0};
        const Touch touch = describe(contact);
        hook(touch.shape_a, touch.shape_b, touch.point, touch.normal, verdict);
        contact.friction = verdict.friction, contact.restitution = verdict.restitution;
        contact.surface_speed = verdict.surface_speed, contact.vetoed = !verdict.enabled;
        if (contact.vetoed) clear_forces(contact);
    }
    const bool binds = contact.count > 0 && !contact.vetoed && !contact.sensor;
    if (binds != graph_.contacts[id].binds) graph_.set_binding(graph_.contacts, id, binds);
    if (contact.count == 0 &&
        !broad_phase_.box_of(contact.piece_a).overlaps(broad_phase_.box_of(contact.piece_b)))
        remove_contact(id);
}

}  // namespace physplug::planar
