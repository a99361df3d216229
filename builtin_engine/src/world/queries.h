// Rays. The other queries are in queries/probing.h.
#pragma once

#include "world/basic_world.h"

namespace physplug {

template <class Space>
bool BasicWorld<Space>::shape_contains(int shape, Point point) const {
    const Body& body = bodies_[shapes_[shape].body];
    const Vec local = to_local(body, point);
    const float seam_width = 1e-6f * (2 * length(local) + 1);
    bool inside = false;
    const Tree<dimensions>& tree =
        body.kind == BodyKind::fixed ? broad_phase_.static_tree() : broad_phase_.moving_tree();
    const auto place = coordinates(point.template as<float>());
    tree.query({place, place}, [&](int id) {
        inside = inside || (pieces_[id].shape == shape && pieces_[id].convex.contains(local, seam_width));
    });
    return inside;
}

// Leaves in `hits` those of each piece on the ray, or only the nearest, in order along it.
template <class Space>
void BasicWorld<Space>::cast_ray(Point start, Point end, const QueryFilter& filter, bool nearest,
                                 std::vector<ShapeHit>& hits) {
    broad_phase_.refresh();
    hits.clear();
    const Vec delta = (end - start).template as<float>();
    float limit = 1;
    const auto test = [&](int id) {
        const Piece& piece = pieces_[id];
        if (!is_seen(piece, filter)) return;
        const Body& body = bodies_[piece.body];
        const auto hit = piece.convex.cast(to_local(body, start), body.rotation.undo(delta));
        if (!hit || hit->fraction > limit) return;
        const bool has_seams = piece.next != none || shapes_[piece.shape].first_piece != id;
        if (has_seams && piece.convex.inner_radius > 0 && shape_contains(piece.shape, start)) return;
        bool is_on_front = false;
        if constexpr (dimensions == 2)
            is_on_front = piece.convex.count == 2 && hit->normal == piece.convex.normal(0);
        hits.push_back({piece.shape, {hit->fraction, body.rotation(hit->normal)}, is_on_front});
        if (nearest) limit = hit->fraction;
    };
    for (const Tree<dimensions>* tree : {&broad_phase_.static_tree(), &broad_phase_.moving_tree()}) {
        tree->cast(coordinates(start.template as<float>()), coordinates(delta), limit, test);
    }
    std::sort(hits.begin(), hits.end(), [](const ShapeHit& p, const ShapeHit& q) {
        return std::pair(p.hit.fraction, p.shape) < std::pair(q.hit.fraction, q.shape);
    });
    if (nearest && hits.size() > 1) hits.erase(hits.begin() + 1, hits.end());
}

}  // namespace physplug
