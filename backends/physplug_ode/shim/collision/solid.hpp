// 3D pieces. Spheres, capsules, boxes and planes meet in ODE's colliders, and the rest in convex.hpp.
#pragma once

#include <memory>

#include "collision/convex.hpp"

namespace shim {

enum class Sort { sphere, capsule, box, cylinder, hull, plane, mesh };

struct Solid {
    Sort sort = Sort::sphere;
    Pose pose;  // In the body's frame.
    double radius = 0, half_length = 0;
    double skin = 0;
    std::shared_ptr<const Hull> hull;  // A box has one too.
    std::shared_ptr<const Mesh> mesh;
};

// The poses are the bodies' origins. Fills `points`, which is empty, with those nearer than `margin`.
void collide(const Solid& first, const Pose& first_pose, const Solid& second, const Pose& second_pose,
             double margin, std::vector<Point>& points);

}  // namespace shim
