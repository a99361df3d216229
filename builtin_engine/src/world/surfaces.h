// One-way shapes and conveyors. physplug/runtime/surfaces.py has the same rules, for other engines.
#pragma once

#include "world/basic_world.h"

namespace physplug {

// Cosines between a contact's normal and the way that a one-way shape faces: for a rider to land, and to
// stay.
inline constexpr float landing_cosine = 0.5f, staying_cosine = 0.1f;
// A rider that is deeper than this, and than its last step can have taken it, is on its way through.
inline constexpr float landing_depth = 0.03f, depth_per_travel = 1.5f;

template <class Body>
auto in_world(const Body& body, const std::array<float, 3>& own) {
    return body.rotation(vector_of<decltype(body.centre)>(own));
}

template <class Convex>
float deepest_landing(const Convex& rider) {
    return rider.inner_radius > 0 ? std::min(landing_depth, 0.5f * rider.inner_radius) : landing_depth;
}

template <class Space>
bool BasicWorld<Space>::is_borne(const Contact& contact, const Touch& touch, bool was_borne) const {
    const auto bears = [&](const Piece& ground, const Piece& rider, Vec out) {
        const Surface& surface = shapes_[ground.shape].surface;
        if (!surface.is_one_way()) return true;
        if (shapes_[rider.shape].surface.ignores_one_way) return false;
        const float cosine = dot(out, in_world(bodies_[ground.body], surface.one_way));
        if (was_borne) return cosine > staying_cosine;
        const float travel = usual_dt_ * std::max(touch.approach_speed, 0.0f);
        return cosine > landing_cosine &&
               -touch.separation <= deepest_landing(rider.convex) + depth_per_travel * travel;
    };
    const Piece &a = pieces_[contact.piece_a], &b = pieces_[contact.piece_b];
    return bears(a, b, touch.normal) && bears(b, a, -touch.normal);
}

template <class Space>
float BasicWorld<Space>::belt_speed([[maybe_unused]] const Contact& contact,
                                    [[maybe_unused]] Vec normal) const {
    if constexpr (dimensions == 2) {
        const auto belt = [&](const Piece& piece) {
            return in_world(bodies_[piece.body], shapes_[piece.shape].surface.velocity);
        };
        return dot(belt(pieces_[contact.piece_a]) - belt(pieces_[contact.piece_b]), right_of(normal));
    } else {
        return 0;
    }
}

// Whether a piece is one-way, and does not bear the rider now.
template <class Space>
bool BasicWorld<Space>::may_pass(const Piece& ground, const Piece& rider) const {
    return shapes_[ground.shape].surface.is_one_way() &&
           !graph_.contacts.any_between(ground.body, rider.body, [&](int id) {
               const int a = pieces_[contacts_[id].piece_a].shape, b = pieces_[contacts_[id].piece_b].shape;
               return graph_.contacts[id].binds && (a == ground.shape || b == ground.shape);
           });
}

// Whether two pieces that would meet at the time `t` pass each other, as one is one-way.
template <class Space>
bool BasicWorld<Space>::sweeps_through(const Piece& piece, const Sweep<Space>& sweep, const Piece& other,
                                       const Sweep<Space>& other_sweep, float t) const {
    const auto passes = [&](const Piece& ground, const Piece& rider, float side) {
        const Surface& surface = shapes_[ground.shape].surface;
        if (!surface.is_one_way()) return false;
        const Vec facing = in_world(bodies_[ground.body], surface.one_way);
        return shapes_[rider.shape].surface.ignores_one_way ||
               side * dot(sweep.gap_to(other_sweep, t).normal, facing) <= landing_cosine ||
               (may_pass(ground, rider) &&
                -sweep.gap_to(other_sweep, 0).separation > deepest_landing(rider.convex));
    };
    return passes(piece, other, 1) || passes(other, piece, -1);
}

}  // namespace physplug
