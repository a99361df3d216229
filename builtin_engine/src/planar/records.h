// The records that the solver's kernels read and write.
//
// Kernels move floats four at a time, so fields stand in rows of four, and a row's order matters.
#pragma once

#include "planar/algebra.h"
#include "world/records.h"

namespace physplug::planar {

struct alignas(64) Body {
    Vec centre{};
    Rot rotation{1, 0};

    float inverse_mass = 0, inverse_inertia = 0, angle = 0;
    int slot = -1;  // its place in the arrays of a Step

    Vec velocity{};
    float spin = 0, gravity_scale = 0;

    Vec centre_low{};     // see double_float.h
    float reach = 0;      // from the centre to the farthest vertex
    float thickness = 0;  // the least inner radius of its pieces

    Vec force{};
    float torque = 0;
    float slack = 0;  // how far any point may move before a piece can leave its broad-phase box

    Vec local_centre{};
    float linear_damping = 0, angular_damping = 0;

    int first_shape = -1;
    BodyKind kind = BodyKind::fixed;
    BodyFlags flags;
};
static_assert(sizeof(Body) == 128);
PHYSPLUG_ROW(Body, centre, rotation);
PHYSPLUG_ROW(Body, inverse_mass, slot);
PHYSPLUG_ROW(Body, velocity, gravity_scale);
PHYSPLUG_ROW(Body, centre_low, thickness);
PHYSPLUG_ROW(Body, force, slack);
PHYSPLUG_ROW(Body, local_centre, angular_damping);

// Where two pieces are near each other. The points are kept in the bodies' frames, relative to their
// centres, so they stay good while the bodies barely move against each other.
struct alignas(64) Contact {
    int body_a, body_b;
    float tolerance = -1;  // the relative motion up to which the points are reused
    float reach = 0;       // how far a radian of relative turning moves the pieces

    Vec offset{};  // B's pose in A's frame when the points were found
    Rot turn{1, 0};

    int piece_a, piece_b;
    int count = 0;
    bool sensor = false, hooked = false, vetoed = false, is_new = true;

    float friction = 0, restitution = 0, surface_speed = 0;
    float second_point = 0;  // 1 if there is one

    Vec normal{};           // from A to B
    float normal_on_b = 0;  // 1 if it turns with B, not A
    float tolerated_overlap = 0;

    struct Point {
        Vec on_a, on_b;
    } points[2]{};

    float normal_force[2]{}, friction_force = 0;
    float impulse = 0;  // along the normal, over the last step

    void for_each_force(const Contact& other, auto visit) {
        for (int i = 0; i < 2; ++i) visit(normal_force[i], other.normal_force[i]);
        visit(friction_force, other.friction_force);
    }
};
static_assert(sizeof(Contact) == 128 && sizeof(Contact::Point) == 16 && offsetof(Contact, points) % 16 == 0);
PHYSPLUG_ROW(Contact, body_a, reach);
PHYSPLUG_ROW(Contact, friction, second_point);
PHYSPLUG_ROW(Contact, normal, tolerated_overlap);
PHYSPLUG_ROW(Contact, normal_force, impulse);

// Joints are grouped by what they lock. Their drives make the rest of the difference.
enum JointKind : int {
    pin,     // revolute and weld
    slider,  // prismatic
    wheel,
    distance,  // and rope
    tether,    // friction, motor and mouse
    pulley,
    gear,
    joint_kind_count
};

struct JointLoad {
    Vec force{};
    float torque = 0, motor_effort = 0;
};

struct alignas(64) Joint {
    int body_a = -1, body_b = -1;
    float reference_angle = 0;
    float angle = 0;  // after the last step; it tells the whole turns

    Vec anchor_a{}, anchor_b{};  // from the bodies' origins

    Vec axis{};
    float lock_force[2]{};

    JointLoad load;  // on B, averaged over the last step

    // An anchor on body 0 may be too far out for a float. Its bulk is here, as it adds to the gap.
    Vec gap_offset{};
    JointKind kind = pin;
    bool exists = false, collide = false, has_servo = false;
    bool holds = true;  // if not, it only keeps its bodies from colliding

    Drive angular, linear;

    Vec ground[2]{}, ground_low[2]{};  // of a pulley

    int geared[2]{-1, -1};
    float ratio = 1, total = 0;  // first + ratio * second = total

    // The drive that has the motor.
    const Drive& driven() const { return kind == slider ? linear : angular; }
    void for_each_force(const Joint& other, auto visit) {
        for (int i = 0; i < 2; ++i) visit(lock_force[i], other.lock_force[i]);
        angular.for_each_force(other.angular, visit);
        linear.for_each_force(other.linear, visit);
    }
};
PHYSPLUG_ROW(Joint, body_a, angle);
PHYSPLUG_ROW(Joint, anchor_a, anchor_b);
PHYSPLUG_ROW(Joint, axis, lock_force);
PHYSPLUG_ROW(Joint, load, load);
PHYSPLUG_ROW(Joint, gap_offset, holds);
static_assert(offsetof(Joint, angular) % 16 == 0 && offsetof(Joint, linear) % 16 == 0);

// An awake body within a step. Positions count from the step's start, which keeps them precise.
struct alignas(16) Velocity {
    Vec linear;
    float spin, turned;
};
struct alignas(16) Shift {
    Vec moved{};
    Rot turned{1, 0};
};

PHYSPLUG_ROW(Velocity, linear, turned);
PHYSPLUG_ROW(Shift, moved, turned);

using Step = BasicStep<Vec, Body, Contact, Joint, Velocity, Shift>;

}  // namespace physplug::planar
