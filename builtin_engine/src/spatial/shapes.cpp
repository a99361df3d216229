#include "spatial/world.h"

namespace physplug::spatial {
namespace {

// Zero, unless it is a box along its own axes.
Vec half_size_of(const Hull& hull) {
    const Vec half = magnitudes(hull.vertices[0]);
    const bool is_box = hull.vertices.size() == 8 && hull.faces.size() == 6 && hull.facets.empty() &&
                        std::ranges::all_of(hull.vertices, [&](Vec v) { return magnitudes(v) == half; });
    return is_box ? half : Vec{};
}

}  // namespace

std::vector<Piece> World::cut_into_pieces(const std::vector<Convex>& outlines) const {
    std::vector<Piece> pieces;
    for (Convex convex : outlines) {
        if ((convex.type == ShapeType::hull) != bool(convex.hull) ||
            (convex.type == ShapeType::mesh) != bool(convex.mesh))
            throw std::invalid_argument("a hull or a mesh needs its geometry, and nothing else takes any");
        convex.skin = convex.type == ShapeType::sphere ? 0 : settings_.skin;
        convex.inner_radius = convex.hull ? convex.hull->inner_radius
                                          : convex.radius + std::min(convex.rim, convex.half_length);
        if (convex.hull) convex.half_size = half_size_of(*convex.hull);
        pieces.push_back({none, none, none, std::move(convex)});
    }
    return pieces;
}

}  // namespace physplug::spatial
