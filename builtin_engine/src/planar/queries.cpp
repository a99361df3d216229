#include "planar/world.h"

namespace physplug::planar {

std::vector<int> World::shapes_near(const Box& box) {
    broad_phase_.refresh();
    std::vector<int> shapes;
    for (const Tree<2>* tree : {&broad_phase_.static_tree(), &broad_phase_.moving_tree()}) {
        tree->query(box, [&](int piece) { shapes.push_back(pieces_[piece].shape); });
    }
    std::sort(shapes.begin(), shapes.end());
    shapes.erase(std::unique(shapes.begin(), shapes.end()), shapes.end());
    return shapes;
}

// Leaves in `hits` those of each piece on the ray, or only the nearest, in order along it.
void World::cast_ray(Vec start, Vec end, unsigned mask, bool sensors, bool nearest,
                     std::vector<ShapeHit>& hits) {
    broad_phase_.refresh();
    hits.clear();
    const Vec delta = end - start;
    float limit = 1;
    const auto test = [&](int id) {
        const Piece& piece = pieces_[id];
        const Surface& surface = shapes_[piece.shape].surface;
        if (!(surface.category & mask) || (surface.sensor && !sensors)) return;
        const Pose pose = pose_of(bodies_[piece.body]);
        const auto hit = piece.convex.cast(pose.undo(start), pose.rotation.undo(delta));
        if (!hit || hit->fraction > limit) return;
        hits.push_back({piece.shape, {hit->fraction, pose.rotation(hit->normal)}});
        if (nearest) limit = hit->fraction;
    };
    for (const Tree<2>* tree : {&broad_phase_.static_tree(), &broad_phase_.moving_tree()}) {
        tree->cast({start.x, start.y}, {delta.x, delta.y}, limit, test);
    }
    std::sort(hits.begin(), hits.end(), [](const ShapeHit& p, const ShapeHit& q) {
        return std::pair(p.hit.fraction, p.shape) < std::pair(q.hit.fraction, q.shape);
    });
    if (nearest && hits.size() > 1) hits.erase(hits.begin() + 1, hits.end());
}

}  // namespace physplug::planar
