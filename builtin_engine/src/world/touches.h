// Reports of which shapes touch.
#pragma once

#include "world/basic_world.h"

namespace physplug {

// Notes the watched contacts as they are before the solver acts, and for the others the bodies' velocities.
template <class Space>
void BasicWorld<Space>::begin_watching(Team& team) {
    const std::vector<int>& awake = graph_.bodies_by_slot();
    team.share(int(awake.size()), 1024, [&](int first, int end, int) {
        for (int slot = first; slot < end; ++slot)
            starts_[awake[slot]] = {bodies_[awake[slot]].velocity, bodies_[awake[slot]].spin};
    });
    if (std::exchange(watched_bodies_are_stale_, false)) {
        watched_bodies_.clear();
        for (int body = 0; body < int(watch_counts_.size()); ++body) {
            if (watch_counts_[body] > 0) watched_bodies_.push_back(body);
        }
    }
    watched_touches_.clear();
    watched_contacts_.clear();
    for (int body : watched_bodies_) {
        graph_.contacts.for_each_on(body, [&](int id, int) {
            const Contact& contact = contacts_[id];
            if (contact.count == 0 || contact.vetoed) return;
            const bool from_a = shapes_[pieces_[contact.piece_a].shape].watched;
            const bool ours =
                body == contact.body_a ? from_a : !from_a && shapes_[pieces_[contact.piece_b].shape].watched;
            if (ours) {
                watched_touches_.push_back(
                    self().describe(contact, bodies_[contact.body_a], bodies_[contact.body_b]));
                watched_contacts_.push_back(id);
            }
        });
    }
}

// Keeps those that touched at the start, or have pushed since.
template <class Space>
void BasicWorld<Space>::finish_watching() {
    if (watched_touches_.empty()) return;
    std::size_t kept = 0;
    for (std::size_t i = 0; i < watched_touches_.size(); ++i) {
        const Contact& contact = contacts_[watched_contacts_[i]];
        Touch& touch = watched_touches_[kept] = watched_touches_[i];
        touch.impulse = contact.impulse;
        kept += touch.impulse > 0 || touch.separation < touching_gap * pair_scale(bodies_[contact.body_a],
                                                                                  bodies_[contact.body_b]);
    }
    watched_touches_.resize(kept);
}

// If the pieces touch in their present poses.
template <class Space>
auto BasicWorld<Space>::contact_now(const Contact& contact) const -> std::optional<Contact> {
    if (contact.vetoed) return {};
    return self().contact_within(
        contact,
        contact.sensor ? 0 : touching_gap * pair_scale(bodies_[contact.body_a], bodies_[contact.body_b]));
}

template <class Space>
auto BasicWorld<Space>::touch_now(const Contact& contact) const -> std::optional<Touch> {
    const std::optional<Contact> now = contact_now(contact);
    if (!now) return {};
    const Touch touch = self().describe(*now, bodies_[now->body_a], bodies_[now->body_b]);
    // One that came near only in this step has not been judged yet.
    if (contact.hooked && contact.count == 0 && !is_borne(*now, touch, false)) return {};
    return touch;
}

// If the pieces touch now, or pushed in the last step and have bounced apart since.
template <class Space>
auto BasicWorld<Space>::touch_in_step(int id) const -> std::optional<Touch> {
    const Contact& contact = contacts_[id];
    const Body &a = bodies_[contact.body_a], &b = bodies_[contact.body_b];
    std::optional<Touch> now = touch_now(contact);
    if (!(contact.impulse > 0) || contact.vetoed) return now;
    if (!now && contact.count > 0) now = self().describe(contact, a, b);
    if (const BasicPush<Vec>* push = push_of(id)) {
        Touch whole = push->touch;
        if (now) whole.point = now->point;
        whole.separation = now ? now->separation : margin_of(a, b);  // without points, it is at least that
        return whole;
    }
    if (contact.count > 0) {
        // The soft solver pushes all through a step along the normal that the step began with.
        const auto at_start = [&](int body_id) {
            Body body = bodies_[body_id];
            if (body.kind == BodyKind::fixed) return body;
            World::turn_back(body, turns_[body_id]);
            if (graph_.is_awake(body_id)) {
                body.velocity = starts_[body_id].velocity;
                body.spin = starts_[body_id].spin;
            }
            return body;
        };
        const Touch first = self().describe(contact, at_start(contact.body_a), at_start(contact.body_b));
        now->normal = first.normal;
        now->approach_speed = first.approach_speed;
    }
    return now;
}

// The solver keeps one impulse for a contact. Its points share that as they share the force.
template <class Space>
auto BasicWorld<Space>::contact_points(int first, int second) const -> std::vector<Touch> {
    for (int id : {first, second})
        require_id(holds(shapes_, id) && shapes_[id].body != none, "there is no shape", id);
    std::vector<Touch> result;
    const auto add_points = [&](int id) {
        const Contact& old = contacts_[id];
        const int shape_a = pieces_[old.piece_a].shape, shape_b = pieces_[old.piece_b].shape;
        if (old.sensor || std::minmax(shape_a, shape_b) != std::minmax(first, second)) return false;
        const std::optional<Touch> whole = touch_now(old);
        if (!whole) return false;
        const Contact now = *contact_now(old);
        const Body &a = bodies_[now.body_a], &b = bodies_[now.body_b];
        float forces[std::size(now.normal_force)] = {}, total = 0;
        for (int i = 0; i < old.count; ++i) {
            // On one body two points may coincide, as under an upright capsule.
            const auto from_old = [&](const auto& point) {
                return length(point.on_a - old.points[i].on_a) + length(point.on_b - old.points[i].on_b);
            };
            forces[std::ranges::min_element(now.points, now.points + now.count, {}, from_old) - now.points] +=
                old.normal_force[i];
            total += old.normal_force[i];
        }
        const std::size_t start = result.size();
        for (int i = 0; i < now.count; ++i) {
            const Vec on_a = a.rotation(now.points[i].on_a);
            const Vec across = between_centres(a, b) + (b.rotation(now.points[i].on_b) - on_a);
            const float gap = dot(across, whole->normal);
            if (gap > touching_gap * pair_scale(a, b) && gap > whole->separation && !(forces[i] > 0))
                continue;
            result.push_back({first, second, centre_of(a) + (on_a + 0.5f * across).template as<double>(),
                              shape_a == first ? whole->normal : -whole->normal, whole->approach_speed,
                              forces[i], gap});
        }
        const std::span added = std::span(result).subspan(start);
        for (Touch& point : added)
            point.impulse = old.impulse * (total > 0 ? point.impulse / total : 1 / float(added.size()));
        return false;
    };
    graph_.contacts.any_between(shapes_[first].body, shapes_[second].body, add_points);
    return result;
}

template <class Space>
bool BasicWorld<Space>::is_touching(int id) const {
    body(id);
    bool touching = false;
    graph_.contacts.for_each_on(id, [&](int contact, int) { touching = touching || touch_in_step(contact); });
    return touching;
}

// The last step's mean. Of friction, the soft solver keeps only its last sub-step's.
template <class Space>
auto BasicWorld<Space>::contact_force(int id) const -> Vec {
    body(id);
    Vec sum{};
    graph_.contacts.for_each_on(id, [&](int index, int) {
        const Contact& contact = contacts_[index];
        if (!(contact.impulse > 0)) return;
        const BasicPush<Vec>* push = push_of(index);
        const Vec force =
            push ? (1 / last_dt_) * (push->touch.impulse * push->touch.normal + push->friction)
                 : World::force_on_b(contact, bodies_[contact.body_a], bodies_[contact.body_b], last_dt_);
        sum += contact.body_b == id ? force : -force;
    });
    return sum;
}

template <class Space>
auto BasicWorld<Space>::touches(std::optional<int> only) const -> std::vector<Touch> {
    std::vector<Touch> result;
    const auto examine = [&](int id) {
        if (const auto touch = touch_in_step(id)) result.push_back(*touch);
    };
    if (only) {
        body(*only);
        graph_.contacts.for_each_on(*only, [&](int id, int) { examine(id); });
        return result;
    }
    for (int body = 0; body < int(bodies_.size()); ++body) {
        if (!bodies_[body].flags.exists) continue;
        graph_.contacts.for_each_on(body, [&](int id, int other) {
            if (body < other) examine(id);
        });
    }
    return result;
}

}  // namespace physplug
