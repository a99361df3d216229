// The records that the solver's kernels use in any dimension.
#pragma once

#include <cstdint>
#include <limits>

namespace physplug {

inline constexpr float infinity = std::numeric_limits<float>::infinity();

enum class BodyKind : std::uint8_t { fixed, movable, dynamic };

// What acts on one coordinate of a joint. Equal limits lock it.
struct Drive {
    float lower = -infinity, upper = infinity, speed = 0, max_effort = 0;
    float stiffness = 0, damping = 0, target = 0, correction = 0;
    float spring_force = 0, motor_force = 0, lower_force = 0, upper_force = 0;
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
