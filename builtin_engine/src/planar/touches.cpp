// Reports of which shapes touch.
#include "planar/world.h"

namespace physplug::planar {
namespace {

// A resting contact may stand a hair open.
constexpr float touching_gap = 0.001f;

}  // namespace

// From the contact's stored points, of which it must have some.
Touch World::describe(const Contact& contact) const {
    const Body &a = bodies_[contact.body_a], &b = bodies_[contact.body_b];
    const Vec normal = (contact.normal_on_b > 0 ? b : a).rotation(contact.normal);
    Vec points[2];
    float gaps[2];
    for (int i = 0; i < 2; ++i) {
        const Vec on_a = a.rotation(contact.points[i].on_a);
        const Vec across = (b.centre - a.centre) + (b.rotation(contact.points[i].on_b) - on_a);
        points[i] = a.centre + (on_a + 0.5f * across), gaps[i] = dot(across, normal);
    }
    // Faces that lie flat on each other touch in the middle; otherwise the deeper point does.
    const bool flush = std::abs(gaps[0] - gaps[1]) < 5 * touching_gap;
    const Vec point = flush ? 0.5f * (points[0] + points[1]) : points[gaps[1] < gaps[0]];
    return {pieces_[contact.piece_a].shape,
            pieces_[contact.piece_b].shape,
            point,
            normal,
            dot(velocity_at(a, point) - velocity_at(b, point), normal),
            contact.impulse,
            std::min(gaps[0], gaps[1])};
}

// Notes the watched contacts as they are before the solver acts.
void World::begin_watching() {
    if (std::exchange(watched_bodies_are_stale_, false)) {
        watched_bodies_.clear();
        for (int body = 0; body < int(watch_counts_.size()); ++body) {
            if (watch_counts_[body] > 0) watched_bodies_.push_back(body);
        }
    }
    watched_touches_.clear(), watched_contacts_.clear();
    for (int body : watched_bodies_) {
        graph_.contacts.for_each_on(body, [&](int id, int) {
            const Contact& contact = contacts_[id];
            if (contact.count == 0 || contact.vetoed) return;
            const bool from_a = shapes_[pieces_[contact.piece_a].shape].watched;
            const bool ours =
                body == contact.body_a ? from_a : !from_a && shapes_[pieces_[contact.piece_b].shape].watched;
            if (ours) watched_touches_.push_back(describe(contact)), watched_contacts_.push_back(id);
        });
    }
}

// Keeps those that touched at the start, or have pushed since.
void World::finish_watching() {
    if (watched_touches_.empty()) return;
    for (std::size_t i = 0; i < watched_touches_.size(); ++i)
        watched_touches_[i].impulse = contacts_[watched_contacts_[i]].impulse;
    std::erase_if(watched_touches_,
                  [](const Touch& touch) { return !(touch.impulse > 0 || touch.separation < touching_gap); });
}

// It has points only if the pieces touch in their present poses.
Manifold World::touch_now(const Contact& contact) const {
    return contact.vetoed ? Manifold{} : manifold_of(contact, contact.sensor ? 0 : touching_gap);
}

bool World::is_touching(int id) const {
    body(id);
    bool touching = false;
    graph_.contacts.for_each_on(
        id, [&](int contact, int) { touching = touching || touch_now(contacts_[contact]).count > 0; });
    return touching;
}

std::vector<Touch> World::touches(std::optional<int> only) const {
    std::vector<Touch> result;
    const auto examine = [&](int id) {
        Contact now = contacts_[id];
        const Manifold m = touch_now(now);
        if (m.count == 0) return;
        const Body &a = bodies_[now.body_a], &b = bodies_[now.body_b];
        const Pose b_in_a = relative_pose(a, b);
        now.normal = m.normal, now.normal_on_b = 0;
        for (int i = 0; i < 2; ++i) {
            const Manifold::Point& p = m.points[std::min(i, m.count - 1)];
            now.points[i] = {p.on_a - a.local_centre, b_in_a.undo(p.on_b) - b.local_centre};
        }
        result.push_back(describe(now));
    };
    if (only) {
        body(*only);
        graph_.contacts.for_each_on(*only, [&](int id, int) { examine(id); });
        return result;
    }
    for (int body = 0; body < int(bodies_.size()); ++body) {
        if (!bodies_[body].exists) continue;
        graph_.contacts.for_each_on(body, [&](int id, int other) {
            if (body < other) examine(id);
        });
    }
    return result;
}

}  // namespace physplug::planar
