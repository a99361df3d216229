// Contacts as they are reported.
#include "spatial/world.h"

namespace physplug::spatial {

// From the contact's stored points, of which it must have some.
Touch World::describe(const Contact& contact, const Body& a, const Body& b) const {
    const Vec normal = a.rotation(contact.normal);
    Vec points[max_points];
    float gaps[max_points], least = infinity;
    for (int i = 0; i < contact.count; ++i) {
        const Vec on_a = a.rotation(contact.points[i].on_a);
        const Vec between = between_centres(a, b) + (b.rotation(contact.points[i].on_b) - on_a);
        least = std::min(least, gaps[i] = dot(between, normal));
        // Pieces that are still well apart will meet about where the slower is.
        const bool b_is_slower = dot(b.velocity, b.velocity) < dot(a.velocity, a.velocity);
        points[i] = on_a + (gaps[i] <= contact_margin ? 0.5f : float(b_is_slower)) * between;
    }
    // Faces that lie flat on each other touch in the middle; otherwise the deepest point does.
    Vec sum{};
    float count = 0;
    for (int i = 0; i < contact.count; ++i) {
        if (!(gaps[i] - least >= level_gap * pair_scale(a, b))) {
            sum += points[i];
            ++count;
        }
    }
    const Vec arm = (1 / count) * sum;
    return {pieces_[contact.piece_a].shape,
            pieces_[contact.piece_b].shape,
            centre_of(a) + arm.as<double>(),
            normal,
            dot(velocity_at(a, arm) - velocity_at(b, arm - between_centres(a, b)), normal),
            contact.impulse,
            least};
}

// Of a mesh's patches, each contact reports the one that looks most like its own.
std::optional<Contact> World::contact_within(const Contact& contact, float margin) const {
    if (contact.follows && contact.count == 0) return {};
    Patches patches;
    find_patches(contact, bodies_[contact.body_a], bodies_[contact.body_b], {margin, margin}, {}, patches);
    const std::span found(patches.patch, patches.count);
    const Manifold& m = *std::ranges::max_element(
        found, {}, [&](const Manifold& patch) { return dot(patch.normal, contact.normal); });
    if (m.count == 0 || (contact.follows && dot(m.normal, contact.normal) < 0.9f)) return {};
    Contact now = contact;
    store_points(m, bodies_[now.body_a], bodies_[now.body_b], now);
    return now;
}

void World::store_points(const Manifold& m, const Body& a, const Body& b, Contact& contact) {
    const Pose b_in_a{a.local_centre + a.rotation.undo(between_centres(a, b)) + m.speculative_offset,
                      a.rotation.undo(b.rotation)};
    for (int i = 0; i < m.count; ++i)
        contact.points[i] = {m.points[i].on_a - a.local_centre, 1, b_in_a.undo(m.points[i].on_b), 0};
    for (int i = m.count; i < max_points; ++i) {
        contact.points[i] = contact.points[0];
        contact.points[i].exists = 0;
    }
    contact.points[0].speculative_offset = m.speculative_offset.x;
    contact.points[1].speculative_offset = m.speculative_offset.y;
    contact.points[2].speculative_offset = m.speculative_offset.z;
    contact.normal = m.normal;
    contact.count = std::int16_t(m.count);
}

}  // namespace physplug::spatial
