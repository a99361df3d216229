#include "spatial/narrow_phase/hull_sides.h"

#include "spatial/collision/axes.h"
#include "spatial/world.h"
#include "world/seam.h"

namespace physplug::spatial {
namespace {

// Holds wherever Seam::borders might.
bool may_have_seam(const Hull& ground, Vec normal, Vec rider) {
    return std::ranges::any_of(ground.faces, [&](const Hull::Face& face) {
        return dot(face.normal, rider) > face.offset - 1e-3f * ground.inner_radius &&
               length(cross(face.normal, normal)) > 0.5f * Seam<Vec>::level;
    });
}

}  // namespace

bool find_sides(const Contact& contact, const Body& a, const Body& b, const Proportions& of_a,
                const Proportions& of_b, HullPair& pair) {
    const Core core_a(static_cast<const Convex&>(of_a), Pose{});
    const Core core_b(static_cast<const Convex&>(of_b), Pose{pair.origin.v, {pair.x.v, pair.y.v, pair.z.v}});
    const Axis axis =
        best_axis(core_a, core_b, pair.origin.w, hint_from(contact, a, b, of_a, of_b, pair.x.w));
    pair.axis = {axis.normal, axis.separation};
    pair.nearest = {axis.points.on_b, float(axis.has_points)};
    if (!(axis.separation < pair.origin.w)) {
        pair.sides[0] = pair.sides[1] = {};
        return true;
    }

    const auto take_side = [](const Hull& hull, int known, Vec direction, auto& side) {
        const Hull::Face& face = hull.faces[known != none ? known : hull.face_towards(direction)];
        for (int i = 0; i < 4; ++i)
            side.corners[i] = {hull.loops[face.first + std::min(i, face.count - 1)], 0};
        side.normal = {face.normal, 0};
        return face.count <= 4 && face.facet < 0;
    };
    const Vec back = -core_b.pose.rotation.undo(axis.normal);
    const bool is_plain_a = take_side(core_a.hull(), axis.face_a, axis.normal, pair.sides[0]),
               is_plain_b = take_side(core_b.hull(), axis.face_b, back, pair.sides[1]);
    return is_plain_a && is_plain_b && axis.separation > -infinity &&
           (a.kind == BodyKind::dynamic || !may_have_seam(core_a.hull(), axis.normal, core_b.middle())) &&
           (b.kind == BodyKind::dynamic ||
            !may_have_seam(core_b.hull(), back, core_b.pose.undo(core_a.middle())));
}

}  // namespace physplug::spatial
