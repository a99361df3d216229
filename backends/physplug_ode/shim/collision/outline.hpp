// The 2D collider. ODE's own gives convex shapes one contact point, on which nothing stacks.
#pragma once

#include <optional>
#include <vector>

#include "collision/point.hpp"

namespace shim {

// All within `radius` of the hull of counter-clockwise vertices. The skin keeps corners sharp.
struct Outline {
    static constexpr size_t max_vertices = 8;

    std::vector<Vec3> vertices, normals;
    double radius = 0, skin = 0;
    // For an edge of a chain: the unit vectors from its two ends along the neighbouring edges.
    std::array<std::optional<Vec3>, 2> onward;

    bool is_bare_edge() const { return vertices.size() == 2 && radius == 0; }
};

// Appends the points, at most two, whose separation is below `margin`.
void collide(const Outline& first, const Pose& first_pose, const Outline& second, const Pose& second_pose,
             double margin, std::vector<Point>& points);

}  // namespace shim
