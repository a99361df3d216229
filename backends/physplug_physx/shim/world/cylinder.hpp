// PhysX has no cylinder. A prism finds its contacts, and these move them onto the round side.
#pragma once

#include "world/shape.hpp"

namespace shim {

struct Meeting {
    std::array<const Collider*, 2> colliders;
    std::array<Pose, 2> poses;
};

// A contact with a point on each surface.
struct Bridge {
    std::array<Vec3, 2> ends;
    Vec3 normal;  // Towards the first.
};

// `side` is the cylinder's. A contact of its flat end stays as it is.
void round_off(Bridge& bridge, const Meeting& meeting, size_t side);

}  // namespace shim
