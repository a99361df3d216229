// What is plain data in a piece's geometry, and so can be read in lanes.
#pragma once

#include "spatial/pose.h"

namespace physplug::spatial {

// In the order in which `collide` takes them. Capsules and cylinders lie along y, and a plane is all that is
// below y = 0. A box is a hull.
enum class ShapeType : int { mesh, plane, hull, cylinder, capsule, sphere };

struct Proportions {
    ShapeType type = ShapeType::sphere;
    float radius = 0;  // around the core: a sphere's point or a capsule's segment
    float rim = 0;     // a cylinder's radius
    float half_length = 0;
    float skin = 0;          // adds to the radius, for contacts only
    float inner_radius = 0;  // of a sphere that fits inside
    Pose local;              // in the body's frame
    Vec half_size{};         // of a hull that is a box
    float unused = 0;

    bool operator==(const Proportions&) const = default;
    float rounding() const { return radius + skin; }
};

// An axis must beat the one before by this much, so that rounding cannot make a resting pair switch. It is
// kept between these shares of B's size.
inline constexpr float axis_preference = 5e-4f, least_preference = 5e-5f, most_preference = 0.002f;
// Segments lie along each other if the cosine between them is more than this.
inline constexpr float along_each_other = 0.998f;

}  // namespace physplug::spatial
