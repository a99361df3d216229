// Continuous collision before a step. The boxes of fast bodies are stretched over the way that they will go,
// and the pairs that will meet on it are listed as imminent. The direct solver takes those, and meets them
// with all that is jointed to either, which a sweep after the step could not.
#pragma once

#include "world/basic_world.h"

namespace physplug {

// With more fast bodies than this, only those look ahead that nothing else would catch.
inline constexpr std::size_t max_looking_ahead = 128;
// Loose, inelastic bodies that are nearer in mass than this may sink into each other a little.
inline constexpr float plain_mass_ratio = 10;

template <class Space>
void BasicWorld<Space>::note_may_be_fast(int id) {
    BodyFlags& flags = bodies_[id].flags;
    if (!flags.may_be_fast) may_be_fast_.push_back(id);
    flags.may_be_fast = true;
}

// How far a body may go in a step before it needs to look ahead. Sinking a little into a plain body is
// harmless.
template <class Space>
float BasicWorld<Space>::safe_travel(const Body& body) const {
    const bool is_plain = elastic_shapes_ == 0 && graph_.joints.size() == 0;
    return std::max(margin_of(body, body), is_plain ? 0.1f * body.thickness : 0);
}

// Whether it could pass through a resting body in one step, and no sweep would tell.
template <class Space>
bool BasicWorld<Space>::outruns_contacts(const Body& body, float travel, float swing) {
    return body.kind == BodyKind::movable ? travel > body.thickness
                                          : swing > 2 * body.thickness + contact_margin;
}

template <class Space>
void BasicWorld<Space>::find_fast_bodies(float dt) {
    fast_bodies_.clear();
    flailing_.clear();
    crowded_in_.resize(bodies_.size());
    for (int id : may_be_fast_) {
        Body& body = bodies_[id];
        if (!body.flags.may_be_fast) continue;
        body.flags.may_be_fast = false;
        if (!graph_.is_awake(id)) continue;
        if constexpr (dimensions == 3) {
            if (World::is_flailing(body, dt)) flailing_.push_back(id);
        }
        if (!settings_.continuous) continue;
        // What a force adds is not followed, but allowed for on all sides.
        const float surge = 0.5f * dt * dt *
                            (body.inverse_mass * length(body.force) +
                             length(World::spin_from(body, body.torque)) * body.reach);
        const float swing = dt * length(body.spin) * body.reach,
                    travel = dt * length(body.velocity) + swing + surge;
        if (!(travel > safe_travel(body) && travel < Box::horizon)) continue;
        const bool is_urgent = outruns_contacts(body, travel, swing);
        if (is_urgent || !is_crowded(id)) fast_bodies_.push_back({id, surge, is_urgent});
    }
    may_be_fast_.clear();
    std::ranges::sort(flailing_);
    if (jointed_bodies_ <= settings_.direct_joints) add_surges_of_motors(dt);
    is_rushed_ = fast_bodies_.size() > max_looking_ahead || (is_rushed_ && step_count_ % crowded_steps != 1);
    if (is_rushed_ || jointed_bodies_ > settings_.direct_joints) {
        std::erase_if(fast_bodies_, [&](const FastBody& fast) {
            return assembly_of(fast.id) != none ? !has_direct_joints(fast.id) : is_rushed_ && !fast.is_urgent;
        });
    }
    std::ranges::sort(fast_bodies_, {}, [](const FastBody& fast) { return std::pair(fast.id, fast.surge); });
    for (const FastBody& fast : fast_bodies_) stretch_boxes(fast, dt);
}

template <class Space>
void BasicWorld<Space>::stretch_boxes(const FastBody& fast, float dt) {
    Body& body = bodies_[fast.id];
    const Body end = coasted<Space>(body, dt);
    // A joint turns its bodies aside, and a blow sets them turning.
    const float astray =
        assembly_of(fast.id) == none ? 0 : std::min(0.5f * dt * length(body.velocity), body.reach);
    body.slack = 0;
    for_each_piece(body, [&](int id, const Piece& piece) {
        const Sweep<Space> sweep(end, piece.convex, dt * body.velocity, dt * body.spin, body);
        const Box path = sweep.path(0.5f * margin_of(body, body) + fast.surge + astray);
        if (!(broad_phase_.box_of(id).clearance(path) >= 0))
            broad_phase_.move(id, path.grown(0.1f * path.mean_side()));
    });
}

// A motor may take a flipper from rest to full speed within the step.
template <class Space>
void BasicWorld<Space>::add_surges_of_motors(float dt) {
    if (!settings_.continuous) return;
    for (const Assembly& assembly : assemblies_) {
        for (int id : assembly.island.joints) {
            const Joint& j = joints_[id];
            const Drive& drive = j.driven();
            if (drive.speed == 0 || !(drive.max_effort > 0)) continue;
            const float lacking = std::abs(drive.speed - float(self().joint_coordinate(id).speed));
            for (int end : {j.body_a, j.body_b}) {
                const Body& body = bodies_[end];
                if (body.kind != BodyKind::dynamic) continue;
                const bool slides = j.kind == Space::slider;
                const float ease = slides ? body.inverse_mass : World::most_inverse_inertia(body);
                const float surge = dt * std::min(lacking, 0.5f * dt * drive.max_effort * ease) *
                                    (slides ? 1 : 2 * body.reach);
                if (surge > body.thickness + margin_of(body, body))
                    fast_bodies_.push_back({end, surge, true});
            }
        }
    }
}

// How far a fast body's contact may close in the step, or 0 if the soft solver or a sweep will do.
template <class Space>
float BasicWorld<Space>::imminent_pace(const FastBody& fast, const Contact& contact, float dt) const {
    const Body &a = bodies_[contact.body_a], &b = bodies_[contact.body_b];
    if (a.kind == BodyKind::fixed || b.kind == BodyKind::fixed || contact.sensor || !World::leads(contact))
        return 0;
    // Coupled to a part of a crowd, a paddle would jam it against the rest, and shoot it out.
    if (fast.is_urgent && std::max(graph_.contacts.degree(contact.body_a),
                                   graph_.contacts.degree(contact.body_b)) > max_direct_contacts)
        return 0;
    // A hook must be asked first.
    if (contact.vetoed || (contact.hooked && contact.count == 0)) return 0;
    const float margin = margin_of(a, b);
    const float pace =
        dt * (length(b.velocity - a.velocity) + length(a.spin) * a.reach + length(b.spin) * b.reach) +
        fast.surge;
    const auto [least, most] = std::minmax(a.inverse_mass, b.inverse_mass);
    const bool is_plain = contact.restitution == 0 && (least == 0 || most < plain_mass_ratio * least) &&
                          assembly_of(contact.body_a) == none && assembly_of(contact.body_b) == none;
    if (!(pace > std::max(margin, is_plain ? 0.5f * std::min(a.thickness, b.thickness) : 0))) return 0;
    if (contact.count > 0) return pace;
    if (pace + World::drift(contact, a, b) < contact.tolerance) return 0;
    const Convex &convex_a = pieces_[contact.piece_a].convex, &convex_b = pieces_[contact.piece_b].convex;
    const float near = 0.25f * margin;
    return fast.surge >= margin || time_of_meeting<Space>(a, convex_a, b, convex_b, dt, near, near) < 1 ? pace
                                                                                                        : 0;
}

// What is struck hard is fast too, for the rest of the step, and may strike the next in turn.
template <class Space>
void BasicWorld<Space>::find_imminent_contacts(float dt, Team& team) {
    imminent_.clear();
    for (std::size_t first = 0, end; first < (end = fast_bodies_.size()); first = end) {
        for (std::size_t i = first; i < end; ++i) {
            const FastBody fast = fast_bodies_[i];
            graph_.contacts.for_each_on(fast.id, [&](int id, int other) {
                const float pace = imminent_pace(fast, contacts_[id], dt);
                if (pace == 0) return;
                imminent_.push_back({id, fast.is_urgent});
                if (!graph_.is_awake(other)) graph_.wake(other);
                const Body& struck = bodies_[other];
                if (struck.kind != BodyKind::dynamic || !(pace > struck.thickness) || is_rushed_ ||
                    fast_bodies_.size() >= max_looking_ahead)
                    return;
                if (std::ranges::find(fast_bodies_, other, &FastBody::id) == fast_bodies_.end())
                    fast_bodies_.push_back({other, pace, false});
            });
        }
        if (end == fast_bodies_.size()) break;
        for (const FastBody& fast : std::span(fast_bodies_).subspan(end)) stretch_boxes(fast, dt);
        add_contacts(team);
    }
    std::ranges::sort(imminent_);
}

}  // namespace physplug
