// Spatial vectors (Featherstone, "Rigid body dynamics algorithms", 2008). All are in the world's axes and
// about one point, so none needs transforming from link to link.
#pragma once

#include "spatial/direct/rigid.h"

namespace physplug::spatial {

// A spin and the velocity at the origin, or a moment about the origin and a force.
struct Screw {
    Point angular, linear;

    friend Screw operator+(const Screw& a, const Screw& b) {
        return {a.angular + b.angular, a.linear + b.linear};
    }
    friend Screw operator-(const Screw& a, const Screw& b) {
        return {a.angular - b.angular, a.linear - b.linear};
    }
    friend Screw operator*(double s, const Screw& a) { return {s * a.angular, s * a.linear}; }
    friend void operator+=(Screw& a, const Screw& b) { a = a + b; }
    // Of a twist and a wrench: the power.
    friend double dot(const Screw& a, const Screw& b) {
        return dot(a.angular, b.angular) + dot(a.linear, b.linear);
    }

    static Screw twist(Point spin, Point velocity, Point at) { return {spin, velocity + cross(at, spin)}; }
    static Screw wrench(Point torque, Point force, Point at) { return {torque + cross(at, force), force}; }
    Point velocity_at(Point place) const { return linear + cross(angular, place); }
    Point torque_about(Point place) const { return angular - cross(place, linear); }
    // How fast a twist changes that is carried along by this one.
    Screw carrying(const Screw& twist) const {
        return {cross(angular, twist.angular), cross(angular, twist.linear) + cross(linear, twist.angular)};
    }
};

struct SpatialInertia {
    Symmetric<double> rotational;
    Point moment;  // the mass times its centre
    double mass;

    static SpatialInertia of(double mass, Point c, const Symmetric<double>& about_centre) {
        const Point m = mass * c;
        return {about_centre +
                    Symmetric<double>{{m.y * c.y + m.z * c.z, m.z * c.z + m.x * c.x, m.x * c.x + m.y * c.y},
                                      {-m.y * c.z, -m.z * c.x, -m.x * c.y}},
                m, mass};
    }
    friend void operator+=(SpatialInertia& a, const SpatialInertia& b) {
        a = {a.rotational + b.rotational, a.moment + b.moment, a.mass + b.mass};
    }
    // The momentum.
    Screw operator()(const Screw& twist) const {
        return {rotational(twist.angular) + cross(moment, twist.linear),
                mass * twist.linear + cross(twist.angular, moment)};
    }
};

}  // namespace physplug::spatial
