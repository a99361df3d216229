// Keeps a bounce from adding energy.
//
// Newton's law of restitution can add energy where there is friction (Kane, 1984). So can the inertia that a
// body had when the step began, once the blow has turned it. Among a few loose bodies, the blow is then cut
// short where its work comes to nothing. That keeps their momentum.
#pragma once

#include "world/basic_world.h"

namespace physplug {

// In a larger group, others take up the energy.
inline constexpr std::size_t most_rebounding = 8;
inline constexpr float tolerated_rebound = 1.02f;

template <class Space>
void BasicWorld<Space>::limit_rebounds(float dt) {
    if (elastic_shapes_ == 0) return;
    const float least = 0.25f * settings_.restitution_threshold;
    for (int id : graph_.awake_bodies()) {
        if (!(graph_.contacts.constrains(id) || island_count_ > 0) || is_crowded(id)) continue;
        const Body& body = bodies_[id];
        // A ball's blow is through its centre, and adds none.
        const bool is_round = body.reach < 1.01f * body.thickness;
        if (!is_round && length(body.velocity - starts_[id].velocity) > least) limit_rebound(id, dt);
    }
}

template <class Space>
void BasicWorld<Space>::limit_rebound(int seed, float dt) {
    int group[most_rebounding] = {seed};
    std::size_t count = 1;
    bool is_elastic = false;
    for (std::size_t i = 0; i < count; ++i) {
        const Body& body = bodies_[group[i]];
        if (graph_.joints.degree(group[i]) > 0 || body.torque != Spin{}) return;
        const auto may_get_energy = [&](int id, int other) {
            const Contact& contact = contacts_[id];
            if (!(contact.impulse > 0)) return false;
            if (contact.hooked || contact.restitution > 1) return true;
            is_elastic |= contact.restitution > 0;
            const Body& partner = bodies_[other];
            if (partner.kind != BodyKind::dynamic) return partner.velocity != Vec{} || partner.spin != Spin{};
            if (std::find(group, group + count, other) != group + count) return false;
            if (count == most_rebounding || !graph_.is_awake(other)) return true;
            group[count++] = other;
            return false;
        };
        if (graph_.contacts.any_on(group[i], may_get_energy)) return;
    }
    if (!is_elastic) return;

    // At a share s of the blow, twice the energy is  unstruck + 2 s mixed + s^2 own.
    Rest frees[most_rebounding];
    double at_start = 0, work = 0, unstruck = 0, mixed = 0, own = 0;
    for (std::size_t i = 0; i < count; ++i) {
        const Body& body = bodies_[group[i]];
        const Rest& start = starts_[group[i]];
        const double mass = reciprocal(body.inverse_mass);
        const auto product = [&](const Rest& a, const Rest& b) {
            return mass * dot(a.velocity, b.velocity) + World::spin_product(body, a.spin, b.spin);
        };
        const Vec gain = body.gravity_scale * settings_.gravity + body.inverse_mass * body.force;
        const Spin spin = World::spin_carried(body, World::turned(step_, body.slot), start.spin);
        const Rest free = frees[i] = {start.velocity + dt * gain, spin},
                   blow = {body.velocity - free.velocity, body.spin - spin};
        at_start += product({start.velocity, spin}, {start.velocity, spin});
        work += 2 * mass * dot(gain, step_.shifts[body.slot].moved);
        unstruck += product(free, free);
        mixed += product(free, blow);
        own += product(blow, blow);
    }
    const double most = at_start + std::max(work, 0.0);
    if (!(unstruck + 2 * mixed + own > tolerated_rebound * most && mixed < 0)) return;
    const double root = std::sqrt(std::max(mixed * mixed - own * (unstruck - most), 0.0));
    const float share = float((root - mixed) / own);
    if (!(share < 1)) return;
    for (std::size_t i = 0; i < count; ++i) {
        Body& body = bodies_[group[i]];
        body.velocity = frees[i].velocity + share * (body.velocity - frees[i].velocity);
        body.spin = frees[i].spin + share * (body.spin - frees[i].spin);
        graph_.contacts.for_each_on(group[i], [&](int id, int other) {
            if (bodies_[other].kind == BodyKind::dynamic && other < group[i]) return;
            contacts_[id].impulse *= share;
            for (auto& push : pushes_) {
                if (push.contact != id) continue;
                push.touch.impulse *= share;
                push.friction = share * push.friction;
            }
        });
    }
}

}  // namespace physplug
