#include "collision/outline.hpp"

namespace shim {
namespace {

struct Placed {
    std::array<Vec3, Outline::max_vertices> vertices, normals;
    size_t count;
    double radius, skin;

    Placed(const Outline& outline, const Pose& pose)
        : count(outline.vertices.size()), radius(outline.radius), skin(outline.skin) {
        Vec3 x = pose.rotation * Vec3{1, 0, 0}, y{-x.y, x.x, 0};
        for (size_t i = 0; i < count; ++i) {
            vertices[i] = pose.position + outline.vertices[i].x * x + outline.vertices[i].y * y;
            normals[i] = outline.normals[i].x * x + outline.normals[i].y * y;
        }
    }

    double padding() const { return radius + skin; }
    Vec3 after(size_t i) const { return vertices[(i + 1) % count]; }
    double lowest(Vec3 along) const {
        double low = infinity;
        for (size_t i = 0; i < count; ++i) low = std::min(low, dot(along, vertices[i]));
        return low;
    }
};

struct Manifold {
    std::array<Point, 2> points;
    size_t count = 0;

    // `on_second` is on the second's hull, and `distance` is between the hulls.
    void add(const Placed& first, const Placed& second, Vec3 on_second, Vec3 normal, double distance) {
        double separation = distance - first.padding() - second.padding();
        points[count++] = {on_second - (second.padding() + separation / 2) * normal, normal, separation};
    }
    Manifold flipped() const {
        Manifold result = *this;
        for (Point& point : result.points) point.normal = -point.normal;
        return result;
    }
    double separation() const { return std::min(points[0].separation, points[count - 1].separation); }
};

struct Face {
    size_t index = 0;
    double distance = -infinity;
};

Face most_separating(const Placed& a, const Placed& b) {
    Face best;
    for (size_t i = 0; i < a.count; ++i) {
        double distance = b.lowest(a.normals[i]) - dot(a.normals[i], a.vertices[i]);
        if (distance > best.distance) best = {i, distance};
    }
    return best;
}

size_t most_opposed(const Placed& b, Vec3 normal) {
    size_t best = 0;
    for (size_t i = 1; i < b.count; ++i) {
        if (dot(b.normals[i], normal) < dot(b.normals[best], normal)) best = i;
    }
    return best;
}

Vec3 nearest_on(Vec3 start, Vec3 end, Vec3 point) {
    Vec3 edge = end - start;
    double squared = dot(edge, edge);
    return squared > 0 ? start + std::clamp(dot(point - start, edge) / squared, 0.0, 1.0) * edge : start;
}

// The ends of the part of b's facing edge that lies over a face of a.
Manifold clip(const Placed& a, size_t face, const Placed& b) {
    Vec3 normal = a.normals[face], along{-normal.y, normal.x, 0}, base = a.vertices[face];
    size_t facing = most_opposed(b, normal);
    Vec3 p = b.after(facing), q = b.vertices[facing];
    double from = dot(p - base, along), to = dot(q - base, along);
    if (from > to) {
        std::swap(p, q);
        std::swap(from, to);
    }
    double skins = a.skin + b.skin;
    double low = std::max(from, -skins), high = std::min(to, dot(a.after(face) - base, along) + skins);
    Manifold manifold;
    if (low > high) return manifold;
    bool head_on = to - from < 1e-12;
    for (Vec3 end : {head_on ? p : p + ((low - from) / (to - from)) * (q - p),
                     head_on ? q : p + ((high - from) / (to - from)) * (q - p)}) {
        manifold.add(a, b, end, normal, dot(end - base, normal));
    }
    return manifold;
}

Manifold with_circle(const Placed& a, const Placed& circle) {
    Vec3 center = circle.vertices[0];
    Face face = most_separating(a, circle);
    Vec3 normal = a.normals[face.index];
    double distance = face.distance;
    if (a.count < 3 || distance > 0) {
        Vec3 offset = center - nearest_on(a.vertices[face.index], a.after(face.index), center);
        normal = direction(offset, normal);
        distance = length(offset);
    }
    Manifold manifold;
    manifold.add(a, circle, center, normal, distance);
    return manifold;
}

bool grazes(const Placed& a, const Placed& b, Vec3 normal) {
    Vec3 along = across(normal);
    double a_low = a.lowest(along), a_high = -a.lowest(-along);
    double b_low = b.lowest(along), b_high = -b.lowest(-along);
    double overlap = std::min(a_high - b_low, b_high - a_low) + (a.skin + b.skin) * 2 / 3;
    return overlap < std::min(graze, std::max(a_high - a_low, b_high - b_low) / 20);
}

Manifold against_face(const Placed& a, Face face, const Placed& b) {
    Vec3 normal = a.normals[face.index];
    if (a.radius + b.radius == 0) return grazes(a, b, normal) ? Manifold{} : clip(a, face.index, b);

    Manifold manifold = clip(a, face.index, b);
    if (face.distance < -1e-9) return manifold;
    // Rounded hulls that are apart can be nearest corner to corner.
    Vec3 on_b, offset{infinity, 0, 0};
    auto consider = [&](Vec3 p, Vec3 q) {
        if (dot(q - p, q - p) >= dot(offset, offset)) return;
        on_b = q;
        offset = q - p;
    };
    size_t facing = most_opposed(b, normal);
    Vec3 a0 = a.vertices[face.index], a1 = a.after(face.index), b0 = b.vertices[facing], b1 = b.after(facing);
    for (Vec3 p : {a0, a1}) consider(p, nearest_on(b0, b1, p));
    for (Vec3 q : {b0, b1}) consider(nearest_on(a0, a1, q), q);
    Vec3 nearest_normal = direction(offset, normal);
    if (manifold.count && dot(nearest_normal, normal) > 0.9999) return manifold;
    manifold.count = 0;
    manifold.add(a, b, on_b, nearest_normal, length(offset));
    return manifold;
}

Manifold manifold_of(const Placed& a, const Placed& b, double margin) {
    if (b.count == 1) return with_circle(a, b);
    if (a.count == 1) return with_circle(b, a).flipped();
    double reach = a.padding() + b.padding() + margin;
    Face of_a = most_separating(a, b);
    if (of_a.distance > reach) return {};
    Face of_b = most_separating(b, a);
    if (of_b.distance > reach) return {};
    // A tie goes to the first, so that rounding does not swap them back and forth.
    return of_b.distance > of_a.distance + 1e-5 ? against_face(b, of_b, a).flipped()
                                                : against_face(a, of_a, b);
}

// A normal that leans over a neighbouring edge belongs to that edge. Here it would snag.
Manifold smoothed(const Manifold& manifold, const Outline& edge, const Pose& pose, const Placed& a,
                  const Placed& b) {
    if (!manifold.count || !(edge.onward[0] || edge.onward[1])) return manifold;
    Vec3 normal = manifold.points[0].normal;
    double lean = dot(normal, direction(a.vertices[1] - a.vertices[0]));
    const auto& onward = edge.onward[lean > 0];
    if (std::abs(lean) < 1e-9 || !onward || dot(normal, pose.rotation * *onward) < 1e-9) return manifold;
    if (b.count == 1) return {};
    // The edge's own face may still be touched, unless that makes a shallow contact a deep one.
    Manifold flat = clip(a, dot(normal, a.normals[0]) > 0 ? 0 : 1, b);
    bool plausible = flat.count && flat.separation() > 4 * std::min(manifold.separation(), 0.0) - graze;
    return plausible ? flat : Manifold{};
}

}  // namespace

void collide(const Outline& first, const Pose& first_pose, const Outline& second, const Pose& second_pose,
             double margin, std::vector<Point>& points) {
    Placed a(first, first_pose), b(second, second_pose);
    Manifold manifold = smoothed(manifold_of(a, b, margin), first, first_pose, a, b);
    manifold = smoothed(manifold.flipped(), second, second_pose, b, a).flipped();
    for (size_t i = 0; i < manifold.count; ++i) {
        if (manifold.points[i].separation < margin) points.push_back(manifold.points[i]);
    }
}

}  // namespace shim
