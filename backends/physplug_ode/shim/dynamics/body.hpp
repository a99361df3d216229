#pragma once

#include <cstdint>
#include <vector>

#include "library.hpp"

namespace shim {

struct Joint;
struct Pair;
struct Piece;

enum class Kind { fixed, movable, dynamic };

struct BodySettings {
    Kind kind = Kind::fixed;
    double mass = 0;
    Vec3 center;
    Matrix inertia{};  // All 0 where nothing turns the body.
    double linear_damping = 0, angular_damping = 0, gravity_scale = 1;
    bool bullet = false, can_sleep = true, enabled = true;
};

// ODE's origin for a body is its centre of mass, so the pose here is too.
struct Motion {
    Pose pose;
    Vec3 velocity, spin;

    Vec3 velocity_at(Vec3 point) const { return velocity + cross(spin, point - pose.position); }
};

// Its square, and the sum of many, still fit ODE's numbers.
inline double largest_number() { return ode::single_precision ? 1e12 : 1e30; }

inline bool in_range(const Motion& motion) {
    double limit = largest_number();
    return length(motion.pose.position) < limit && length(motion.velocity) < limit &&
           length(motion.spin) < limit;
}

inline void write(ode::Handle body, const Motion& motion) {
    ode::place_body(body, motion.pose);
    ode::set(ode::dBodySetLinearVel, body, motion.velocity);
    ode::set(ode::dBodySetAngularVel, body, motion.spin);
}

// An ODE body, with a copy of its state from which a sub-step can be solved again.
struct Body : BodySettings {
    // ODE's step looks at each of its bodies, so a static one has none until that is asked for.
    ode::Handle handle = nullptr;
    Motion now;
    Vec3 force, torque;
    Vec3 gyroscopic_torque;
    Matrix inverse_inertia{};
    std::vector<Piece*> pieces;
    bool unmeasured = false;  // Its pieces' reaches date from another centre of mass.
    std::vector<Joint*> joints;
    std::vector<Pair*> pairs;

    // The sub-step's end, and the way there: first as forces alone predict them, then as solved.
    Motion next;
    Vec3 move, turn;
    // While ODE solves, the body stands this far ahead, where it will hit another.
    Vec3 lead;

    // Ticks of the world's clock.
    uint64_t moved_at = 0, slept_at = 0, visited_at = 0;
    double rest_time = 0;
    bool asleep = false;
    bool dozing = false;   // Added asleep, and never woken.
    bool stepped = false;  // Has been there for a step.
    bool solving = false;
    bool exposed = false;  // The user has its handle.

    bool is_dynamic() const { return kind == Kind::dynamic; }
    bool turns() const { return is_dynamic() && inertia[2].z > 0; }
    bool is_active() const {
        if (!enabled || asleep) return false;
        return is_dynamic() || now.velocity != Vec3{} || now.spin != Vec3{};
    }

    Pose origin_of(const Pose& pose) const { return {pose * -center, pose.rotation}; }
    Pose origin() const { return origin_of(now.pose); }
    Pose pose_at(double share) const {
        return {now.pose.position + share * move, rotation_by(share * turn) * now.pose.rotation};
    }

    double inverse_mass() const { return is_dynamic() ? 1 / mass : 0; }
    Vec3 spin_from(Vec3 angular_impulse) const {
        Quaternion q = now.pose.rotation;
        return q * (inverse_inertia * (inverse(q) * angular_impulse));
    }

    void write(const Motion& motion) const {
        if (handle) shim::write(handle, motion);
    }
    Motion read() const {
        const void* q = ode::dBodyGetQuaternion(handle);
        return {{ode::vector_at(ode::dBodyGetPosition(handle)), {ode::vector_at(q, 1), ode::real_at(q, 0)}},
                ode::vector_at(ode::dBodyGetLinearVel(handle)),
                ode::vector_at(ode::dBodyGetAngularVel(handle))};
    }
};

}  // namespace shim
