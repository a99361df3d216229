// The geometry that a Seam asks about.
#include "planar/world.h"
#include "world/seam.h"

namespace physplug::planar {
namespace {

// Whether a piece's core holds a point and, unless `up` is zero, rises from it that way.
bool core_covers(const Convex& convex, Vec point, Vec up, float tolerance) {
    bool rises = up == Vec{};
    for (int i = 0; i < convex.count; ++i) rises |= Seam<Vec>::rises(convex.vertex(i) - point, up, tolerance);
    Convex core = convex;
    core.radius = tolerance;
    return rises && core.contains(point, 0);
}

// Of its surface.
Vec lowest_point(Vec up, const Convex& convex, const Pose& pose) {
    Vec lowest = pose(convex.vertex(0));
    for (int i = 1; i < convex.count; ++i) {
        if (const Vec vertex = pose(convex.vertex(i)); dot(up, vertex) < dot(up, lowest)) lowest = vertex;
    }
    return lowest - convex.radius * up;
}

}  // namespace

void World::smooth_seams(const Contact& contact, const Body& a, const Body& b, Manifold& m) const {
    const bool on_a = a.kind != BodyKind::dynamic;
    if (m.count == 0 || contact.sensor || (on_a == (b.kind != BodyKind::dynamic))) return;
    const Piece& ground = pieces_[on_a ? contact.piece_a : contact.piece_b];
    const Piece& rider = pieces_[on_a ? contact.piece_b : contact.piece_a];
    if (ground.convex.count == 1) return;
    const Pose rider_pose = on_a ? relative_pose(a, b) : relative_pose(b, a);
    const Vec middle = rider.convex.middle();
    const float thickness = rider.convex.inner_radius;
    const Vec normal = on_a ? m.normal : -rider_pose.rotation(m.normal);
    const Manifold::Point& deepest = m.points[m.count == 2 && m.gap(1) < m.gap(0)];
    Seam<Vec> seam{
        .normal = normal,
        .point = (on_a ? deepest.on_a : rider_pose(deepest.on_b)) - ground.convex.rounding() * normal,
        .rider = rider_pose(middle),
        .size = thickness > 0 ? thickness : 0.1f * rider.convex.farthest_from(middle),
        .curved = m.curved};

    const auto covers = [&](Vec point, Vec up) {
        const Body& body = bodies_[ground.body];
        const float tolerance = seam.tolerance();
        const auto test = [&](int id) {
            const Piece& other = pieces_[id];
            if (&other == &ground) return false;
            // A hook may let the rider through.
            const Shape& shape = shapes_[other.shape];
            if (shape.surface.sensor || (shape.hooked && !shapes_[ground.shape].hooked)) return false;
            if (may_pass(other, rider)) return false;
            // Cores are compared, so one that is less rounded stands lower than it seems.
            if (other.convex.radius + tolerance < ground.convex.radius) return false;
            const Pose pose = relative_pose(body, bodies_[other.body]);
            return core_covers(other.convex, pose.undo(point), pose.rotation.undo(up), tolerance) &&
                   may_collide(other, rider);
        };
        const Box::Point place = coordinates(pose_of(body)(point));
        const Box near = Box{place, place}.grown(tolerance);
        return broad_phase_.static_tree().any(near, test) || broad_phase_.movable_tree().any(near, test);
    };
    const auto is_solid = [&](Vec point) { return covers(point, {}); };
    const auto lowest = [&](Vec up) { return lowest_point(up, rider.convex, rider_pose); };
    for (int i = 0; i < ground.convex.count; ++i) {
        const Vec up = ground.convex.normal(i);
        const float offset = dot(up, ground.convex.vertex(i));
        if (seam.borders(up, offset))
            seam.judge(up, offset, offset - dot(up, lowest(up)), false, covers, is_solid);
    }
    seam.apply(m, on_a ? seam.face_normal : -rider_pose.rotation.undo(seam.face_normal),
               pieces_[contact.piece_a].convex.rounding(), pieces_[contact.piece_b].convex.rounding());
    const auto holds = [&](Vec point) { return core_covers(ground.convex, point, {}, seam.tolerance()); };
    const auto footing = seam.footing(lowest, holds, ground.convex.rounding());
    if (seam.levelled || footing) m.normal_on_b = !on_a;
    if (!footing) return;
    const Vec on_ground = footing->first, on_rider = footing->second - rider.convex.skin * seam.top;
    m.count = 1;
    m.curved = false;
    m.normal = on_a ? seam.top : -rider_pose.rotation.undo(seam.top);
    m.points[0] = on_a ? Manifold::Point{on_ground, on_rider}
                       : Manifold::Point{rider_pose.undo(on_rider), rider_pose.undo(on_ground)};
}

}  // namespace physplug::planar
