// Crossings of sensors that begin and end within one step. Each is reported as a touch of that step, and so
// gives an enter and then a leave.
#pragma once

#include "world/basic_world.h"

namespace physplug {

// Of a graze, as a share of the thinner piece's thickness.
inline constexpr float sensed_depth = 0.02f;

template <class Space>
void BasicWorld<Space>::find_crossings(std::span<const int> fast) {
    // Two fast ones can only find each other if the boxes of one cover its whole way.
    const auto has_sensor = [&](int id) {
        bool found = false;
        for (int shape = bodies_[id].first_shape; shape != none; shape = shapes_[shape].next)
            found |= shapes_[shape].surface.sensor;
        return found;
    };
    for (int id : fast) {
        if (has_sensor(id)) cover_path(id);
    }
    broad_phase_.refresh();
    const std::size_t first = watched_touches_.size();
    for (int id : fast) {
        for_each_piece(bodies_[id], [&](int, const Piece& piece) {
            const auto test = [&](int other_id) {
                const Piece& other = pieces_[other_id];
                const Shape &own = shapes_[piece.shape], &theirs = shapes_[other.shape];
                if (!(own.surface.sensor || theirs.surface.sensor) || !(own.watched || theirs.watched) ||
                    !may_collide(piece, other))
                    return;
                const bool flip = World::comes_first(piece, other);
                const Sweep<Space> a = sweep_of(flip ? piece : other, bodies_[id]),
                                   b = sweep_of(flip ? other : piece, bodies_[id]);
                const float depth = sensed_depth * std::min(a.convex.inner_radius, b.convex.inner_radius);
                if (b.time_of_arrival(a, -depth, depth + 1e-5f * pair_size(a.body, b.body)) < 1)
                    watched_touches_.push_back({.shape_a = std::min(piece.shape, other.shape),
                                                .shape_b = std::max(piece.shape, other.shape)});
            };
            const Box path = sweep_of(piece, bodies_[id]).path();
            broad_phase_.static_tree().query(path, test);
            broad_phase_.moving_tree().query(path, test);
        });
    }
    std::ranges::sort(std::span(watched_touches_).subspan(first), {},
                      [](const Touch& t) { return std::pair(t.shape_a, t.shape_b); });
    for (int id : fast) {
        if (has_sensor(id)) reset_boxes(id);
    }
}

}  // namespace physplug
