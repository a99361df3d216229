// Contacts of any two convex solids, for the pairs on which ODE's colliders give one point or none.
#pragma once

#include "collision/form.hpp"
#include "collision/point.hpp"

namespace shim {

// The side that a solid turns to some direction: a corner, an edge, or a counter-clockwise face.
struct Side {
    std::vector<Vec3> vertices;
    Vec3 normal;  // Of a face.
};

// All within `radius` of a core, which is a hull, a triangle, or a cylinder along y. A cylinder of no
// width makes a capsule, and with no length either a sphere.
struct Convex {
    Pose pose;
    double radius = 0;
    const Hull* hull = nullptr;
    const std::array<Vec3, 3>* triangle = nullptr;
    double half_length = 0, half_width = 0;

    // These are of the core.
    Vec3 farthest(Vec3 along) const;
    Side side(Vec3 toward) const;
    Vec3 middle() const;
};

// Appends the points whose separation is below `margin`.
void collide(const Convex& first, const Convex& second, double margin, std::vector<Point>& points);

// The same, with the normal given.
void collide_along(const Convex& first, const Convex& second, Vec3 normal, double margin,
                   std::vector<Point>& points);

// Whether two hulls only brush edges, side by side along some face's normal other than this.
bool grazes(const Convex& first, const Convex& second, Vec3 normal);

// Keeps the deepest point and the three that span the most with it. All have about one normal.
void keep_four(std::vector<Point>& points);

}  // namespace shim
