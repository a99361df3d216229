#pragma once

#include <cstdint>
#include <vector>

#include "library.hpp"
#include "rigid.hpp"

namespace shim {

struct Joint;
struct Pair;
struct Piece;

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
struct Body : Rigid {
    // ODE's step looks at each of its bodies, so a static one has none until that is asked for.
    ode::Handle handle = nullptr;
    Vec3 gyroscopic_torque;
    std::vector<Piece*> pieces;
    bool unmeasured = false;  // Its pieces' reaches date from another centre of mass.
    std::vector<Joint*> joints;
    std::vector<Pair*> pairs;

    // The way to `next`. Both are first as forces alone predict them, then as solved.
    Vec3 move;

    // Ticks of the world's clock.
    uint64_t moved_at = 0, slept_at = 0, visited_at = 0;
    double rest_time = 0;
    bool asleep = false;
    bool dozing = false;   // Added asleep, and never woken.
    bool stepped = false;  // Has been there for a step.
    bool solving = false;
    bool exposed = false;  // The user has its handle.

    bool is_active() const {
        if (!enabled || asleep) return false;
        return is_dynamic() || now.velocity != Vec3{} || now.spin != Vec3{};
    }

    Pose pose_at(double share) const {
        return {now.pose.position + share * move, rotation_by(share * turn) * now.pose.rotation};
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
