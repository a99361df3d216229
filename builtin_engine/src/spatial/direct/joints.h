// The coordinates of joints in space. With d the gap between the anchors, and x, y, z the axes of the joint's
// frame on A and X, Y, Z those on B:
//     ball       d = 0
//     socket     d = 0                                 the twist and the swing are driven
//     hinge      d = 0,  X = x                         the twist is driven
//     universal  d = 0,  x . Y = 0                     the angles about x and Y are driven
//     slider     y . d = z . d = 0,  no turn           x . d is driven
//     wheel      y . d = z . d = 0,  x . Y = 0,        x . d and the angle about Y are driven
//                the angle about x is the steering
//     distance                                         |d| is driven
//     tether     d is pulled towards 0, and turning is braked
// Each Jacobian is its coordinate's gradient where the joint holds.
#pragma once

#include "spatial/direct/rigid.h"

namespace physplug::spatial {

struct JointCoordinates {
    using Frame = Rigid::Frame;
    using Coordinate = Rigid::Coordinate;
    using Place = JointPlace<Point>;

    // With the whole turns that bring it nearest to `last`.
    static double angle(const Joint& joint, const Frame& a, const Frame& b, double last) {
        if (joint.kind == slider || joint.kind >= distance) return last;
        const Turning q =
            (a.rotation * joint.frame_a.as<double>()).undo(b.rotation * joint.frame_b.as<double>());
        if (joint.kind <= hinge) return unwrapped(2 * angle_of(q.w, q.v.x), last);
        const Axes<double> seen = q;
        return unwrapped(joint.kind == wheel ? angle_of(seen.x.x, seen.z.x) : angle_of(seen.y.y, seen.y.z),
                         last);
    }

    // The coordinate that a gear reads.
    static Coordinate geared(const Joint& joint, const Frame& a, const Frame& b, double angle) {
        const Point axis = a.rotation(joint.axis.as<double>());
        return joint.kind == slider ? sliding({joint, a, b}, axis) : Coordinate::about(axis, angle);
    }

    // Calls `visit(coordinate, role)` for each, in a fixed order.
    template <class Visit>
    static PHYSPLUG_INLINE void for_each(Joint& joint, const Frame& a, const Frame& b, double angle,
                                         Visit visit) {
        const Place place(joint, a, b);
        const auto parting = [&](Point n) {
            return Coordinate::along(n, place.arm_a, place.arm_b, dot(n, place.gap));
        };
        const auto driven = [](Drive& drive) { return Role{Role::driven, nullptr, &drive}; };
        float *linear = joint.lock_force, *angular = joint.lock_force + 4;
        constexpr Point basis[] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
        if (joint.kind == distance) {
            const double span = length(place.gap);
            const Point n = (span > 0 ? 1 / span : 0) * place.gap;
            visit(parting(n), driven(joint.linear));
            for (Point side : {across(n), cross(n, across(n))}) visit(parting(side), Role{Role::sway});
            return;
        }
        if (joint.kind != slider && joint.kind != wheel) {
            for (int i = 0; i < 3; ++i)
                visit(parting(basis[i]),
                      Role{joint.kind == tether ? Role::pulled : Role::lock, linear + i, &joint.linear});
        }
        if (joint.kind == tether) {
            for (int i = 0; i < 3; ++i)
                visit(Coordinate::about(basis[i], 0), Role{Role::pulled, angular + i, &joint.angular});
        }
        for (int i = 0; i < 3 && joint.has_servo && joint.kind <= socket; ++i)
            visit(Coordinate::about(b.rotation(basis[i]), 0), Role{Role::served});
        if (joint.kind == ball || joint.kind == tether) return;

        const Turning frame_a = a.rotation * joint.frame_a.as<double>();
        Turning q = frame_a.undo(b.rotation * joint.frame_b.as<double>());
        q = q.scaled(q.w < 0 ? -1 : 1);
        const Axes<double> own = frame_a, seen = q;  // B's axes, in A's
        const auto turning = [&](Point axis, double value) { return Coordinate::about(own(axis), value); };
        const auto lock = [&](Point axis, double value, int i) {
            visit(turning(axis, value), Role{Role::lock, angular + i});
        };
        if (joint.kind == slider || joint.kind == wheel) {
            visit(sliding(place, own.y), Role{Role::lock, linear + 1});
            visit(sliding(place, own.z), Role{Role::lock, linear + 2});
            visit(sliding(place, own.x), driven(joint.linear));
            if (joint.has_servo) visit(sliding(place, own.x), Role{Role::served});
        }
        if (joint.kind == hinge) {
            // The swing's error comes from its half angle, whose sine stays large with the hinge inside out.
            const double share = 2 / std::sqrt(std::max(q.w * q.w + q.v.x * q.v.x, 1e-30));
            lock(basis[1], share * (q.w * q.v.y - q.v.x * q.v.z), 1);
            lock(basis[2], share * (q.w * q.v.z + q.v.x * q.v.y), 2);
            visit(turning(basis[0], angle), driven(joint.angular));
            if (joint.has_servo) visit(turning(basis[0], angle), Role{Role::served});
        } else if (joint.kind == socket) {
            const Point bend = cross(basis[0], seen.x);
            const double cos = seen.x.x, sin = length(bend);
            visit(turning((1 / std::max(1 + cos, 0.01)) * (basis[0] + seen.x), angle), driven(joint.angular));
            visit(turning((sin > 1e-9 ? 1 / sin : 0) * bend, angle_of(cos, sin)), driven(joint.second));
            if (!(joint.rest.stiffness + joint.rest.damping > 0)) return;
            const Point turn = rotation_vector(q);
            for (int i = 0; i < 3; ++i)
                visit(turning(basis[i], dot(basis[i], turn)), Role{Role::spring, angular + i, &joint.rest});
        } else if (joint.kind == slider) {
            for (int i = 0; i < 3; ++i) lock(basis[i], 2 * dot(basis[i], q.v), i);
        } else if (joint.kind == universal) {
            lock(cross(seen.y, basis[0]), seen.y.x, 0);
            visit(turning(basis[0], angle), driven(joint.angular));
            visit(turning(seen.y, angle_of(seen.x.x, seen.z.x)), driven(joint.second));
        } else {
            lock(basis[0], unwrapped(angle_of(seen.y.y, seen.y.z) - joint.steering, 0), 0);
            lock(cross(seen.y, basis[0]), seen.y.x, 2);
            visit(turning(seen.y, angle), driven(joint.angular));
        }
    }

    // The soft solver keeps a hinge's torque in the world's axes, and this one in the joint's.
    static void forget_unlike_forces(Joint& joint) {
        if (joint.kind == hinge) std::fill_n(joint.lock_force + 4, 3, 0.0f);
    }

private:
    static Coordinate sliding(const Place& place, Point direction) {
        return Coordinate::along(direction, place.arm_a + place.gap, place.arm_b, dot(direction, place.gap));
    }
};

}  // namespace physplug::spatial
