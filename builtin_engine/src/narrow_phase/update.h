// Brings the awake contacts' points up to date. Those that have drifted are queued by their pieces' pairing
// and by whether they touch, so that the lanes of a kernel have like work.
#pragma once

#include "world/basic_world.h"

namespace physplug {

inline constexpr int screened_at_once = 128, queue_length = 32;

template <class Space>
void BasicWorld<Space>::update_contacts(float dt, const Hook& hook, Team& team) {
    findings_.reset(team);
    const std::span awake(graph_.contacts.awake());
    team.share(int(awake.size()), 256, [&](int first, int end, int member) {
        update_points(awake.subspan(first, end - first), dt, member);
    });
    // New contacts between sleepers are examined once, so that they are ready when the island wakes.
    for (int id : unsettled_) {
        if (graph_.contacts[id].awake_index == none && self().recollide(id, dt)) findings_.add(0, id);
    }
    unsettled_.clear();
    const std::vector<int>& changed = findings_.sorted();
    for (std::size_t i = 0; i < changed.size(); ++i) {
        if (i + 8 < changed.size()) {
            prefetch(&contacts_[changed[i + 8]]);
            prefetch(&graph_.contacts[changed[i + 8]]);
            if (const Contact& next = contacts_[changed[i + 4]]; next.count == 0) {
                known_pairs_.fetch(next.piece_a, next.piece_b);
                for (int side = 0; side < 2; ++side) {
                    const ConstraintSet::Edge& edge = graph_.contacts[changed[i + 4]];
                    prefetch(&graph_.contacts[std::max(edge.next[side], 0) / 2]);
                    prefetch(&graph_.contacts[std::max(edge.previous[side], 0) / 2]);
                }
            }
        }
        self().settle_contact(changed[i], hook);
        if (is_over(contacts_[changed[i]])) remove_contact(changed[i]);
    }
}

// Notes the contacts that need `settle_contact`.
template <class Space>
void BasicWorld<Space>::update_points(std::span<const int> ids, float dt, int member) {
    const BasicNarrowStep<Body, Contact> step{bodies_.data(),
                                              contacts_.data(),
                                              reinterpret_cast<const char*>(&pieces_[0].convex),
                                              sizeof(Piece),
                                              dt,
                                              least_margin_};
    const KernelSets sets = World::kernel_sets();
    const auto kernels_for = [&](int count) -> const NarrowKernels& {
        return *narrowest_for(std::max(count, 2), sets, resources.instruction_set).narrow_phase;
    };
    constexpr int one_by_one = int(Space::Pairing::other), queue_count = 2 * (one_by_one + 1);
    int queues[queue_count][queue_length], lengths[queue_count]{};
    const auto empty = [&](int queue) {
        const std::span queued(queues[queue], std::exchange(lengths[queue], 0));
        const int pairing = queue / 2, count = int(queued.size());
        for (int id : queued) {
            const Contact& contact = contacts_[id];
            World::fetch(contact, pieces_[contact.piece_a], pieces_[contact.piece_b], queue % 2);
        }
        std::int8_t points[queue_length];
        if (pairing != one_by_one) kernels_for(count).collide[pairing](&step, queued.data(), count, points);
        for (int i = 0; i < count; ++i) {
            const int id = queued[i];
            if (pairing == one_by_one || points[i] == left_undone) {
                if (self().recollide(id, dt)) findings_.add(member, id);
                continue;
            }
            PHYSPLUG_ASSERT((contacts_[id].count > 0) == graph_.contacts[id].binds);
            if ((points[i] > 0) != (queue % 2 == 1)) findings_.add(member, id);
            World::take_count(contacts_[id], points[i]);
        }
    };

    for (std::size_t first = 0; first < ids.size(); first += screened_at_once) {
        const int count = int(std::min<std::size_t>(ids.size() - first, screened_at_once));
        int stale[screened_at_once];
        for (int id : std::span(stale, kernels_for(count).screen(&step, ids.data() + first, count,
                                                                 int(ids.size() - first), stale))) {
            const Contact& contact = contacts_[id];
            const bool touches = contact.count > 0;
            const bool are_near =
                broad_phase_.box_of(contact.piece_a).overlaps(broad_phase_.box_of(contact.piece_b));
            if (!(touches | are_near) && World::leads(contact)) {
                findings_.add(member, id);
                continue;
            }
            const bool is_plain =
                !contact.sensor && !contact.hooked && (contact.tolerance >= 0 || contact.is_new);
            const int pairing = int(pairing_of(forms_[contact.piece_a], forms_[contact.piece_b]));
            const int queue = 2 * (is_plain ? pairing : one_by_one) + touches;
            queues[queue][lengths[queue]++] = id;
            if (lengths[queue] == queue_length) empty(queue);
        }
    }
    for (int queue = 0; queue < queue_count; ++queue) {
        if (lengths[queue] > 0) empty(queue);
    }
}

}  // namespace physplug
