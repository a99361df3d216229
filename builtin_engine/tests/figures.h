// 2D pieces to test with, and their separation by brute force.
#pragma once

#include <numbers>
#include <vector>

#include "check.h"
#include "planar/collision/manifold.h"

namespace physplug::planar {

inline Rot turn(double angle) { return {float(std::cos(angle)), float(std::sin(angle))}; }

inline Convex figure(const std::vector<Vec>& vertices, float radius = 0) { return {vertices, radius, 0}; }

inline Convex rectangle(float x, float y) { return figure({{-x, -y}, {x, -y}, {x, y}, {-x, y}}); }

// With its vertices on a circle, about `scale` across.
inline Convex random_figure(testing::Random& random, int count, float scale, float radius) {
    std::vector<Vec> vertices;
    const float reach = random.uniform(0.3f, 0.6f) * scale;
    for (int i = 0; i < count; ++i)
        vertices.push_back(turn((i + random.uniform(0, 0.5f)) * 2 * std::numbers::pi / count)({reach, 0}));
    return figure(vertices, radius);
}

// The greatest gap along any face's normal or any line between two vertices. One of them is the distance,
// or minus the depth.
inline double true_separation(const Convex& a, const Convex& b, const Pose& pose) {
    using Exact = Vector<double>;
    std::vector<Exact> differences;
    for (int i = 0; i < a.count; ++i) {
        for (int j = 0; j < b.count; ++j) {
            const Vec v = pose(b.vertex(j));
            differences.push_back(Exact{v.x, v.y} - Exact{a.x[i], a.y[i]});
        }
    }
    double best = -INFINITY;
    const auto offer = [&](Exact axis) {
        if (axis == Exact{}) return;
        double least = INFINITY;
        for (Exact difference : differences) least = std::min(least, dot(difference, axis));
        best = std::max(best, least / std::sqrt(dot(axis, axis)));
    };
    for (Exact p : differences) {
        offer(p);
        for (Exact q : differences) offer(left_of(q - p));
    }
    return best - a.rounding() - b.rounding();
}

}  // namespace physplug::planar
