#pragma once

#include <vector>

#include "algebra.hpp"

namespace shim {

// Corners that overlap sideways by less than this slide past, so that a floor of tiles is smooth.
constexpr double graze = 2e-3;

// Where two pieces touch, or nearly.
struct Point {
    Vec3 position;
    Vec3 normal;  // From the first piece to the second.
    double separation = 0;
};

// How deep the deepest point is. Negative where the pieces are apart.
inline double depth_of(const std::vector<Point>& points) {
    double depth = -infinity;
    for (const Point& point : points) depth = std::max(depth, -point.separation);
    return depth;
}

}  // namespace shim
