// One line of an engine's constraint system.
#pragma once

#include <optional>

#include "dynamics/body.hpp"

namespace shim {

// One way in which the second body moves against the first: about `axis`, or along it at `point`.
struct Freedom {
    Body* first = nullptr;
    Body* second = nullptr;
    Vec3 axis;
    std::optional<Vec3> point;

    // What a unit force along it is as a torque about a body's centre of mass.
    Vec3 torque_axis(const Rigid& body) const {
        return point ? cross(*point - body.now.pose.position - body.lead, axis) : axis;
    }
    double speed_of(const Rigid& body, const Motion& motion) const {
        return (point ? dot(axis, motion.velocity) : 0) + dot(torque_axis(body), motion.spin);
    }
    double speed(Motion Rigid::* when) const {
        return speed_of(*second, second->*when) - speed_of(*first, first->*when);
    }
    double inverse_mass() const {
        auto of = [&](const Rigid& body) {
            Vec3 about = torque_axis(body);
            return (point ? body.inverse_mass() : 0) + (body.turns() ? dot(about, body.spin_from(about)) : 0);
        };
        return of(*first) + of(*second);
    }
    Freedom reversed() const { return {first, second, -axis, point}; }
};

// The engine finds the force, within its bounds, for which: speed along the freedom + softness * force =
// `speed`.
struct Row {
    Freedom freedom;
    double speed = 0;
    double softness = 0;
    double min_force = -infinity, max_force = infinity;
    double correction = 0;  // The part of `speed` that only takes back an error.

    bool pushes_only() const { return min_force == 0 && max_force == infinity; }
};

}  // namespace shim
