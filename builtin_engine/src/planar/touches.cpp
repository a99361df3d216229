// Contacts as they are reported.
#include "planar/world.h"

namespace physplug::planar {

// From the contact's stored points, of which it must have some.
Touch World::describe(const Contact& contact, const Body& a, const Body& b) const {
    const Vec normal = (contact.normal_on_b > 0 ? b : a).rotation(contact.normal);
    Vec points[2];
    float gaps[2];
    for (int i = 0; i < 2; ++i) {
        const Vec on_a = a.rotation(contact.points[i].on_a);
        const Vec across = between_centres(a, b) + (b.rotation(contact.points[i].on_b) - on_a);
        points[i] = on_a + 0.5f * across;
        gaps[i] = dot(across, normal);
    }
    // Faces that lie flat on each other touch in the middle; otherwise the deeper point does.
    const bool flush = std::abs(gaps[0] - gaps[1]) < level_gap * pair_scale(a, b);
    const Vec arm = flush ? 0.5f * (points[0] + points[1]) : points[gaps[1] < gaps[0]];
    return {pieces_[contact.piece_a].shape,
            pieces_[contact.piece_b].shape,
            centre_of(a) + arm.as<double>(),
            normal,
            dot(velocity_at(a, arm) - velocity_at(b, arm - between_centres(a, b)), normal),
            contact.impulse,
            std::min(gaps[0], gaps[1])};
}

std::optional<Contact> World::contact_within(const Contact& contact, float margin) const {
    Contact now = contact;
    const Manifold m = manifold_of(now, bodies_[now.body_a], bodies_[now.body_b], margin);
    if (m.count == 0) return {};
    const Body &a = bodies_[now.body_a], &b = bodies_[now.body_b];
    const Pose b_in_a = relative_pose(a, b);
    now.normal = m.normal;
    now.normal_on_b = 0;
    now.count = m.count;
    for (int i = 0; i < 2; ++i) {
        const Manifold::Point& p = m.points[std::min(i, m.count - 1)];
        now.points[i] = {p.on_a - a.local_centre, b_in_a.undo(p.on_b) - b.local_centre};
    }
    return now;
}

}  // namespace physplug::planar
