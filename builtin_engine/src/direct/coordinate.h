// How each dimension describes its joints to the direct solver.
#pragma once

#include "world/records.h"

namespace physplug {

// Something that can be measured of two bodies. Its speed is  n . (vB - vA) + b . wB - a . wA.
template <class Point, class Turn>
struct BasicCoordinate {
    Point n;
    Turn a, b;
    double value;
    bool is_angle;

    static BasicCoordinate along(Point n, Point arm_a, Point arm_b, double value) {
        return {n, cross(arm_a, n), cross(arm_b, n), value, false};
    }
    static BasicCoordinate about(Turn axis, double value) { return {{}, axis, axis, value, true}; }
    BasicCoordinate scaled(double s) const { return {s * n, s * a, s * b, s * value, is_angle}; }
};

// What a joint does with one of its coordinates.
struct Role {
    enum Kind {
        lock,     // holds it at zero
        driven,   // has the drive's limits, motor and spring on it
        spring,   // has the drive's spring on it
        steered,  // has the drive's motor turn it towards the drive's target
        pulled,   // it is one of a run that is drawn towards zero by one force, as the drive bounds it
        sway,     // it lies across the driven length before it, and is free
        served    // has the joint's servo on it
    } kind;
    float* force;  // in the last step. A driven one keeps its own
    Drive* drive = nullptr;
};

// A joint's geometry at one moment, in the world's axes.
template <class Point>
struct JointPlace {
    Point arm_a, arm_b;  // from the centres to the anchors
    Point gap;           // from anchor A to anchor B

    template <class Joint, class Frame>
    JointPlace(const Joint& joint, const Frame& a, const Frame& b)
        : arm_a(a.arm_to(joint.anchor_a)),
          arm_b(b.arm_to(joint.anchor_b)),
          gap((b.centre - a.centre) + joint.gap_offset.template as<double>() + (arm_b - arm_a)) {}
};

}  // namespace physplug
