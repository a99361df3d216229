// From an axis to contact points: the two sides that face each other are clipped against each other, as
// seen along the axis, and four of the corners are kept.
#include "spatial/collision/manifold.h"

#include "spatial/collision/axes.h"

namespace physplug::spatial {
namespace {

// Cosines. Normals nearer than the first are the same, and those nearer than the second share a patch.
constexpr float same_normal = 0.9999f, same_patch = 0.999f;

// A depth that is slight for a piece of this inner radius: 2 cm, for those from 10 cm to a metre.
float slight_depth(float size) { return std::min(0.2f * size, 0.02f * std::max(size, 1.0f)); }

struct Candidates {
    int count = 0;
    PointPair points[Side::capacity + 1];
};

// Keeps the part of a polygon or segment that is at most `offset` along `outward`.
void clip(const Side& from, Vec outward, float offset, Side& to) {
    to.count = 0;
    if (from.count == 0) return;
    Vec last = from.points[from.count - 1];
    float last_height = dot(outward, last) - offset;
    for (int i = 0; i < from.count && to.count + 2 <= Side::capacity; ++i) {
        const Vec point = from.points[i];
        const float height = dot(outward, point) - offset;
        if ((height > 0) != (last_height > 0) && (from.count > 2 || i > 0))
            to.points[to.count++] = last + (last_height / (last_height - height)) * (point - last);
        if (!(height > 0)) to.points[to.count++] = point;
        last = point;
        last_height = height;
    }
}

// Calls `visit(point_of_base, point_of_side)` for the corners of what `side` has above a polygon.
template <class Visit>
void clip_to_polygon(const Side& base, Vec up, float overhang, Side& side, Visit visit) {
    Side spare, *from = &side, *to = &spare;
    for (int i = 0, last = base.count - 1; i < base.count; last = i++) {
        const Vec outward = cross(base.points[i] - base.points[last], up);
        clip(*from, outward, dot(outward, base.points[i]) + (overhang > 0 ? overhang * length(outward) : 0),
             *to);
        std::swap(from, to);
    }
    const Vec slope = (1 / dot(up, base.normal)) * base.normal;
    for (Vec point : std::span(from->points, from->count))
        visit(point - dot(point - base.points[0], slope) * up, point);
}

// The same for two segments, if they lie along each other.
template <class Visit>
void clip_to_segment(const Side& base, Side& side, Visit visit) {
    const Segment line{base.points[0], base.points[1] - base.points[0]};
    if (std::abs(dot(unit(line.delta), unit(side.points[1] - side.points[0]))) < along_each_other) return;
    Side shorter;
    clip(side, line.delta, dot(line.delta, line.end()), shorter);
    clip(shorter, -line.delta, -dot(line.delta, line.start), side);
    for (Vec point : std::span(side.points, side.count)) visit(line.nearest(point), point);
}

// Finds the pairs of points on two cores whose gaps along the axis are from `least` to `most`. An axis that
// comes from the slivers of a rough side is levelled.
void find_points(const Core& a, const Core& b, Axis& axis, float least, float most, Candidates& found) {
    Vec n = axis.normal;
    float deepest = INFINITY;
    float roughness = 0;
    found.count = 0;
    const auto add = [&](Vec on_a, Vec on_b) {
        const float gap = dot(on_b - on_a, n);
        if (gap >= least && gap <= most + roughness) {
            found.points[found.count++] = {on_a, on_b};
            deepest = std::min(deepest, gap);
        }
    };
    if (!(b.is(ShapeType::sphere) && axis.has_points)) {
        Side of_a, of_b;
        b.find_side(-n, axis.face_b, of_b);
        if (!a.is(ShapeType::plane)) a.find_side(n, axis.face_a, of_a);
        const float facing_a = dot(of_a.normal, n), facing_b = -dot(of_b.normal, n);
        const bool prefers_a = facing_a + 1e-4f >= facing_b;
        roughness = of_a.roughness + of_b.roughness;
        if (roughness > 0 && !a.is(ShapeType::plane) && std::max(facing_a, facing_b) > same_patch)
            axis.normal = n = prefers_a ? of_a.normal : -of_b.normal;
        if (a.is(ShapeType::plane)) {
            for (Vec p : std::span(of_b.points, of_b.count)) add({p.x, 0, p.z}, p);
        } else if (facing_a > 0.2f && prefers_a) {
            // A capsule that lies along an edge must not lose its ends to rounding.
            clip_to_polygon(of_a, n, a.is(ShapeType::mesh) ? 0 : 0.01f * b.convex.radius, of_b, add);
        } else if (facing_b > 0.2f) {
            clip_to_polygon(of_b, -n, 0, of_a, [&](Vec on_b, Vec on_a) { add(on_a, on_b); });
        } else if (of_a.count == 2 && of_b.count == 2) {
            clip_to_segment(of_a, of_b, add);
        }
    }
    const Vec on_b = axis.points.on_b;
    if (axis.has_points && deepest > axis.separation + roughness + 0.002f * b.convex.inner_radius)
        found.points[found.count++] = {on_b - axis.separation * n, on_b};
}

// Keeps the deepest point, and those that span the most with it. Points that stand clear count for less.
void keep_widest(std::span<const PointPair> points, float size, Manifold& m) {
    m.count = 0;
    if (points.size() == 1) m.points[m.count++] = points[0];
    if (points.size() <= 1) return;
    const auto gap = [&](const PointPair& p) { return dot(p.on_b - p.on_a, m.normal); };
    // Where all are equally deep, the tilt makes the choice the same from step to step.
    const Vec tilt = 0.001f * across(m.normal) + 0.0003f * cross(m.normal, across(m.normal));
    m.points[m.count++] = *std::ranges::min_element(
        points, {}, [&](const PointPair& p) { return gap(p) + dot(tilt, p.on_b - points[0].on_b); });
    const float floor = m.gap(0), distinct = 0.01f * size, clear = slight_depth(size);
    const auto add_best = [&](float least, auto square_reach) {
        const PointPair* best = nullptr;
        float highest = 0;
        for (const PointPair& p : points) {
            const float reach = square_reach(p.on_b),
                        score = reach / (clear + 3 * std::max(gap(p) - floor, 0.0f));
            if (reach > least && score > highest) {
                highest = score;
                best = &p;
            }
        }
        if (best) m.points[m.count++] = *best;
        return best != nullptr;
    };
    const auto square = [](Vec v) { return dot(v, v); };
    const Vec p = m.points[0].on_b;
    if (!add_best(distinct * distinct, [&](Vec x) { return square(x - p); })) return;
    const Vec q = m.points[1].on_b;
    if (!add_best(distinct * distinct, [&](Vec x) { return square(x - Segment{p, q - p}.nearest(x)); }))
        return;
    const Vec r = m.points[2].on_b, up = cross(q - p, r - p);
    if (square(up) < distinct * distinct * square(q - p)) return;
    const Vec inward[] = {cross(up, q - p), cross(up, r - q), cross(up, p - r)};
    add_best(distinct * length(inward[0]), [&](Vec x) {
        return std::max({dot(p - x, inward[0]), dot(q - x, inward[1]), dot(r - x, inward[2])});
    });
}

// Rounds the cores' points out to the surfaces.
void finish(const Core& a, const Core& b, const Axis& axis, Candidates& found, Manifold& m) {
    const Vec out_a = a.convex.rounding() * axis.normal, out_b = b.convex.rounding() * axis.normal;
    const std::span points(found.points, found.count);
    for (PointPair& p : points) p = {p.on_a + out_a, p.on_b - out_b};
    m.normal = axis.normal;
    m.separation = axis.separation - (a.convex.rounding() + b.convex.rounding());
    m.curved = !a.is(ShapeType::plane) && (b.is(ShapeType::sphere) || (b.is_round() && found.count == 1));
    keep_widest(points, b.convex.inner_radius + a.convex.skin + b.convex.skin, m);
}

void collide_cores(const Core& a, const Core& b, Margins margins, const Hint& hint, Manifold& m) {
    const float radii = a.convex.rounding() + b.convex.rounding(), limit = margins.pieces + radii;
    Axis axis = best_axis(a, b, limit, hint);
    Candidates found;
    if (axis.separation <= limit && axis.separation > -INFINITY) {
        find_points(a, b, axis, -INFINITY, margins.points + radii, found);
        // A point that hangs over the edge of a sloping face would seem deeper than any is.
        for (PointPair& p : std::span(found.points, b.is_round() ? found.count : 0))
            p.on_a += std::min(dot(p.on_b - p.on_a, axis.normal) - axis.separation, 0.0f) * axis.normal;
        if (found.count == 0 && axis.separation < radii) {  // an overlap that clipping rounded away
            const Vec lowest = b.support(-axis.normal);
            found.points[found.count++] = {lowest - axis.separation * axis.normal, lowest};
        }
    }
    finish(a, b, axis, found, m);
}

// An edge or corner inside the surface may push only along its triangle's normal.
void collide_triangle(const Convex& mesh, int triangle, const Core& b, Margins margins, Manifold& m) {
    const Core a(mesh, triangle);
    const float radii = mesh.rounding() + b.convex.rounding(), limit = margins.pieces + radii;
    Axis axis = best_axis(a, b, limit);
    m.count = 0;
    if (!(axis.separation <= limit)) return;
    const Vec up = dot(b.middle() - a.corners[0], a.normal) < 0 ? -a.normal : a.normal;
    const bool is_face = dot(axis.normal, up) > same_normal;
    float least = -INFINITY;
    if (!is_face && !mesh.mesh->is_exposed(triangle, axis.normal)) {
        // What lies much deeper than the overlap has reached around the triangle, not through it.
        least = std::min(axis.separation, 3 * axis.separation) -
                slight_depth(b.convex.inner_radius + mesh.skin + b.convex.skin);
        axis.has_points = false;
    }
    if (is_face || least > -INFINITY) {
        axis.normal = up;
        axis.face_b = none;
    }
    Candidates found;
    find_points(a, b, axis, least, margins.points + radii, found);
    finish(a, b, axis, found, m);
    if (m.count > 0) m.separation = m.least_gap();
}

// Gathers the triangles' points into a few patches, each with the normal of its deepest.
void collide_mesh(const Convex& mesh, const Core& b, const Box& reach, Margins margins, Patches& patches) {
    thread_local std::vector<Manifold> touched;
    thread_local std::vector<PointPair> pooled;
    touched.clear();
    mesh.mesh->tree.query(reach, [&](int triangle) {
        Manifold m;
        collide_triangle(mesh, triangle, b, margins, m);
        if (m.count > 0) touched.push_back(m);
    });
    patches.count = 0;
    patches.patch[0] = {.normal = {0, 1, 0}, .separation = margins.pieces};
    while (!touched.empty() && patches.count < Patches::capacity) {
        Manifold& patch = patches.patch[patches.count++] =
            *std::ranges::min_element(touched, {}, &Manifold::separation);
        pooled.clear();
        const auto merged = std::erase_if(touched, [&](const Manifold& m) {
            if (dot(m.normal, patch.normal) < same_patch) return false;
            pooled.insert(pooled.end(), m.points, m.points + m.count);
            return true;
        });
        if (merged > 1 && !b.is(ShapeType::sphere)) keep_widest(pooled, b.convex.inner_radius, patch);
    }
    patches.count = std::max(patches.count, 1);
}

void move_to_body(const Pose& local, Manifold& m) {
    m.normal = local.rotation(m.normal);
    for (PointPair& p : std::span(m.points, m.count)) p = {local(p.on_a), local(p.on_b)};
}

}  // namespace

Hint hint_from(const Contact& contact, const Body& a, const Body& b, const Proportions& of_a,
               const Proportions& of_b, float enough) {
    if (contact.count == 0) return {of_a.local.rotation.undo(contact.normal), enough};
    if (of_b.type != ShapeType::hull || contact.tolerance < 0) return {};  // a centre may have moved
    const Vec on_a = contact.points[0].on_a - of_a.skin * contact.normal;
    const Vec on_b =
        contact.points[0].on_b + (of_b.skin > 0 ? of_b.skin * contact.turn.undo(contact.normal) : Vec{});
    return {.has_witnesses = true,
            .witnesses = {of_a.local.undo(on_a + a.local_centre), of_b.local.undo(on_b + b.local_centre)}};
}

void collide(const Convex& a, const Convex& b, const Pose& b_in_a, Margins margins, Patches& patches,
             const Hint& hint) {
    const Pose body_b = a.local.undo(b_in_a);
    const Core core_b(b, body_b(b.local));
    patches.count = 1;
    if (a.type == ShapeType::mesh) {
        collide_mesh(a, core_b, b.bounds(body_b).grown(margins.pieces + a.skin), margins, patches);
    } else {
        collide_cores({a, Pose{}}, core_b, margins, hint, patches.patch[0]);
    }
    for (Manifold& m : std::span(patches.patch, patches.count)) move_to_body(a.local, m);
}

Manifold nearest_approach(const Convex& a, int triangle, const Convex& b, const Pose& b_in_a) {
    const Core core_a = a.type == ShapeType::mesh ? Core(a, triangle) : Core(a, Pose{}),
               core_b(b, a.local.undo(b_in_a(b.local)));
    const float radii = a.rounding() + b.rounding();
    const Axis axis = best_axis(core_a, core_b, radii + b.inner_radius);
    const Vec point =
        (axis.has_points ? axis.points.on_b : core_b.support(-axis.normal)) - b.rounding() * axis.normal;
    Manifold m{
        .normal = axis.normal, .separation = axis.separation - radii, .count = 1, .points = {{point, point}}};
    move_to_body(a.local, m);
    return m;
}

}  // namespace physplug::spatial
