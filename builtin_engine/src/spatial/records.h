// The records that the solver's kernels read and write.
//
// Kernels move floats four at a time, so fields stand in rows of four, and a row's order matters.
#pragma once

#include "spatial/algebra.h"
#include "world/records.h"

namespace physplug::spatial {

inline constexpr Quat no_turn{{0, 0, 0}, 1};
inline constexpr int max_points = 4;

struct alignas(64) Body {
    Vec centre{};
    float inverse_mass = 0;

    Quat rotation = no_turn;

    Vec inertia_diagonal{};  // this and `inertia_off` are the inverse inertia, in the world's axes
    int slot = -1;           // its place in the arrays of a Step

    Vec inertia_off{};
    float reach = 0;  // from the centre to the farthest vertex

    Vec velocity{};
    float gravity_scale = 0;

    Vec spin{};
    float linear_damping = 0;

    Vec force{};
    float slack = 0;  // how far any point may move before a piece can leave its broad-phase box

    Vec torque{};
    float angular_damping = 0;

    Quat principal_axes = no_turn;

    Vec inverse_moments{};
    float thickness = 0;  // the least inner radius of its pieces

    Vec local_centre{};
    int first_shape = -1;

    Vec centre_low{};  // see double_float.h
    BodyKind kind = BodyKind::fixed;
    BodyFlags flags;
    std::int16_t unused = 0;
};
static_assert(sizeof(Body) == 192);
PHYSPLUG_ROW(Body, centre, inverse_mass);
PHYSPLUG_ROW(Body, rotation, rotation);
PHYSPLUG_ROW(Body, inertia_diagonal, slot);
PHYSPLUG_ROW(Body, inertia_off, reach);
PHYSPLUG_ROW(Body, velocity, gravity_scale);
PHYSPLUG_ROW(Body, spin, linear_damping);
PHYSPLUG_ROW(Body, force, slack);
PHYSPLUG_ROW(Body, torque, angular_damping);
PHYSPLUG_ROW(Body, principal_axes, principal_axes);
PHYSPLUG_ROW(Body, inverse_moments, thickness);
PHYSPLUG_ROW(Body, local_centre, first_shape);
PHYSPLUG_ROW(Body, centre_low, unused);

// Where two pieces are near each other, along one normal. The points are kept in the bodies' frames,
// relative to their centres, so they stay good while the bodies barely move against each other.
//
// A mesh may touch a piece along several normals. The pair's first contact then leads a chain of further
// patches, and finds their points with its own.
struct alignas(64) Contact {
    int body_a, body_b;
    float tolerance = -1;  // the relative motion up to which the points are reused
    float reach = 0;       // how far a radian of relative turning moves the pieces

    Vec offset{};  // B's pose in A's frame when the points were found
    int next_patch = -1;

    Quat turn = no_turn;

    int piece_a, piece_b;
    bool sensor = false, hooked = false, vetoed = false, is_new = true;
    std::int16_t count = 0;
    bool follows = false, lacks_patches = false;

    float friction = 0, restitution = 0, surface_speed = 0;
    float impulse = 0;  // along the normal, over the last step

    Vec normal{};  // from A to B, in A's frame
    float tolerated_overlap = 0;

    float normal_force[max_points]{};

    Vec friction_force{};  // in the world's axes
    float twist_force = 0;

    // Spare points repeat the first.
    struct Point {
        Vec on_a;
        float exists;  // 0 or 1
        Vec on_b;
        float speculative_offset;  // the first three are a vector: see Manifold
    } points[max_points]{};

    void for_each_force(const Contact& other, auto visit) {
        for (int i = 0; i < max_points; ++i) visit(normal_force[i], other.normal_force[i]);
        for (float Vec::* part : {&Vec::x, &Vec::y, &Vec::z})
            visit(friction_force.*part, other.friction_force.*part);
        visit(twist_force, other.twist_force);
    }
};
static_assert(sizeof(Contact) == 256 && offsetof(Contact, points) % 16 == 0);
static_assert(offsetof(Contact, friction_force) == offsetof(Contact, normal_force) + 16);
PHYSPLUG_ROW(Contact, body_a, reach);
PHYSPLUG_ROW(Contact, friction, impulse);
PHYSPLUG_ROW(Contact, normal, tolerated_overlap);
PHYSPLUG_ROW(Contact, normal_force, normal_force);
PHYSPLUG_ROW(Contact, friction_force, twist_force);
PHYSPLUG_ROW(Contact::Point, on_a, exists);
PHYSPLUG_ROW(Contact::Point, on_b, speculative_offset);

// Joints are grouped by what they lock. Their drives make the rest of the difference.
enum JointKind : int {
    ball,
    socket,  // a ball with limits, a motor or a spring
    hinge,   // revolute and weld
    universal,
    slider,
    wheel,
    distance,  // and rope
    tether,    // friction and mouse
    pulley,
    gear,
    joint_kind_count
};

struct JointLoad {
    Vec force{};
    float motor_effort = 0;
    Vec torque{};
};

struct alignas(64) Joint {
    int body_a = -1, body_b = -1;
    float steering = 0;
    JointKind kind = ball;

    Vec anchor_a{};  // from the bodies' origins
    float ratio = 1;

    Vec anchor_b{};
    float total = 0;  // first + ratio * second

    float lock_force[8]{};  // a linear and an angular row

    JointLoad load;   // on B, averaged over the last step
    float angle = 0;  // after the last step; it tells the whole turns

    // An anchor on body 0 may be too far out for a float. Its bulk is here, as it adds to the gap.
    Vec gap_offset{};
    bool exists = false, collide = false, has_servo = false;
    bool holds = true;  // if not, it only keeps its bodies from colliding

    Quat frame_a = no_turn, frame_b = no_turn;  // in the bodies' frames. At rest they meet.

    Drive angular, linear;
    Drive second;  // a universal joint's second angle, or a socket's swing
    Drive rest;    // a socket's spring

    Vec axis{};                        // the x of `frame_a`
    Vec ground[2]{}, ground_low[2]{};  // of a pulley
    int geared[2]{-1, -1};
    float sway_rate = 0;       // in rad/s: how fast its load would swing the link on it into line
    double precise_angle = 0;  // it counts only while `angle` is its rounding

    // The drive that has the motor.
    const Drive& driven() const { return kind == slider ? linear : angular; }
    void for_each_force(const Joint& other, auto visit) {
        for (int i = 0; i < 8; ++i) visit(lock_force[i], other.lock_force[i]);
        for (Drive Joint::* drive : {&Joint::angular, &Joint::linear, &Joint::second})
            (this->*drive).for_each_force(other.*drive, visit);
    }
};
PHYSPLUG_ROW(Joint, body_a, kind);
PHYSPLUG_ROW(Joint, anchor_a, ratio);
PHYSPLUG_ROW(Joint, anchor_b, total);
PHYSPLUG_ROW(Joint, gap_offset, holds);
PHYSPLUG_ROW(Joint, frame_a, frame_a);
static_assert(offsetof(Joint, lock_force) % 16 == 0 && offsetof(Joint, angular) % 16 == 0);
static_assert(offsetof(Joint, load) % 16 == 0 && offsetof(JointLoad, torque) == 16 &&
              offsetof(Joint, angle) == offsetof(Joint, load) + 28);

// An awake body within a step. Positions count from the step's start, which keeps them precise.
struct alignas(32) Velocity {
    alignas(16) Vec linear;
    alignas(16) Vec spin;
};
struct Shift {
    alignas(16) Vec moved{};
    alignas(16) Vec turned{};  // the spin's integral; after the step, `turn` as a vector
    alignas(16) Quat turn = no_turn;
};

static_assert(sizeof(Velocity) == 32 && offsetof(Velocity, spin) == 16 && sizeof(Shift) == 48);

using Step = BasicStep<Vec, Body, Contact, Joint, Velocity, Shift>;

}  // namespace physplug::spatial
