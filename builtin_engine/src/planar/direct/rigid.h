// Bodies and contacts in the plane, as the direct solver sees them.
#pragma once

#include "direct/block_matrix.h"
#include "direct/coordinate.h"
#include "planar/world.h"

namespace physplug::planar {

inline double length(Point v) { return std::sqrt(dot(v, v)); }

struct Rigid {
    static constexpr int freedoms = 3, max_points = 2, friction_rows = 1;
    using Turn = double;
    using Twist = Column<freedoms>;
    using Coordinate = BasicCoordinate<Point, Turn>;

    struct Frame {
        Point centre, local_centre;
        Rotation<double> rotation;
        double start_angle, turned;

        explicit Frame(const Body& body)
            : centre(centre_of(body)),
              local_centre(body.local_centre.as<double>()),
              rotation{body.rotation.cos, body.rotation.sin},
              start_angle(body.angle),
              turned(0) {}
        // Where the soft solver has taken it.
        Frame(const Body& body, const Step& step) : Frame(body) {
            const Vec moved = step.shifts[body.slot].moved;
            advance({moved.x, moved.y, step.velocities[body.slot].turned});
        }

        Point arm_to(Vec anchor) const { return rotation(anchor.as<double>() - local_centre); }
        Twist twist(Point linear, Turn angular) const { return {linear.x, linear.y, angular}; }
        Point linear(const Twist& t) const { return {t[0], t[1]}; }
        Turn angular(const Twist& t) const { return t[2]; }
        // How far an anchor is from each axis of turning.
        Twist levers(Vec anchor) const { return {0, 0, length(arm_to(anchor))}; }

        void advance(const Twist& move) {
            centre += linear(move);
            if (move[2] == 0) return;
            turned += move[2];
            const Rotation<double> turn = rotation_by(unwrapped(move[2], 0));
            const Point x = turn({rotation.cos, rotation.sin});
            const double norm = 1.5 - 0.5 * dot(x, x);
            rotation = {norm * x.x, norm * x.y};
        }

        void place(Body& body) const {
            split(centre, body.centre, body.centre_low);
            body.angle = float(unwrapped(start_angle + turned, 0));
            body.rotation = rotation_by(body.angle);
        }
        float turn_since(const Body&) const { return float(turned); }
    };

    static Twist inverse_masses(const Body& body) {
        return {body.inverse_mass, body.inverse_mass, body.inverse_inertia};
    }
    static Turn widened(float spin) { return spin; }
    static float narrowed(Turn spin) { return float(spin); }
    static double spin_size(const Twist& t) { return std::abs(t[2]); }
    // Nothing tumbles in the plane.
    static Twist gyroscopic(const Twist&, const Twist&, double) { return {}; }
    static Twist carried_over(const Twist& momentum, const Twist&) { return momentum; }

    struct Patch {
        int count;
        Point normal, arm_a[max_points], arm_b[max_points];  // to the middle between the surfaces
        double gap[max_points];
    };

    static Patch patch_of(const Contact& contact, const Body& a, const Body& b) {
        Patch patch{contact.count, (contact.normal_on_b > 0 ? b : a).rotation(contact.normal).as<double>()};
        for (int i = 0; i < contact.count; ++i) {
            const Point on_a = a.rotation(contact.points[i].on_a).as<double>(),
                        on_b = b.rotation(contact.points[i].on_b).as<double>();
            const Point between = centre_of(b) - centre_of(a) + (on_b - on_a);
            patch.arm_a[i] = on_a + 0.5 * between;
            patch.arm_b[i] = on_b - 0.5 * between;
            patch.gap[i] = dot(between, patch.normal);
        }
        return patch;
    }

    // The ways in which a patch can slip. The first is that of a surface's speed.
    static std::array<Coordinate, friction_rows> slips(Point normal, Point arm_a, Point arm_b, double) {
        return {Coordinate::along(right_of(normal), arm_a, arm_b, 0)};
    }
    static double friction_force(const Contact& contact, const Coordinate&) { return contact.friction_force; }
    static void add_friction_force(Contact& contact, const Coordinate&, double force) {
        contact.friction_force += float(force);
    }

    static bool is_ahead(const Contact&) { return false; }
};

}  // namespace physplug::planar
