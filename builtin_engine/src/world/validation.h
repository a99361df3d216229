// Checks of whole structures, which a checking build makes before and after each step.
#pragma once

#include "world/basic_world.h"

namespace physplug {

template <class Space>
void BasicWorld<Space>::validate() const {
    graph_.validate();
    broad_phase_.validate();
    for (int id = 0; id < int(bodies_.size()); ++id) {
        const Body& body = bodies_[id];
        if (!body.flags.exists) continue;
        PHYSPLUG_ASSERT(!graph_.is_awake(id) || moves(body));
        for_each_piece(body, [&](int piece_id, const Piece& piece) {
            PHYSPLUG_ASSERT(piece.body == id && shapes_[piece.shape].body == id);
            const Box tight = tight_box(body, piece, 0);
            // A piece that has blown up, or is as good as endless, has no box.
            if (!body.flags.enabled || !(tight.mean_side() < 1e8f && length(body.centre) < 1e8f)) return;
            PHYSPLUG_ASSERT(broad_phase_.box_of(piece_id).clearance(tight) >
                            -1e-3f * tight.mean_side() - 1e-6f * length(body.centre));
        });
        graph_.contacts.for_each_on(id, [&](int contact_id, int other) {
            const Contact& contact = contacts_[contact_id];
            PHYSPLUG_ASSERT(pieces_[contact.piece_a].body == contact.body_a &&
                            pieces_[contact.piece_b].body == contact.body_b);
            PHYSPLUG_ASSERT(std::minmax(id, other) == std::minmax(contact.body_a, contact.body_b));
            PHYSPLUG_ASSERT(!(graph_.contacts[contact_id].binds && contact.sensor));
        });
    }
}

// Between the choice of solvers and the step: each direct body is in one island, with all that binds it,
// unless the island is coupled.
template <class Space>
void BasicWorld<Space>::validate_islands() const {
    std::vector<int> island_of(bodies_.size(), none);
    for (int i = 0; i < island_count_; ++i) {
        for (int body : islands_[i].bodies) {
            PHYSPLUG_ASSERT(island_of[body] == none && graph_.is_awake(body) &&
                            bodies_[body].kind == BodyKind::dynamic);
            island_of[body] = i;
        }
    }
    for (int body : graph_.awake_bodies()) {
        const int i = island_of[body];
        PHYSPLUG_ASSERT(bodies_[body].flags.is_direct == (i != none));
        if (bodies_[body].kind != BodyKind::dynamic) continue;
        for (const ConstraintSet* set : {&graph_.contacts, &graph_.joints}) {
            set->for_each_on(body, [&](int id, int other) {
                const ConstraintSet::Edge& edge = (*set)[id];
                PHYSPLUG_ASSERT(!edge.is_direct || (i != none && (island_of[other] == i ||
                                                                  bodies_[other].kind != BodyKind::dynamic)));
                PHYSPLUG_ASSERT(edge.is_direct || !edge.binds || i == none ||
                                (islands_[i].is_coupled && set == &graph_.contacts));
            });
        }
    }
}

}  // namespace physplug
