// The narrow phase: from manifolds to the points that the solver works on.
#include "world/contacts.h"

#include "spatial/world.h"

namespace physplug::spatial {
namespace {

constexpr int max_looks = 6;

// The forces that a contact had, and where.
struct Held {
    int count;
    Vec normal, on_a[max_points], friction_force;
    float normal_force[max_points], twist_force;

    void take(const Contact& from) {
        count = from.count;
        normal = from.normal;
        friction_force = from.friction_force;
        twist_force = from.twist_force;
        for (int i = 0; i < max_points; ++i) {
            on_a[i] = from.points[i].on_a;
            normal_force[i] = from.normal_force[i];
        }
    }
};

// Hands each old point's force to the nearest new point, to start the solver from.
void carry_forces(const Held& old, Contact& contact) {
    for (int i = 0; i < old.count; ++i) {
        int nearest = 0;
        float least = infinity;
        for (int j = 0; j < contact.count; ++j) {
            const Vec between = contact.points[j].on_a - old.on_a[i];
            if (dot(between, between) < least) {
                least = dot(between, between);
                nearest = j;
            }
        }
        contact.normal_force[nearest] += old.normal_force[i];
    }
    contact.friction_force += old.friction_force;
    contact.twist_force += old.twist_force;
}

}  // namespace

// A bound on how far the pieces have moved against each other since the contact's points were found.
float World::drift(const Contact& contact, const Body& a, const Body& b) {
    const Vec slid = a.rotation.undo(between_centres(a, b)) - contact.offset;
    const Quat turn = a.rotation.undo(b.rotation), turned{turn.v - contact.turn.v, turn.w - contact.turn.w};
    return length(slid) + 2 * std::sqrt(turned.norm()) * contact.reach;
}

void World::clear_forces(Contact& contact) {
    for (float& force : contact.normal_force) force = 0;
    contact.friction_force = {};
    contact.twist_force = contact.impulse = 0;
}

bool World::can_touch(const Piece& a, const Piece& b) {
    return std::max(a.convex.type, b.convex.type) >= ShapeType::hull;
}

// Of two alike the larger comes first, as its turning then moves the other less than the other's would it.
bool World::comes_first(const Piece& a, const Piece& b) {
    return a.convex.type != b.convex.type ? a.convex.type < b.convex.type
                                          : a.convex.inner_radius > 1.5f * b.convex.inner_radius;
}

Form World::form_of(const Piece& piece) {
    switch (piece.convex.type) {
        case ShapeType::sphere:
            return Form::ball;
        case ShapeType::capsule:
            return Form::capsule;
        case ShapeType::hull:
            return piece.convex.half_size == Vec{} ? Form::hull : Form::box;
        case ShapeType::plane:
            return Form::plane;
        default:
            return Form::other;
    }
}

// Finishes what a kernel has found.
void World::take_count(Contact& contact, int count) {
    if (count == 0 && contact.count > 0) clear_forces(contact);
    contact.count = std::int16_t(count);
    contact.is_new = false;
}

void World::fetch(const Contact& contact, const Piece& a, const Piece& b, bool touches) {
    prefetch(&contact.friction);
    if (touches) {
        prefetch(contact.points);
        prefetch(contact.points + 2);
    }
    for (const Convex* convex : {&a.convex, &b.convex}) {
        prefetch(convex);
        prefetch(&convex->half_size);
    }
}

Gap World::gap_between(const Convex& own, const Pose& own_pose, const Convex& other, const Pose& other_pose,
                       int part) {
    if (own.type < ShapeType::hull) return {infinity, {}, {}};
    const bool flip = other.type < own.type;
    const Pose &at_a = flip ? other_pose : own_pose, &at_b = flip ? own_pose : other_pose;
    const Manifold m = nearest_approach(flip ? other : own, part, flip ? own : other, at_a.undo(at_b));
    const Vec normal = at_a.rotation(m.normal);
    return {m.separation, at_a(m.points[0].on_b), flip ? -normal : normal};
}

void World::find_patches(const Contact& contact, const Body& a, const Body& b, Margins margins,
                         Vec speculative_offset, Patches& patches, const Hint& hint) const {
    Pose pose = relative_pose(a, b);
    pose.origin += speculative_offset;
    collide(pieces_[contact.piece_a].convex, pieces_[contact.piece_b].convex, pose, margins, patches, hint);
    if (contact.sensor) patches.count = 1;
    for (Manifold& m : std::span(patches.patch, patches.count)) m.speculative_offset = speculative_offset;
}

// Moves B along its way through the step, and takes the points where the pieces meet, if they do. The
// solver then stops it there with all that is jointed to it, which a sweep after the step could not.
void World::look_ahead(const Contact& contact, Margins margins, Vec travel, Patches& patches) const {
    const Body &a = bodies_[contact.body_a], &b = bodies_[contact.body_b];
    const float graze = graze_depth * pair_scale(a, b);
    Manifold& m = patches.patch[0];
    float t = 0;
    if (pieces_[contact.piece_a].convex.type == ShapeType::mesh) {
        // A mesh tells no distance, so it is tried at intervals that B cannot sink far in.
        const float stride =
            (margins.pieces + 0.5f * pieces_[contact.piece_b].convex.inner_radius) / length(travel);
        for (int i = 0; i < max_looks && m.count == 0 && t < 1; ++i)
            find_patches(contact, a, b, margins, (t = std::min(t + stride, 1.0f)) * travel, patches);
        for (Manifold& patch : std::span(patches.patch, t > 0 ? patches.count : 0)) {
            const Vec out = std::max(-patch.separation, 0.0f) * patch.normal;
            patch.speculative_offset += out;
            for (PointPair& point : std::span(patch.points, patch.count)) point.on_b += out;
        }
        return;
    }
    for (int i = 0; i < max_looks && m.separation > graze; ++i) {
        const float closing = -dot(m.normal, travel);
        if (!(closing * (1 - t) > m.separation)) {
            if (t > 0) m.count = 0;  // it passes by
            return;
        }
        t += (m.separation - 0.5f * graze) / closing;
        find_patches(contact, a, b, margins, t * travel, patches);
    }
    // Closing on a curve gets ever slower only if it is a tangent.
    if (m.curved && m.separation > graze) m.count = 0;
}

// Tells if the contact needs `settle_contact`.
bool World::recollide(int id, float dt) {
    const Contact& contact = contacts_[id];
    if (contact.follows) return false;
    return is_over(contact) || find_points(id, bodies_[contact.body_a], bodies_[contact.body_b], dt, true);
}

// Finds a contact's points afresh, with its bodies as given. In the middle of a step, the direct solver does
// its own looking ahead.
bool World::find_points(int id, const Body& a, const Body& b, float dt, bool starts_step) {
    Contact& contact = contacts_[id];
    const Convex &convex_a = pieces_[contact.piece_a].convex, &convex_b = pieces_[contact.piece_b].convex;
    const float margin = contact.sensor ? 0 : margin_of(a, b), graze = graze_depth * pair_scale(a, b);
    Patches patches;
    contact.reach = reach_of(b, convex_b);
    // A piece that pivots on one end must see the other coming down.
    const float swing = dt * length(b.spin - a.spin) * 2 * contact.reach;
    const Margins margins{margin, margin + swing};
    const Vec travel = dt * a.rotation.undo(b.velocity - a.velocity);
    const float pace = contact.sensor ? 0 : length(travel);
    const float enough =
        starts_step ? margin + 1.5f * pace + convex_a.rounding() + convex_b.rounding() : infinity;
    const bool takes_hint = convex_a.type == ShapeType::hull || convex_a.type == ShapeType::cylinder;
    find_patches(contact, a, b, margins, {}, patches,
                 takes_hint ? hint_from(contact, a, b, convex_a, convex_b, enough) : Hint{});
    const float clearance = patches.patch[0].separation - margin - 1.5f * pace;
    if (starts_step && pace > margin) look_ahead(contact, margins, travel, patches);
    if (a.kind != b.kind) smooth_seams(contact, a, b, patches);
    const auto grazes = [&](const Manifold& m) {
        return starts_step && m.count > 0 && m.curved &&
               only_grazes(m, convex_a.rounding() + convex_b.rounding(), travel, graze);
    };
    patches.count = int(std::remove_if(patches.patch, patches.patch + patches.count, grazes) - patches.patch);
    if (patches.count == 0) {
        patches.count = 1;
        patches.patch[0].count = 0;
    }
    const Manifold& deepest = patches.patch[0];

    contact.offset = a.rotation.undo(between_centres(a, b));
    contact.turn = a.rotation.undo(b.rotation);
    const float thickness = convex_b.inner_radius;
    if (std::exchange(contact.is_new, false))
        contact.tolerated_overlap = overlap_to_tolerate(deepest, a, b, thickness);
    contact.tolerated_overlap =
        deepest.count > 0 ? std::max(contact.tolerated_overlap - easing_speed * dt, 0.0f) : 0;
    const bool flat =
        convex_b.type == ShapeType::hull || (convex_b.type == ShapeType::cylinder && deepest.count > 2);
    const float reuse =
        flat ? std::min(reuse_distance, reuse_per_thickness * thickness) : reuse_per_radius * thickness;
    const bool changes_each_step = deepest.count > 0 && (contact.hooked || contact.tolerated_overlap > 0);
    contact.tolerance = changes_each_step ? -1 : std::max(reuse, clearance);
    return share_patches(id, a, b, patches) && !contact.sensor;
}

// Gives each contact of a chain its patch, and the forces of the old patches that are most like it.
bool World::share_patches(int id, const Body& a, const Body& b, const Patches& patches) {
    Contact& first = contacts_[id];
    Held old[Patches::capacity];
    Contact* chain[Patches::capacity];
    int old_count = 0, count = 0;
    bool changed = false;
    for (int link = id; link != none; link = contacts_[link].next_patch) {
        Contact& contact = contacts_[link];
        const bool touched = contact.count > 0,
                   touches = count < patches.count && patches.patch[count].count > 0;
        if (touched) old[old_count++].take(contact);
        clear_forces(contact);
        contact.count = 0;
        contact.tolerated_overlap = first.tolerated_overlap;
        if (touches) {
            store_points(patches.patch[count], a, b, contact);
            chain[count++] = &contact;
        }
        changed |= touches != graph_.contacts[link].binds || (touches && contact.hooked);
    }
    for (const Held& from : std::span(old, count > 0 ? old_count : 0)) {
        Contact& to = **std::ranges::max_element(
            std::span(chain, count), {}, [&](const Contact* c) { return dot(c->normal, from.normal); });
        if (dot(to.normal, from.normal) > same_way) carry_forces(from, to);
    }
    if (count == 0) first.normal = patches.patch[0].normal;  // for the next hint
    first.lacks_patches = patches.count > std::max(count, 1);
    return changed || first.lacks_patches;
}

void World::settle_contact(int id, const Hook& hook) {
    for (int links = 1, last = id; contacts_[id].lacks_patches && links < Patches::capacity; ++links) {
        if (contacts_[last].next_patch == none) {
            const Contact& first = contacts_[id];
            const int added = contacts_.add({.body_a = first.body_a,
                                             .body_b = first.body_b,
                                             .tolerance = infinity,
                                             .piece_a = first.piece_a,
                                             .piece_b = first.piece_b,
                                             .follows = true});
            mix_surfaces(contacts_[added]);
            graph_.connect(graph_.contacts, added, contacts_[id].body_a, contacts_[id].body_b,
                           kind_of_contact(contacts_[id]));
            contacts_[last].next_patch = added;
            recollide(id, last_dt_);
        }
        last = contacts_[last].next_patch;
    }
    for (int link = id; link != none; link = contacts_[link].next_patch)
        BasicWorld::settle_contact(link, hook);
    if (!is_over(contacts_[id])) return;
    for (int link = contacts_[id].next_patch; link != none; link = contacts_[link].next_patch)
        remove_contact(link);
}

}  // namespace physplug::spatial
