// The geometry of a piece. All but a mesh are convex, and a mesh is met one triangle at a time.
#pragma once

#include <memory>
#include <optional>

#include "spatial/collision/hull.h"
#include "spatial/collision/mesh.h"
#include "spatial/collision/proportions.h"
#include "world/specs.h"

namespace physplug::spatial {

using RayHit = BasicRayHit<Vec>;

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
