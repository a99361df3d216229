// What a world is told, and what it reports, in any dimension.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <span>

#include "core/instruction_set.h"
#include "world/scale.h"

namespace physplug {

// A place in the world. Directions, and places on a body, are floats.
template <class Vec>
using PointOf = decltype(Vec{}.template as<double>());

// How the values of two surfaces make that of the pair.
enum class Mixing : std::uint8_t { geometric_mean, average, minimum, maximum, product };

inline float mix(Mixing rule, float a, float b) {
    switch (rule) {
        case Mixing::average:
            return 0.5f * (a + b);
        case Mixing::minimum:
            return std::min(a, b);
        case Mixing::maximum:
            return std::max(a, b);
        case Mixing::product:
            return a * b;
        default:
            return std::sqrt(a * b);
    }
}

// From the first numbers of an array.
template <class Vec, std::size_t N>
Vec vector_of(const std::array<float, N>& parts) {
    if constexpr (sizeof(Vec) == 2 * sizeof(float)) {
        return {parts[0], parts[1]};
    } else {
        return {parts[0], parts[1], parts[2]};
    }
}

inline constexpr int default_substeps = 4;

template <class Vec>
struct BasicSettings {
    Vec gravity{};
    int substeps = default_substeps, iterations = 1;
    int chooses_substeps = false;  // none were asked for, so a solver may take fewer
    float restitution_threshold = 1, skin = 0;
    // While the awake jointed bodies are no more than this, all are solved directly. Beyond it, only the
    // strained are.
    int direct_joints = 256;
    bool sleep = true, continuous = true;
    Mixing friction_mixing = Mixing::geometric_mean, restitution_mixing = Mixing::maximum;
};

// How a step is carried out. It has no bearing on the result.
struct Resources {
    int threads = 1;
    InstructionSet instruction_set = widest_instruction_set();
};

template <class Vec, class Inertia>
struct BasicBodySpec {
    BodyKind kind;
    float mass;
    Vec centre;
    Inertia inertia;
    float linear_damping, angular_damping, gravity_scale;
    bool bullet, can_sleep, enabled;
};

struct Surface {
    float friction = 0, restitution = 0;
    std::uint16_t category = 0, mask = 0;
    int group = 0;
    bool sensor = false, ignores_one_way = false;
    // In the body's frame, and zero if not used: the way that the one solid side faces, and a belt's
    // velocity.
    std::array<float, 3> one_way{}, velocity{};

    bool is_one_way() const { return one_way != std::array<float, 3>{}; }
    bool is_conveyor() const { return velocity != std::array<float, 3>{}; }
};

// Which shapes a query sees.
struct QueryFilter {
    unsigned mask;
    bool sensors;
    std::span<const int> ignored_bodies;  // sorted
};

template <class Vec>
struct BasicTouch {
    int shape_a, shape_b;
    PointOf<Vec> point;
    Vec normal;
    float approach_speed, impulse, separation;
};

// What a contact did in a step through which its points and normal changed. The touch is as it began to push,
// but its normal and impulse are those of the sum of its pushes.
template <class Vec>
struct BasicPush {
    int contact;
    BasicTouch<Vec> touch;
    Vec friction;  // its impulse on the second body
};

struct JointReading {
    double position, speed;
};

template <class Vec>
struct BasicGap {
    float separation;
    Vec point, normal;  // towards the other piece
};

template <class Vec>
struct BasicRayHit {
    float fraction;
    Vec normal;
};

template <class Vec>
struct BasicShapeHit {
    int shape;
    BasicRayHit<Vec> hit;
    bool is_on_front;  // of an edge, which is to the right of its way
};

// Where a probe is nearest to a shape, or first meets it.
template <class Vec>
struct BasicFinding {
    int shape;
    double measure;      // a distance, which is negative in overlap, or a fraction of the way
    PointOf<Vec> point;  // on the shape
    Vec normal;          // out of it
};

// A pre-contact hook gets the pair's own values, and may change them.
struct ContactSettings {
    bool enabled;
    float friction, restitution, surface_speed;
};
template <class Vec>
using BasicHook =
    std::function<void(int shape_a, int shape_b, PointOf<Vec> point, Vec normal, ContactSettings&)>;

}  // namespace physplug
