// 3D pieces to test with, and their separation by brute force.
#pragma once

#include <vector>

#include "check.h"
#include "spatial/collision/manifold.h"

namespace physplug::spatial {

using Exact = Vector<double>;

inline Axes<float> turn(Vec axis, double angle) {
    return Quat{float(std::sin(angle / 2)) * unit(axis), float(std::cos(angle / 2))};
}

inline Vec random_direction(testing::Random& random) {
    return unit({random.uniform(-1, 1), random.uniform(-1, 1), random.uniform(-1, 1)});
}

inline Pose random_pose(testing::Random& random, float distance) {
    const Vec origin = distance * random_direction(random);
    const Vec axis = random_direction(random);
    return {origin, turn(axis, random.uniform(0, 6))};
}

inline Convex hull_piece(const Hull& hull) {
    return {{.type = ShapeType::hull, .inner_radius = hull.inner_radius}, std::make_shared<Hull>(hull)};
}

inline Convex cuboid(Vec half) {
    std::vector<Vec> corners;
    for (int i = 0; i < 8; ++i)
        corners.push_back({i & 4 ? half.x : -half.x, i & 2 ? half.y : -half.y, i & 1 ? half.z : -half.z});
    return hull_piece({corners,
                       {{4, 6, 7, 5}, {2, 3, 7, 6}, {1, 5, 7, 3}, {0, 1, 3, 2}, {0, 4, 5, 1}, {0, 2, 6, 4}},
                       {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {-1, 0, 0}, {0, -1, 0}, {0, 0, -1}}});
}

// Of points of which no four are in a plane: a face is any three that have the rest behind them.
inline Convex hull_around(const std::vector<Vec>& points) {
    std::vector<std::vector<int>> loops;
    std::vector<Vec> normals;
    const int count = int(points.size());
    for (int i = 0; i < count; ++i) {
        const auto from = [&](Vec point) { return point.as<double>() - points[i].as<double>(); };
        for (int j = i + 1; j < count; ++j) {
            for (int k = i + 1; k < count; ++k) {
                const Exact area = cross(from(points[j]), from(points[k]));
                const auto is_ahead = [&](Vec point) {
                    return !(point == points[j] || point == points[k]) && dot(from(point), area) > 0;
                };
                if (j == k || std::ranges::any_of(points, is_ahead)) continue;
                loops.push_back({i, j, k});
                normals.push_back(((1 / std::sqrt(dot(area, area))) * area).as<float>());
            }
        }
    }
    return hull_piece({points, loops, normals});
}

// About `scale` across.
inline Convex random_hull(testing::Random& random, float scale) {
    std::vector<Vec> points;
    const Convex cube = cuboid({1, 1, 1});
    for (Vec tip : cube.hull->vertices)
        points.push_back(0.5f * scale * unit(tip + 0.8f * random_direction(random)));
    return hull_around(points);
}

inline Convex capsule(float radius, float half_length) {
    return {{.type = half_length > 0 ? ShapeType::capsule : ShapeType::sphere,
             .radius = radius,
             .half_length = half_length,
             .inner_radius = radius}};
}

inline Convex sphere(float radius) { return capsule(radius, 0); }

inline Convex cylinder(float radius, float half_length) {
    return {{.type = ShapeType::cylinder,
             .rim = radius,
             .half_length = half_length,
             .inner_radius = std::min(radius, half_length)}};
}

inline Convex plane() { return {{.type = ShapeType::plane}}; }

// Two triangles in the plane y = 0.
inline Convex square_mesh(float half) {
    const Mesh mesh({{-half, 0, -half}, {-half, 0, half}, {half, 0, half}, {half, 0, -half}},
                    {{0, 1, 2}, {0, 2, 3}});
    return {{.type = ShapeType::mesh}, nullptr, std::make_shared<Mesh>(mesh)};
}

// Of a hull, or of a round piece's core.
inline std::vector<Exact> vertices_of(const Convex& convex, const Pose& pose) {
    const Vec half{0, convex.half_length, 0};
    std::vector<Exact> placed;
    for (Vec vertex : convex.hull ? convex.hull->vertices : std::vector{half, -half})
        placed.push_back(pose(vertex).as<double>());
    return placed;
}

// The greatest gap along any line that can join two nearest features: vertex and vertex, vertex and edge,
// edge and edge, or vertex and face. It is the distance, or minus the depth.
inline double true_separation(const Convex& a, const Convex& b, const Pose& pose) {
    const std::vector<Exact> of_a = vertices_of(a, {});
    const std::vector<Exact> of_b = vertices_of(b, pose);
    std::vector<Exact> edges;
    for (const std::vector<Exact>* vertices : {&of_a, &of_b}) {
        for (std::size_t i = 0; i < vertices->size(); ++i) {
            for (std::size_t j = 0; j < i; ++j) edges.push_back((*vertices)[i] - (*vertices)[j]);
        }
    }
    double best = -INFINITY;
    const auto offer = [&](Exact axis) {
        if (axis == Exact{}) return;
        const auto height = [&](Exact point) { return dot(point, axis); };
        const auto [low_a, high_a] = std::ranges::minmax(of_a, {}, height);
        const auto [low_b, high_b] = std::ranges::minmax(of_b, {}, height);
        const double gap = std::max(height(low_b - high_a), height(low_a - high_b));
        best = std::max(best, gap / std::sqrt(dot(axis, axis)));
    };
    for (std::size_t i = 0; i < edges.size(); ++i) {
        for (std::size_t j = 0; j < i; ++j) offer(cross(edges[i], edges[j]));
    }
    for (Exact p : of_a) {
        for (Exact q : of_b) {
            offer(q - p);
            for (Exact edge : edges) offer(cross(edge, cross(q - p, edge)));
        }
    }
    return best - a.rounding() - b.rounding();
}

}  // namespace physplug::spatial
