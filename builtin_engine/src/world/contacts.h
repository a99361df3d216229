// A contact for each pair of pieces whose boxes overlap, with points while they are near.
#pragma once

#include "world/basic_world.h"

namespace physplug {

inline constexpr float placing_error = 0.04f, placing_speed = 0.5f, easing_speed = 0.02f;

// Whether B, moving by `travel`, would cross the contact's tangent and yet pass A's curve by.
// Such a point would deflect a ball that rolls past a corner.
template <class Manifold, class Vec>
bool only_grazes(const Manifold& m, float radii, Vec travel, float graze) {
    travel = 2.0f * travel;  // the solver slows a point a sub-step before it arrives
    const float closing = -dot(m.normal, travel);
    if (m.separation < graze || closing < m.separation) return false;
    const Vec between = (m.separation + radii) * m.normal;
    const float nearest = std::min(1.0f, -dot(between, travel) / dot(travel, travel));
    return length(between + nearest * travel) > radii - graze;
}

// Pieces that were placed a little into each other are eased apart. At the usual speed, which adds up
// over the layers of a tall structure, its top would be thrown off.
template <class Manifold, class Body>
float overlap_to_tolerate(const Manifold& m, const Body& a, const Body& b, float thickness) {
    if (m.count == 0 || length(b.velocity - a.velocity) > placing_speed) return 0;
    const float overlap = -m.least_gap();
    return overlap > 0 && overlap < std::min(placing_error, 0.5f * thickness) ? overlap : 0;
}

template <class Space>
bool BasicWorld<Space>::may_collide(const Piece& a, const Piece& b) const {
    if (a.body == b.body) return false;
    const Surface &p = shapes_[a.shape].surface, &q = shapes_[b.shape].surface;
    const bool admitted =
        p.group == q.group && p.group != 0 ? p.group > 0 : (p.category & q.mask) && (q.category & p.mask);
    const BodyKind liveliest = std::max(bodies_[a.body].kind, bodies_[b.body].kind);
    if (!admitted || liveliest < (p.sensor || q.sensor ? BodyKind::movable : BodyKind::dynamic)) return false;
    if (!World::can_touch(a, b)) return false;
    return !graph_.joints.any_between(a.body, b.body, [&](int joint) { return !joints_[joint].collide; });
}

template <class Space>
void BasicWorld<Space>::add_contacts(Team& team) {
    const auto& pairs = broad_phase_.find_new_pairs(team);
    for (std::size_t k = 0; k < pairs.size(); ++k) {
        if (k + 12 < pairs.size()) {
            const auto [first, second] = pairs[k + 12];
            for (int piece : {first, second}) prefetch(&pieces_[piece]);
            known_pairs_.fetch(first, second);
            for (int piece : {pairs[k + 6].first, pairs[k + 6].second}) {
                prefetch(&shapes_[pieces_[piece].shape].surface);
                prefetch(&bodies_[pieces_[piece].body].kind);
                prefetch(&bodies_[pieces_[piece].body].reach);
            }
        }
        auto [i, j] = pairs[k];
        // A contact outlives the overlap of its boxes until it is next examined.
        if (!may_collide(pieces_[i], pieces_[j]) || !known_pairs_.insert(i, j)) continue;
        if (World::comes_first(pieces_[j], pieces_[i])) std::swap(i, j);
        const int a = pieces_[i].body, b = pieces_[j].body;
        const int id = contacts_.add({.body_a = a,
                                      .body_b = b,
                                      .reach = World::reach_of(bodies_[b], pieces_[j].convex),
                                      .piece_a = i,
                                      .piece_b = j});
        mix_surfaces(contacts_[id]);
        graph_.connect(graph_.contacts, id, a, b, kind_of_contact(contacts_[id]));
        if (graph_.contacts[id].awake_index == none) unsettled_.push_back(id);
    }
}

template <class Space>
void BasicWorld<Space>::remove_contact(int id) {
    if (graph_.contacts[id].binds) {
        graph_.wake(contacts_[id].body_a);
        graph_.wake(contacts_[id].body_b);
    }
    if (World::leads(contacts_[id])) known_pairs_.erase(contacts_[id].piece_a, contacts_[id].piece_b);
    graph_.contacts.remove(id);
    contacts_.remove(id);
}

template <class Space>
void BasicWorld<Space>::mix_surfaces(Contact& contact) const {
    const Shape &a = shapes_[pieces_[contact.piece_a].shape], &b = shapes_[pieces_[contact.piece_b].shape];
    contact.friction =
        std::min(mix(settings_.friction_mixing, a.surface.friction, b.surface.friction), 1e15f);
    contact.restitution = mix(settings_.restitution_mixing, a.surface.restitution, b.surface.restitution);
    contact.surface_speed = 0;
    contact.sensor = a.surface.sensor || b.surface.sensor;
    const auto has_a_say = [](const Shape& s) {
        return s.hooked || s.surface.is_one_way() || s.surface.is_conveyor();
    };
    contact.hooked = (has_a_say(a) || has_a_say(b)) && !contact.sensor;
    contact.vetoed &= contact.hooked;
}

// The part of updating a contact that changes the graph, and so is done on one thread, in order.
template <class Space>
void BasicWorld<Space>::settle_contact(int id, const Hook& hook) {
    Contact& contact = contacts_[id];
    if (contact.count > 0 && contact.hooked) {
        mix_surfaces(contact);
        const Touch touch = self().describe(contact, bodies_[contact.body_a], bodies_[contact.body_b]);
        ContactSettings surface{is_borne(contact, touch, graph_.contacts[id].binds), contact.friction,
                                contact.restitution, belt_speed(contact, touch.normal)};
        if (surface.enabled && hook && (shapes_[touch.shape_a].hooked || shapes_[touch.shape_b].hooked))
            hook(touch.shape_a, touch.shape_b, touch.point, touch.normal, surface);
        contact.friction = surface.friction;
        contact.restitution = surface.restitution;
        contact.surface_speed = surface.surface_speed;
        contact.vetoed = !surface.enabled;
        if (contact.vetoed) World::clear_forces(contact);
    }
    const bool binds = contact.count > 0 && !contact.vetoed && !contact.sensor;
    if (binds != graph_.contacts[id].binds) graph_.set_binding(graph_.contacts, id, binds);
}

}  // namespace physplug
