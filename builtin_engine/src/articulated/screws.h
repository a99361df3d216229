// Spatial vectors (Featherstone, "Rigid body dynamics algorithms", 2008). All are in the world's axes and
// about one point, so none needs transforming from link to link.
#pragma once

#include "articulated/pair.h"
#include "spatial/direct/rigid.h"

namespace physplug::spatial {

inline constexpr Point basis[] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};

// One step of Newton's method is exact for what was a unit in floats.
inline Turning widened(Quat q) {
    const Turning wide = q.as<double>();
    return wide.scaled(1.5 - 0.5 * wide.norm());
}

// A spin and the velocity at the origin, or a moment about the origin and a force.
struct Screw {
    Point angular, linear;

    Pair pair(int i) const {
        Pair part;
        std::memcpy(&part, reinterpret_cast<const char*>(this) + i * sizeof part, sizeof part);
        return part;
    }
    static Screw of(Pair p, Pair q, Pair r) {
        const Pair parts[] = {p, q, r};
        return std::bit_cast<Screw>(parts);
    }
    friend Screw operator+(const Screw& a, const Screw& b) {
        return of(a.pair(0) + b.pair(0), a.pair(1) + b.pair(1), a.pair(2) + b.pair(2));
    }
    friend Screw operator-(const Screw& a, const Screw& b) {
        return of(a.pair(0) - b.pair(0), a.pair(1) - b.pair(1), a.pair(2) - b.pair(2));
    }
    friend Screw operator*(double s, const Screw& a) {
        return of(s * a.pair(0), s * a.pair(1), s * a.pair(2));
    }
    friend void operator+=(Screw& a, const Screw& b) { a = a + b; }
    // Of a twist and a wrench: the power.
    friend double dot(const Screw& a, const Screw& b) {
        return sum_of(a.pair(0) * b.pair(0) + a.pair(1) * b.pair(1) + a.pair(2) * b.pair(2));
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
