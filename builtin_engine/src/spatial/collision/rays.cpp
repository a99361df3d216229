// Rays against each type of shape, in doubles, as a ray may be far longer than what it hits.
#include "spatial/collision/convex.h"

namespace physplug::spatial {
namespace {

using Exact = Vector<double>;

// The part of a ray that is inside everything it has been cut by.
struct Stretch {
    Exact start, delta;
    double enter = -INFINITY, leave = INFINITY;
    Exact normal{};

    void cut(double from, double to, Exact outward) {
        if (from > enter) {
            enter = from;
            normal = outward;
        }
        leave = std::min(leave, to);
    }

    void cut_by_plane(Exact outward, double offset) {
        const double height = dot(outward, start) - offset, rise = dot(outward, delta);
        if (rise < 0) return cut(-height / rise, INFINITY, outward);
        cut(-INFINITY, rise > 0 ? -height / rise : height > 0 ? -INFINITY : INFINITY, outward);
    }

    // Keeps the fractions t at which |p + t d| <= radius.
    void cut_by_distance(Exact p, Exact d, double radius) {
        const double square = dot(d, d), middle = square > 0 ? -dot(p, d) / square : 0;
        const Exact nearest = p + middle * d;
        const double room = radius * radius - dot(nearest, nearest);
        if (room < 0) leave = -INFINITY;
        if (room < 0 || square == 0) return;
        const double half = std::sqrt(room / square);
        cut(middle - half, middle + half, (1 / radius) * (nearest - half * d));
    }

    void cut_by_cylinder(double radius, double half_length) {
        cut_by_distance({start.x, 0, start.z}, {delta.x, 0, delta.z}, radius);
        cut_by_plane({0, 1, 0}, half_length);
        cut_by_plane({0, -1, 0}, half_length);
    }

    bool meets() const { return enter <= leave && leave > -INFINITY; }
};

Stretch through_capsule(const Stretch& whole, double radius, double half_length) {
    Stretch first = whole;
    first.cut_by_cylinder(radius, half_length);
    for (double end : {-half_length, half_length}) {
        Stretch cap = whole;
        cap.cut_by_distance(whole.start - Exact{0, end, 0}, whole.delta, radius);
        if (cap.meets() && (!first.meets() || cap.enter <= first.enter)) first = cap;
    }
    return first;
}

std::optional<RayHit> cast_at_mesh(const Mesh& mesh, Vec from, Vec way) {
    const Exact start = from.as<double>(), delta = way.as<double>();
    std::optional<RayHit> nearest;
    float limit = 1;
    mesh.tree.cast(coordinates(from), coordinates(way), limit, [&](int triangle) {
        const auto corner = [&](int i) {
            return mesh.vertices[mesh.triangles[triangle][i]].as<double>() - start;
        };
        const Exact a = corner(0), b = corner(1), c = corner(2);
        // Neighbours get the same volume for the edge that they share, so no ray slips between them.
        const double u = dot(delta, cross(b, c)), v = dot(delta, cross(c, a)), w = dot(delta, cross(a, b));
        if ((std::min({u, v, w}) < 0 && std::max({u, v, w}) > 0) || u + v + w == 0) return;
        const float fraction = float(dot(a, cross(b - a, c - a)) / (u + v + w));
        if (!(fraction > 0 && fraction <= limit)) return;
        nearest = {limit = fraction, u + v + w < 0 ? mesh.normals[triangle] : -mesh.normals[triangle]};
    });
    return nearest;
}

}  // namespace

std::optional<RayHit> Convex::cast(Vec start, Vec delta) const {
    const Vec from = local.undo(start), way = local.rotation.undo(delta);
    Stretch stretch{from.as<double>(), way.as<double>()};
    switch (type) {
        case ShapeType::mesh: {
            auto hit = cast_at_mesh(*mesh, from, way);
            if (hit) hit->normal = local.rotation(hit->normal);
            return hit;
        }
        case ShapeType::plane:
            stretch.cut_by_plane({0, 1, 0}, 0);
            break;
        case ShapeType::hull:
            for (const Hull::Face& face : hull->faces)
                stretch.cut_by_plane(face.normal.as<double>(), face.offset);
            break;
        case ShapeType::cylinder:
            stretch.cut_by_cylinder(rim, half_length);
            break;
        case ShapeType::capsule:
        case ShapeType::sphere:
            stretch = through_capsule(stretch, radius, half_length);
    }
    if (!(stretch.meets() && stretch.enter > 0 && stretch.enter <= 1)) return {};
    return RayHit{float(stretch.enter), local.rotation(stretch.normal.as<float>())};
}

}  // namespace physplug::spatial
