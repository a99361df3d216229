// What both shims know of a body. Each adds its engine's part as `Body`, in its own dynamics/body.hpp.
#pragma once

#include "algebra.hpp"

namespace shim {

enum class Kind { fixed, movable, dynamic };

struct BodySettings {
    Kind kind = Kind::fixed;
    double mass = 0;
    Vec3 center;
    Matrix inertia{};  // All 0 where nothing turns the body.
    double linear_damping = 0, angular_damping = 0, gravity_scale = 1;
    bool bullet = false, can_sleep = true, enabled = true;
};

// The pose is of the centre of mass.
struct Motion {
    Pose pose;
    Vec3 velocity, spin;

    Vec3 velocity_at(Vec3 point) const { return velocity + cross(spin, point - pose.position); }
};

struct Rigid : BodySettings {
    Motion now;
    Motion next;  // At the sub-step's end.
    Motion kick;  // The part of its velocities that impulses gave it since the last sub-step.
    Vec3 force, torque;
    Vec3 turn;  // In this sub-step.
    Vec3 lead;  // While the engine solves, the body stands this far ahead, where it will hit another.
    Matrix inverse_inertia{};

    bool is_dynamic() const { return kind == Kind::dynamic; }
    bool turns() const { return is_dynamic() && inertia[2].z > 0; }

    Pose origin_of(const Pose& pose) const { return {pose * -center, pose.rotation}; }
    Pose origin() const { return origin_of(now.pose); }

    double inverse_mass() const { return is_dynamic() ? 1 / mass : 0; }
    Vec3 spin_from(Vec3 angular_impulse) const {
        Quaternion q = now.pose.rotation;
        return q * (inverse_inertia * (inverse(q) * angular_impulse));
    }

    void take_impulse(Vec3 impulse, Vec3 angular_impulse) {
        for (Motion* motion : {&now, &kick}) {
            motion->velocity += inverse_mass() * impulse;
            motion->spin += spin_from(angular_impulse);
        }
    }
};

}  // namespace shim
