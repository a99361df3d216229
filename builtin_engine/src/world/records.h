// The records that the solver's kernels use in any dimension.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "core/double_float.h"

namespace physplug {

inline constexpr float infinity = std::numeric_limits<float>::infinity();

enum class BodyKind : std::uint8_t { fixed, movable, dynamic };

// A ball touches at one point, which has a cheaper kernel.
enum ContactKind : int { general_contact, one_point_contact, contact_kind_count };

struct BodyFlags {
    bool exists : 1 = false, enabled : 1 = false, bullet : 1 = false, can_sleep : 1 = false;
    bool created_asleep : 1 = false;  // and it has not been through a step
    bool may_be_fast : 1 = false;     // it is listed for the next step's look ahead
    bool is_direct : 1 = false;       // the direct solver has it in this step
    bool was_stopped : 1 = false;     // by a sweep, in this step
};

// Kernels move a record's floats four at a time. This asserts that a row has these fields at its two ends.
#define PHYSPLUG_ROW(Record, first, last)              \
    static_assert(offsetof(Record, first) % 16 == 0 && \
                  offsetof(Record, last) + sizeof(Record::last) == offsetof(Record, first) + 16)

// What acts on one coordinate of a joint. Equal limits lock it.
struct Drive {
    float lower = -infinity, upper = infinity, speed = 0, max_effort = 0;
    float stiffness = 0, damping = 0, target = 0, correction = 0;
    float spring_force = 0, motor_force = 0, lower_force = 0, upper_force = 0;

    // Calls `visit(own, other's)` for each stored force, as the records of contacts and joints do.
    void for_each_force(const Drive& other, auto visit) {
        for (float Drive::* force :
             {&Drive::spring_force, &Drive::motor_force, &Drive::lower_force, &Drive::upper_force})
            visit(this->*force, other.*force);
    }
};
PHYSPLUG_ROW(Drive, lower, max_effort);
PHYSPLUG_ROW(Drive, stiffness, correction);
PHYSPLUG_ROW(Drive, spring_force, upper_force);

// What a robot's joint has beyond a plain one. Its actuator gives
//     effort + stiffness * (position - q) + gain * (speed - dq/dt)
// within its limits, and pushes the joint no faster than `max_speed`. The soft solver knows none of this.
struct Servo {
    float armature = 0, damping = 0, friction = 0;
    float position = 0, speed = 0, stiffness = 0, gain = 0, effort = 0;
    float min_effort = -infinity, max_effort = infinity, max_speed = infinity;
    float friction_force[3]{}, actuator_force = 0, governor_force = 0;  // in the last step

    bool is_active() const { return stiffness > 0 || gain > 0 || effort != 0; }
};

// A stiff, heavily damped spring that stands in for a rigid constraint, whatever the mass m:
//     impulse <- scale * (impulse - m * (speed + rate * error))
struct Softness {
    float rate, scale;
};

// What the kernels work on. Slot -1 of each array is at rest, and stands for every static body.
template <class Vec, class Body, class Contact, class Joint, class Velocity, class Shift>
struct BasicStep {
    Body* bodies;
    Contact* contacts;
    Joint* joints;
    Velocity* velocities;
    Velocity* arrivals;  // the velocities at the start of the sub-step
    Shift* shifts;

    Vec gravity;
    float inverse_dt, h, inverse_h;  // h is the sub-step
    float warm_start_scale;          // turns a stored force into the impulse that starts a step
    float restitution_threshold;
    Softness contact, joint;
    float max_push_speed, max_joint_push_speed;
    bool assembling;  // joints close their gaps, with no springs, motors or warm start
};

}  // namespace physplug
