// The geometry of a piece. All but a mesh are convex, and a mesh is met one triangle at a time.
#pragma once

#include <memory>
#include <optional>

#include "spatial/collision/hull.h"
#include "spatial/collision/mesh.h"
#include "world/specs.h"

namespace physplug::spatial {

using RayHit = BasicRayHit<Vec>;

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

    bool operator==(const Proportions&) const = default;
    float rounding() const { return radius + skin; }
};

struct Convex : Proportions {
    std::shared_ptr<const Hull> hull;
    std::shared_ptr<const Mesh> mesh;

    bool operator==(const Convex& other) const;
    void transfer(Archive& archive) { archive(static_cast<Proportions&>(*this), hull, mesh); }

    // These take points and poses of the body.
    float farthest_from(Vec point) const;
    Box bounds(const Pose& pose) const;
    bool contains(Vec point, float allowance) const;
    // A ray that starts inside misses.
    std::optional<RayHit> cast(Vec start, Vec delta) const;
};

}  // namespace physplug::spatial
