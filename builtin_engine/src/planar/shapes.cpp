// From outlines to pieces.
#include "planar/world.h"

namespace physplug::planar {
namespace {

Vec direction(Vec from, Vec to) {
    const float distance = length(to - from);
    return distance > 0 ? (1 / distance) * (to - from) : Vec{0, 0};
}

}  // namespace

std::vector<Piece> World::cut_into_pieces(const std::vector<Outline>& outlines) const {
    std::vector<Piece> pieces;
    for (const Outline& outline : outlines) {
        const std::vector<Vec>& v = outline.vertices;
        if (!outline.path) {
            pieces.push_back({none, none, none, {}, Convex(v, outline.radius, settings_.skin)});
            continue;
        }
        const int n = int(v.size());
        const auto at = [&](int i) { return v[outline.closed ? (i + n) % n : std::clamp(i, 0, n - 1)]; };
        for (int i = 0; i < (outline.closed ? n : n - 1); ++i) {
            const Vec ends[] = {at(i), at(i + 1)};
            const Convex edge(ends, outline.radius, settings_.skin);
            if (edge.count == 2)
                pieces.push_back({none,
                                  none,
                                  none,
                                  {{direction(at(i), at(i - 1)), direction(at(i + 1), at(i + 2))}},
                                  edge});
        }
    }
    return pieces;
}

}  // namespace physplug::planar
