#include "collision/convex.hpp"

#include "collision/nearest.hpp"

namespace shim {
namespace {

// The part of a polygon or an edge where dot(outward, point) <= limit.
std::vector<Vec3> cut(const std::vector<Vec3>& vertices, Vec3 outward, double limit) {
    std::vector<Vec3> kept;
    kept.reserve(vertices.size() + 1);
    for (size_t i = 0; i < vertices.size(); ++i) {
        Vec3 p = vertices[i], q = vertices[(i + 1) % vertices.size()];
        double over_p = dot(outward, p) - limit, over_q = dot(outward, q) - limit;
        if (over_p <= 0) kept.push_back(p);
        bool returns = vertices.size() == 2 && i == 1;
        if (over_p * over_q < 0 && !returns) kept.push_back(p + (over_p / (over_p - over_q)) * (q - p));
    }
    return kept;
}

// Calls add(point, height) for the corners of the part of `other` that lies over `base`, seen along `normal`.
template <class Add>
void each_over(const Side& base, const Side& other, Vec3 normal, Add add) {
    constexpr double leeway = 1e-6;
    const auto& corners = base.vertices;
    std::vector<Vec3> over = other.vertices;
    Vec3 up = base.normal;
    if (corners.size() == 2) {
        Vec3 along = direction(corners[1] - corners[0]);
        bool parallel = over.size() == 2 && std::abs(dot(along, direction(over[1] - over[0]))) > 0.9995;
        if (!parallel) return;
        over = cut(cut(over, along, dot(along, corners[1])), -along, -dot(along, corners[0]));
        up = direction(normal - dot(normal, along) * along, {});
    } else {
        for (size_t i = 0; i < corners.size(); ++i) {
            Vec3 outward = direction(cross(corners[(i + 1) % corners.size()] - corners[i], normal));
            over = cut(over, outward, dot(outward, corners[i]) + leeway);
        }
    }
    if (dot(up, normal) < 0.2) return;
    for (Vec3 point : over) add(point, dot(point - corners[0], up) / dot(up, normal));
}

Point between(const Convex& first, const Convex& second, Vec3 on_second, Vec3 normal, double distance) {
    double separation = distance - first.radius - second.radius;
    return {on_second - (second.radius + separation / 2) * normal, normal, separation};
}

}  // namespace

Vec3 Convex::farthest(Vec3 along) const {
    along = inverse(pose.rotation) * along;
    auto height = [&](Vec3 vertex) { return dot(vertex, along); };
    if (hull) return pose * std::ranges::max(hull->vertices, {}, height);
    if (triangle) return pose * std::ranges::max(*triangle, {}, height);
    return pose * (half_width * direction({along.x, 0, along.z}, {}) +
                   Vec3{0, std::copysign(half_length, along.y), 0});
}

Vec3 Convex::middle() const {
    if (triangle) return pose * ((1.0 / 3) * ((*triangle)[0] + (*triangle)[1] + (*triangle)[2]));
    return hull ? pose * hull->box.middle() : pose.position;
}

Side Convex::side(Vec3 toward) const {
    toward = inverse(pose.rotation) * toward;
    Side side;
    if (hull) {
        // Of the faces at the farthest corner, the one that faces that way most.
        auto top =
            std::ranges::max_element(hull->vertices, {}, [&](Vec3 vertex) { return dot(vertex, toward); });
        size_t best = 0;
        double facing = -infinity;
        for (size_t i = 0; i < hull->faces.size(); ++i) {
            if (dot(hull->normals[i], toward) <= facing) continue;
            if (!std::ranges::count(hull->faces[i], static_cast<size_t>(top - hull->vertices.begin())))
                continue;
            best = i;
            facing = dot(hull->normals[i], toward);
        }
        for (size_t i : hull->faces[best]) side.vertices.push_back(hull->vertices[i]);
        side.normal = hull->normals[best];
    } else if (triangle) {
        auto [a, b, c] = *triangle;
        Vec3 normal = direction(cross(b - a, c - a));
        side = dot(normal, toward) >= 0 ? Side{{a, b, c}, normal} : Side{{c, b, a}, -normal};
    } else if (half_width > 0 && std::abs(toward.y) > 0.7) {
        // An end of the cylinder, as an octagon with a corner where its rim reaches farthest.
        side.normal = {0, std::copysign(1.0, toward.y), 0};
        Vec3 sideways{toward.x, 0, toward.z};
        Vec3 x = length(sideways) > 1e-4 ? direction(sideways) : Vec3{1, 0, 0}, y = cross(side.normal, x);
        for (double i = 0; i < 8; ++i) {
            side.vertices.push_back(half_length * side.normal +
                                    half_width * (std::cos(i * pi / 4) * x + std::sin(i * pi / 4) * y));
        }
    } else {
        Vec3 out = half_width * direction({toward.x, 0, toward.z}, {});
        side.vertices.push_back(out + Vec3{0, half_length, 0});
        if (half_length > 0) side.vertices.push_back(out - Vec3{0, half_length, 0});
    }
    for (Vec3& vertex : side.vertices) vertex = pose * vertex;
    side.normal = pose.rotation * side.normal;
    return side;
}

void collide_along(const Convex& first, const Convex& second, Vec3 normal, double margin,
                   std::vector<Point>& points) {
    Side a = first.side(normal), b = second.side(-normal);
    if (a.vertices.size() < 2 || b.vertices.size() < 2) return;
    auto add = [&](Vec3 on_second, double distance) {
        Point point = between(first, second, on_second, normal, distance);
        if (point.separation < margin) points.push_back(point);
    };
    if (b.vertices.size() == 2 || dot(a.normal, normal) + 1e-6 > -dot(b.normal, normal)) {
        each_over(a, b, normal, add);
    } else {
        each_over(b, a, -normal,
                  [&](Vec3 on_first, double height) { add(on_first + height * normal, height); });
    }
}

void collide(const Convex& first, const Convex& second, double margin, std::vector<Point>& points) {
    double reach = first.radius + second.radius + margin;
    Point nearest = nearest_point(first, second, reach);
    if (nearest.separation >= reach) return;
    nearest = between(first, second, nearest.position, nearest.normal, nearest.separation);
    size_t start = points.size();
    collide_along(first, second, nearest.normal, margin, points);
    // Seen along a slanting normal, a side's far corners can look deeper than the solids are.
    bool has_nearest = false;
    for (size_t i = start; i < points.size(); ++i) {
        points[i].separation = std::max(points[i].separation, nearest.separation);
        has_nearest |= points[i].separation < nearest.separation + 1e-5;
    }
    if (!has_nearest) points.push_back(nearest);
}

bool grazes(const Convex& first, const Convex& second, Vec3 normal) {
    if (!first.hull || !second.hull) return false;
    double least = std::min(graze, std::max(first.hull->width, second.hull->width) / 20);
    auto is_beside = [&](const Convex& a, const Convex& b) {
        return std::ranges::any_of(a.hull->normals, [&](Vec3 face) {
            face = a.pose.rotation * face;
            return std::abs(dot(face, normal)) < 0.5 &&
                   dot(face, a.farthest(face) - b.farthest(-face)) < least;
        });
    };
    return is_beside(first, second) || is_beside(second, first);
}

void keep_four(std::vector<Point>& points) {
    if (points.size() < 2) return;
    // Of points that are as good as equal the earliest wins, so that the choice does not flicker.
    auto best = [&](double tie, auto score) {
        const Point* found = &points[0];
        for (const Point& point : points) {
            if (score(point) > score(*found) + tie) found = &point;
        }
        return *found;
    };
    Point a = best(1e-5, [](const Point& p) { return -p.separation; });
    Point b = best(1e-5, [&](const Point& p) { return length(p.position - a.position); });
    Vec3 sideways = direction(cross(b.position - a.position, a.normal), {});
    auto beside = [&](const Point& p) { return dot(p.position - a.position, sideways); };
    Point c = best(1e-5, beside), d = best(1e-5, [&](const Point& p) { return -beside(p); });
    constexpr double distinct = 1e-4;
    points = {a};
    if (length(b.position - a.position) > distinct) points.push_back(b);
    if (beside(c) > distinct) points.push_back(c);
    if (beside(d) < -distinct) points.push_back(d);
}

}  // namespace shim
