// The coordinates of joints in the plane. With d the gap between the anchors, u an axis of A, and t the
// angle:
//     pin       d = 0                        t is driven
//     slider    u x d = 0,  t = 0            u . d is driven
//     wheel     u x d = 0                    u . d and t are driven
//     distance                               |d| is driven
//     tether    d is pulled towards 0, and t is steered
// Each Jacobian is its coordinate's gradient (Catto, "Modeling and solving constraints", 2009).
#pragma once

#include "planar/direct/rigid.h"

namespace physplug::planar {

struct JointCoordinates {
    using Frame = Rigid::Frame;
    using Coordinate = Rigid::Coordinate;
    using Place = JointPlace<Point>;

    // With its whole turns, which the frames have counted since the start of the step.
    static double angle(const Joint& joint, const Frame& a, const Frame& b, double) {
        return unwrapped(b.start_angle - a.start_angle - joint.reference_angle, joint.angle) +
               (b.turned - a.turned);
    }

    // The coordinate that a gear reads.
    static Coordinate geared(const Joint& joint, const Frame& a, const Frame& b, double angle) {
        return joint.kind == slider ? sliding({joint, a, b}, a.rotation(joint.axis.as<double>()))
                                    : Coordinate::about(1, angle);
    }

    // Calls `visit(coordinate, role)` for each, in a fixed order.
    template <class Visit>
    static PHYSPLUG_INLINE void for_each(Joint& joint, const Frame& a, const Frame& b, double angle,
                                         Visit visit) {
        const Place place(joint, a, b);
        const Coordinate turning = Coordinate::about(1, angle);
        const auto parting = [&](Point n) {
            return Coordinate::along(n, place.arm_a, place.arm_b, dot(n, place.gap));
        };
        float* forces = joint.lock_force;
        if (joint.kind == pin) {
            visit(parting({1, 0}), Role{Role::lock, forces});
            visit(parting({0, 1}), Role{Role::lock, forces + 1});
            visit(turning, Role{Role::driven, nullptr, &joint.angular});
            if (joint.has_servo) visit(turning, Role{Role::served});
        } else if (joint.kind == slider || joint.kind == wheel) {
            const Point axis = a.rotation(joint.axis.as<double>());
            visit(sliding(place, left_of(axis)), Role{Role::lock, forces + (joint.kind == slider)});
            visit(sliding(place, axis), Role{Role::driven, nullptr, &joint.linear});
            if (joint.has_servo) visit(sliding(place, axis), Role{Role::served});
            visit(turning, Role{joint.kind == slider ? Role::lock : Role::driven, forces, &joint.angular});
        } else if (joint.kind == distance) {
            const double span = length(place.gap);
            const Point n = (span > 0 ? 1 / span : 0) * place.gap;
            visit(parting(n), Role{Role::driven, nullptr, &joint.linear});
            visit(parting(left_of(n)), Role{Role::sway});
        } else {
            visit(parting({1, 0}), Role{Role::pulled, forces, &joint.linear});
            visit(parting({0, 1}), Role{Role::pulled, forces + 1, &joint.linear});
            visit(turning, Role{Role::steered, &joint.angular.motor_force, &joint.angular});
        }
    }

    // The two solvers split a joint's load among its locks in the same way here.
    static void forget_unlike_forces(Joint&) {}

private:
    static Coordinate sliding(const Place& place, Point direction) {
        return Coordinate::along(direction, place.arm_a + place.gap, place.arm_b, dot(direction, place.gap));
    }
};

}  // namespace physplug::planar
