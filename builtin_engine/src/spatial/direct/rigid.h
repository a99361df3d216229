// Bodies and contacts in space, as the direct solver sees them. Spins and torques are in a body's principal
// axes, where its inertia is diagonal.
#pragma once

#include "direct/block_matrix.h"
#include "direct/coordinate.h"
#include "spatial/world.h"

namespace physplug::spatial {

using Turning = Quaternion<double>;

inline double length(Point v) { return std::sqrt(dot(v, v)); }

inline Point across(Point n) {
    const Point v = std::abs(n.z) < 0.7 ? Point{n.y, -n.x, 0} : Point{n.z, 0, -n.x};
    return length(v) > 0 ? (1 / length(v)) * v : v;
}

inline Turning normalised(Turning q) { return q.scaled(1 / std::sqrt(q.norm())); }

inline Turning turning_by(Point turn) {
    const double angle = length(turn);
    const auto [cos, sin] = half_angle(unwrapped(angle, 0));
    return {(angle > 0 ? sin / angle : 0) * turn, cos};
}

// The axis times the angle, the short way round.
inline Point rotation_vector(Turning q) {
    const double size = length(q.v);
    return (size > 0 ? std::copysign(2.0, q.w) * angle_of(std::abs(q.w), size) / size : 0) * q.v;
}

struct Rigid {
    static constexpr int freedoms = 6, max_points = spatial::max_points, friction_rows = 3;
    using Turn = Point;
    using Twist = Column<freedoms>;
    using Coordinate = BasicCoordinate<Point, Turn>;

    static Point first_half(const Twist& t) { return {t[0], t[1], t[2]}; }
    static Point second_half(const Twist& t) { return {t[3], t[4], t[5]}; }
    static Twist joined(Point p, Point q) { return {p.x, p.y, p.z, q.x, q.y, q.z}; }

    struct Frame {
        Point centre, local_centre;
        Turning rotation, principal_axes;
        Axes<double> axes;  // the principal ones, in the world

        explicit Frame(const Body& body)
            : centre(centre_of(body)),
              local_centre(body.local_centre.as<double>()),
              rotation(normalised(body.rotation.as<double>())),
              principal_axes(normalised(body.principal_axes.as<double>())),
              axes(rotation * principal_axes) {}
        // Where the soft solver has taken it.
        Frame(const Body& body, const Step& step) : Frame(body) {
            centre += step.shifts[body.slot].moved.as<double>();
            turn(step.shifts[body.slot].turn.as<double>());
        }

        Point arm_to(Vec anchor) const { return rotation(anchor.as<double>() - local_centre); }
        Twist twist(Point linear, Turn angular) const { return joined(linear, axes.undo(angular)); }
        Point linear(const Twist& t) const { return first_half(t); }
        Turn angular(const Twist& t) const { return axes(second_half(t)); }
        // How far an anchor is from each axis of turning.
        Twist levers(Vec anchor) const {
            const Point r = axes.undo(arm_to(anchor));
            return joined(
                {}, {length(Point{0, r.y, r.z}), length(Point{r.x, 0, r.z}), length(Point{r.x, r.y, 0})});
        }

        void advance(const Twist& move) {
            centre += linear(move);
            if (second_half(move) != Point{}) turn(turning_by(angular(move)));
        }
        void turn(Turning by) {
            rotation = normalised(by * rotation);
            axes = rotation * principal_axes;
        }

        void place(Body& body) const {
            split(centre, body.centre, body.centre_low);
            body.rotation = rotation.as<float>();
        }
        Vec turn_since(const Body& start) const {
            return rotation_vector(rotation * start.rotation.as<double>().inverse()).as<float>();
        }
    };

    static Twist inverse_masses(const Body& body) {
        const double linear = body.inverse_mass;
        return joined({linear, linear, linear}, body.inverse_moments.as<double>());
    }
    static Turn widened(Vec spin) { return spin.as<double>(); }
    static Vec narrowed(Turn spin) { return spin.as<float>(); }
    static double spin_size(const Twist& t) { return length(second_half(t)); }

    // A body that turns by h w has the angular momentum  I w + tan(h |w| / 2) / |w| * w x I w.  By this
    // midpoint rule (Simo and Wong, 1991), a free one keeps both that and its energy. Returns the second
    // term.
    static Twist gyroscopic(const Twist& masses, const Twist& velocity, double h) {
        const Point w = second_half(velocity), momentum{masses[3] * w.x, masses[4] * w.y, masses[5] * w.z};
        const double square = h * h * dot(w, w);
        return joined({}, 0.5 * h * (1 + square * (1 / 12.0 + square * (1 / 120.0))) * cross(w, momentum));
    }
    // The same momentum, as the body sees it after a move.
    static Twist carried_over(const Twist& momentum, const Twist& move) {
        return joined(first_half(momentum),
                      normalised(turning_by(second_half(move))).undo(second_half(momentum)));
    }

    struct Patch {
        int count;
        Point normal, arm_a[max_points], arm_b[max_points];  // to the middle between the surfaces
        double gap[max_points];
    };

    static Patch patch_of(const Contact& contact, const Body& a, const Body& b) {
        const Axes<double> turn_a = a.rotation.as<double>(), turn_b = b.rotation.as<double>();
        Patch patch{contact.count, turn_a(contact.normal.as<double>())};
        for (int i = 0; i < contact.count; ++i) {
            const Point on_a = turn_a(contact.points[i].on_a.as<double>()),
                        on_b = turn_b(contact.points[i].on_b.as<double>());
            const Point between = centre_of(b) - centre_of(a) + (on_b - on_a);
            patch.gap[i] = dot(between, patch.normal);
            patch.arm_b[i] = on_b - 0.5 * patch.gap[i] * patch.normal;
            patch.arm_a[i] = patch.arm_b[i] + (centre_of(b) - centre_of(a));
        }
        return patch;
    }

    // The ways in which a patch can slip. The first is that of a surface's speed, and the last is the twist,
    // at `radius` from the middle.
    static std::array<Coordinate, friction_rows> slips(Point normal, Point arm_a, Point arm_b,
                                                       double radius) {
        const Point x = across(normal);
        return {Coordinate::along(x, arm_a, arm_b, 0), Coordinate::along(cross(normal, x), arm_a, arm_b, 0),
                Coordinate::about(radius * normal, 0)};
    }
    static double friction_force(const Contact& contact, const Coordinate& slip) {
        return slip.is_angle ? contact.twist_force : dot(contact.friction_force.as<double>(), slip.n);
    }
    static void add_friction_force(Contact& contact, const Coordinate& slip, double force) {
        if (slip.is_angle) contact.twist_force += float(force);
        contact.friction_force += (force * slip.n).as<float>();
    }

    // Whether its points were found where the pieces are going to be.
    static bool is_ahead(const Contact& contact) {
        return contact.count > 0 && std::ranges::any_of(contact.points, [](const Contact::Point& p) {
                   return p.speculative_offset != 0;
               });
    }
};

}  // namespace physplug::spatial
