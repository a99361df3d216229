// The geometry that a Seam asks about.
#include "spatial/collision/core.h"
#include "spatial/world.h"
#include "world/seam.h"

namespace physplug::spatial {
namespace {

// Flat corners that overlap by less slide past each other, as they do in 2D. It takes a box over an open
// joint, where no neighbour reaches the edge.
constexpr float corner_slip = 0.005f, slip_per_radius = 0.02f;
constexpr float steep_cosine = 0.7f, parallel_cosine = 0.999f;

bool rises_from(Vec point, const Core& core, Vec up, float tolerance) {
    return up == Vec{} || Seam<Vec>::rises(core.support(up) - point, up, tolerance);
}

float distance_to(const Core& triangle, Vec point) {
    if (triangle.normal == Vec{}) return infinity;
    if (triangle.spans(point)) return std::abs(dot(point - triangle.corners[0], triangle.normal));
    float least = infinity;
    for (int i = 0; i < 3; ++i) least = std::min(least, length(point - triangle.edge(i).nearest(point)));
    return least;
}

// Calls `visit(triangle)` for those within `reach` of a point of the mesh's own frame.
template <class Visit>
void for_each_triangle_near(const Convex& mesh, Vec point, float reach, Visit visit) {
    mesh.mesh->tree.query(box_around(point, {reach, reach, reach}), [&](int index) {
        const Core triangle(mesh, index);
        if (distance_to(triangle, point) <= reach) visit(triangle);
    });
}

// Whether a piece holds a point of its body's frame and, unless `up` is zero, rises from it that way.
bool piece_covers(const Convex& convex, Vec point, Vec up, float tolerance) {
    const Vec local = convex.local.undo(point), local_up = convex.local.rotation.undo(up);
    if (convex.type == ShapeType::mesh) {
        bool covered = false;
        for_each_triangle_near(convex, local, tolerance, [&](const Core& triangle) {
            covered |= rises_from(local, triangle, local_up, tolerance);
        });
        return covered;
    }
    if (convex.radius > 0 || !convex.contains(point, tolerance)) return false;
    if (convex.type == ShapeType::plane)
        return up == Vec{} || length({local_up.x, 0, local_up.z}) > Seam<Vec>::level;
    return rises_from(local, Core(convex, Pose{}), local_up, tolerance);
}

// A face of the ground that the rider may be on, in the frame of the ground's body.
struct Top {
    Vec up;
    float offset;
    // A mesh is hollow, so what is pressed into its top meets its own sides from inside.
    bool from_inside = false;
    bool may_be_wall = false;  // a mesh's, beside the floor that the contact is with
};

// Calls `visit(top)` for the faces at whose edge the contact is.
template <class Visit>
void for_each_bordering_face(const Convex& ground, const Seam<Vec>& seam, float gap, Visit visit) {
    const Pose& local = ground.local;
    if (ground.type == ShapeType::hull) {
        for (const Hull::Face& face : ground.hull->faces) {
            const Vec up = local.rotation(face.normal);
            const float offset = face.offset + dot(up, local.origin);
            if (seam.borders(up, offset)) visit(Top{up, offset});
        }
        return;
    }
    const Vec point = local.undo(seam.point);
    const Vec normal = local.rotation.undo(seam.normal);
    const Vec rider = local.undo(seam.rider);
    const float tolerance = seam.tolerance();
    for_each_triangle_near(ground, point, Seam<Vec>::sink * seam.size, [&](const Core& top) {
        const Vec up = dot(rider - top.corners[0], top.normal) < 0 ? -top.normal : top.normal;
        const float offset = dot(local.rotation(up), local(top.corners[0]));
        if (!seam.borders(local.rotation(up), offset)) return;
        const Vec edge = point + dot(up, top.corners[0] - point) * up;
        bool on_side = false;
        bool in_hollow = false;  // the side stands above the top, as a floor does beside a wall
        for_each_triangle_near(ground, point, Seam<Vec>::inset * seam.size, [&](const Core& side) {
            if (std::abs(dot(side.normal, normal)) < parallel_cosine) return;
            on_side = true;
            in_hollow |= rises_from(edge, side, up, tolerance);
        });
        if (in_hollow) return;
        const bool rises = rises_from(point, top, normal, tolerance);
        // Across a wide gap, clipping may leave a point that is on the top itself, short of its edge.
        const bool on_top = gap > Seam<Vec>::inset * seam.size && length(edge - point) <= tolerance;
        const bool from_inside = rises && (on_side || on_top) && dot(up, normal) < steep_cosine;
        visit(Top{local.rotation(up), offset, from_inside, rises && !from_inside});
    });
}

}  // namespace

void World::smooth_seams(const Contact& contact, const Body& a, const Body& b, Patches& patches) const {
    const bool on_a = a.kind != BodyKind::dynamic;
    if (patches.patch[0].count == 0 || contact.sensor || (on_a == (b.kind != BodyKind::dynamic))) return;
    const Piece& ground = pieces_[on_a ? contact.piece_a : contact.piece_b];
    const Piece& rider = pieces_[on_a ? contact.piece_b : contact.piece_a];
    const bool is_mesh = ground.convex.type == ShapeType::mesh;
    if (!(is_mesh || ground.convex.type == ShapeType::hull) || rider.convex.type < ShapeType::hull) return;
    // A mesh smooths its own edges, except the creases that a flat rider meets from inside.
    if (is_mesh && !(ground.convex.mesh->has_creases && rider.convex.type <= ShapeType::cylinder)) {
        const auto& tree =
            a.kind == BodyKind::fixed ? broad_phase_.static_tree() : broad_phase_.movable_tree();
        if (!tree.any(broad_phase_.box_of(contact.piece_b), [&](int id) { return id != contact.piece_a; }))
            return;
    }
    const Pose rider_pose = on_a ? relative_pose(a, b) : relative_pose(b, a);
    const Core rider_core(rider.convex, rider_pose(rider.convex.local));
    const float size = rider.convex.inner_radius;
    const float slip = rider_core.is_round() ? -infinity : std::min(corner_slip, slip_per_radius * size);

    const auto smooth = [&](Manifold& m) {
        const Vec normal = on_a ? m.normal : -rider_pose.rotation(m.normal);
        const PointPair& deepest = m.points[m.deepest()];
        const Vec on_ground = on_a ? deepest.on_a : rider_pose(deepest.on_b - m.speculative_offset);
        Seam<Vec> seam{.normal = normal,
                       .point = on_ground - ground.convex.rounding() * normal,
                       .rider = rider_core.middle(),
                       .size = size,
                       .curved = m.curved || is_mesh || rider.convex.type == ShapeType::cylinder,
                       .ahead = length(m.speculative_offset)};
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
                const Pose pose = relative_pose(body, bodies_[other.body]);
                return piece_covers(other.convex, pose.undo(point), pose.rotation.undo(up), tolerance) &&
                       may_collide(other, rider);
            };
            const Box near = box_around(pose_of(body)(point), {}).grown(tolerance);
            return broad_phase_.static_tree().any(near, test) || broad_phase_.movable_tree().any(near, test);
        };
        const auto ground_covers = [&](Vec point, Vec up) {
            return piece_covers(ground.convex, point, up, seam.tolerance());
        };
        const auto is_solid = [&](Vec point) {
            return (is_mesh && ground_covers(point, {})) || covers(point, {});
        };
        const Vec moved = on_a ? m.speculative_offset : -rider_pose.rotation(m.speculative_offset);
        const auto lowest = [&](Vec up) {
            return rider_core.support(-up) + moved - rider.convex.radius * up;
        };
        for_each_bordering_face(ground.convex, seam, m.least_gap(), [&](const Top& top) {
            const float depth = top.offset - dot(top.up, lowest(top.up));
            const bool slips = depth < slip && !top.may_be_wall && dot(top.up, normal) < steep_cosine;
            const auto covers_top = [&](Vec point, Vec way) {
                return (top.from_inside && ground_covers(point, way)) || covers(point, way);
            };
            seam.judge(top.up, top.offset, depth, slips, covers_top, is_solid);
        });
        // A mesh has levelled its own normals, and which of its triangles came last must not matter.
        if (is_mesh && seam.levelled) return;
        seam.apply(m, on_a ? seam.face_normal : -rider_pose.rotation.undo(seam.face_normal),
                   pieces_[contact.piece_a].convex.rounding(), pieces_[contact.piece_b].convex.rounding());
        const auto holds = [&](Vec point) { return !is_mesh && ground_covers(point, {}); };
        const auto footing = seam.footing(lowest, holds, ground.convex.rounding());
        if (!footing) return;
        const Vec on_top = footing->first, on_rider = footing->second - rider.convex.skin * seam.top;
        const auto for_rider = [&](Vec point) { return rider_pose.undo(point) + m.speculative_offset; };
        m.count = 1;
        m.curved = false;
        m.normal = on_a ? seam.top : -rider_pose.rotation.undo(seam.top);
        m.points[0] = on_a ? PointPair{on_top, on_rider} : PointPair{for_rider(on_rider), for_rider(on_top)};
    };
    int kept = 0;
    for (int i = 0; i < patches.count; ++i) {
        smooth(patches.patch[i]);
        if (patches.patch[i].count == 0) continue;
        if (kept != i) patches.patch[kept] = patches.patch[i];
        ++kept;
    }
    patches.count = std::max(kept, 1);
}

}  // namespace physplug::spatial
