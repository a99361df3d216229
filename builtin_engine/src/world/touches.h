// Reports of which shapes touch.
#pragma once

#include "world/basic_world.h"

namespace physplug {

// In the last step. Such a contact is reported even if its pieces have bounced apart since.
template <class Contact>
bool has_pushed(const Contact& contact) {
    return contact.impulse > 0 && contact.count > 0 && !contact.vetoed;
}

// Notes the watched contacts as they are before the solver acts.
template <class Space>
void BasicWorld<Space>::begin_watching() {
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
auto BasicWorld<Space>::touch_now(const Contact& contact) const -> std::optional<Touch> {
    if (contact.vetoed) return {};
    return self().touch_within(
        contact,
        contact.sensor ? 0 : touching_gap * pair_scale(bodies_[contact.body_a], bodies_[contact.body_b]));
}

template <class Space>
bool BasicWorld<Space>::is_touching(int id) const {
    body(id);
    bool touching = false;
    graph_.contacts.for_each_on(id, [&](int contact, int) {
        touching = touching || has_pushed(contacts_[contact]) || touch_now(contacts_[contact]);
    });
    return touching;
}

template <class Space>
auto BasicWorld<Space>::touches(std::optional<int> only) const -> std::vector<Touch> {
    std::vector<Touch> result;
    const auto examine = [&](int id) {
        const Contact& contact = contacts_[id];
        if (const auto touch = touch_now(contact)) {
            result.push_back(*touch);
        } else if (has_pushed(contact)) {
            result.push_back(self().describe(contact, bodies_[contact.body_a], bodies_[contact.body_b]));
        }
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
