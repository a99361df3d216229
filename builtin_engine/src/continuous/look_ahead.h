// Continuous collision before a step. The boxes of fast bodies are stretched over the way that they will go,
// and the pairs that will meet on it are listed as imminent. The direct solver takes those, and meets them
// with all that is jointed to either, which a sweep after the step could not.
#pragma once

#include "world/basic_world.h"

namespace physplug {

// With more fast bodies than this, only those look ahead that nothing else would catch.
inline constexpr std::size_t max_looking_ahead = 128;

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
    return std::max(margin_of(body, body), is_plain ? 0.5f * body.thickness : 0);
}

template <class Space>
void BasicWorld<Space>::find_fast_bodies(float dt) {
    fast_bodies_.clear();
    for (int id : may_be_fast_) {
        Body& body = bodies_[id];
        if (!body.flags.may_be_fast) continue;
        body.flags.may_be_fast = false;
        if (!graph_.is_awake(id) || !settings_.continuous) continue;
        // What a force adds is not followed, but allowed for on all sides.
        const float surge = 0.5f * dt * dt *
                            (body.inverse_mass * length(body.force) +
                             length(World::spin_from(body, body.torque)) * body.reach);
        const float swing = dt * length(body.spin) * body.reach,
                    travel = dt * length(body.velocity) + swing + surge;
        if (!(travel > safe_travel(body) && travel < Box::horizon)) continue;
        const bool is_urgent = body.kind == BodyKind::movable || swing > 2 * body.thickness + contact_margin;
        fast_bodies_.push_back({id, surge, is_urgent});
    }
    may_be_fast_.clear();
    if (jointed_bodies_ <= direct_budget) add_surges_of_motors(dt);
    if (fast_bodies_.size() > max_looking_ahead || jointed_bodies_ > direct_budget) {
        std::erase_if(fast_bodies_, [&](const FastBody& fast) {
            const bool is_jointed = assembly_of(fast.id) != none;
            return is_jointed ? jointed_bodies_ > direct_budget : !fast.is_urgent;
        });
    }
    std::ranges::sort(fast_bodies_, {}, [](const FastBody& fast) { return std::pair(fast.id, fast.surge); });
    for (const FastBody& fast : fast_bodies_) {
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

template <class Space>
void BasicWorld<Space>::find_imminent_contacts(float dt) {
    imminent_.clear();
    for (const FastBody& fast : fast_bodies_) {
        graph_.contacts.for_each_on(fast.id, [&](int id, int other) {
            const Contact& contact = contacts_[id];
            const Body &a = bodies_[contact.body_a], &b = bodies_[contact.body_b];
            // A sweep does as well against what is static, and a hook must be asked first.
            if (bodies_[other].kind == BodyKind::fixed || contact.sensor || contact.vetoed ||
                !World::leads(contact))
                return;
            if (contact.hooked && contact.count == 0) return;
            const bool is_jointed =
                assembly_of(contact.body_a) != none || assembly_of(contact.body_b) != none;
            const float margin = margin_of(a, b);
            const float pace =
                dt * (length(b.velocity - a.velocity) + length(a.spin) * a.reach + length(b.spin) * b.reach) +
                fast.surge;
            const bool is_plain = !is_jointed && contact.restitution == 0;
            if (!(pace > std::max(margin, is_plain ? 0.5f * std::min(a.thickness, b.thickness) : 0))) return;
            if (contact.count == 0) {
                if (pace + World::drift(contact, a, b) < contact.tolerance) return;
                const Convex &convex_a = pieces_[contact.piece_a].convex,
                             &convex_b = pieces_[contact.piece_b].convex;
                if (fast.surge < margin && !(time_of_meeting<Space>(a, convex_a, b, convex_b, dt,
                                                                    0.25f * margin, 0.25f * margin) < 1))
                    return;
            }
            imminent_.push_back({id, fast.is_urgent});
        });
    }
    std::ranges::sort(imminent_);
    for (const auto& [id, is_urgent] : imminent_) {
        for (int body : {contacts_[id].body_a, contacts_[id].body_b}) {
            if (!graph_.is_awake(body)) graph_.wake(body);
        }
    }
}

}  // namespace physplug
