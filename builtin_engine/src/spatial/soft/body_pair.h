// The two bodies of a constraint, in lanes, and the rows of its Jacobian.
#pragma once

#include <cstddef>

#include "core/lanes.h"
#include "soft/kernel.h"
#include "spatial/records.h"

// The planar kernels use the same names, so these have a namespace of their own.
namespace physplug::PHYSPLUG_ISA::in_space {

using namespace spatial;
using Vec3 = Vector<Real>;
using Rot3 = Quaternion<Real>;
using Axes3 = Axes<Real>;
using Matrix = Symmetric<Real>;

PHYSPLUG_INLINE Vec3 xyz(const Quad& q) { return {q.x, q.y, q.z}; }
PHYSPLUG_INLINE Rot3 xyzw(const Quad& q) { return {xyz(q), q.w}; }
PHYSPLUG_INLINE Quad quad(Vec3 v, Real w = 0.0f) { return {v.x, v.y, v.z, w}; }
PHYSPLUG_INLINE Vec3 zero() { return {0.0f, 0.0f, 0.0f}; }
PHYSPLUG_INLINE Real norm(Vec3 v) { return sqrt(dot(v, v)); }
PHYSPLUG_INLINE Vec3 choose(Mask m, Vec3 yes, Vec3 no) {
    return {select(m, yes.x, no.x), select(m, yes.y, no.y), select(m, yes.z, no.z)};
}
// Shortens a vector that is longer than `most`.
PHYSPLUG_INLINE Vec3 capped(Vec3 v, Real most) {
    const Real size = norm(v);
    return select(size > most, most / size, 1.0f) * v;
}

// A contact's frame. Its x is the way that a surface's speed points, as `across` has it.
PHYSPLUG_INLINE Axes3 frame_around(Vec3 normal) {
    Vec3 x = choose(normal.z * normal.z < 0.49f, {normal.y, -normal.x, 0.0f}, {normal.z, 0.0f, -normal.x});
    x = (1.0f / norm(x)) * x;
    return {x, cross(normal, x), normal};
}

// The angle of (x, y), in [-pi, pi], from the series for one of at most pi / 8.
inline Real angle_of(Real x, Real y) {
    const Real ax = max(x, -x), ay = max(y, -y), low = min(ax, ay), high = max(max(ax, ay), 1e-30f);
    const Mask wide = low > 0.41421356f * high;
    const Real t = select(wide, low - high, low) / select(wide, low + high, high), s = t * t;
    Real angle =
        t + t * s *
                (-1 / 3.0f +
                 s * (1 / 5.0f + s * (-1 / 7.0f + s * (1 / 9.0f + s * (-1 / 11.0f + s * (1 / 13.0f))))));
    angle = select(wide, angle + two_pi / 8, angle);
    angle = select(ay > ax, two_pi / 4 - angle, angle);
    angle = select(x < 0.0f, two_pi / 2 - angle, angle);
    return select(y < 0.0f, -angle, angle);
}

// The axis times the angle.
inline Vec3 rotation_vector(Rot3 q) {
    const Real size = norm(q.v);
    return select(size > 1e-6f, 2.0f * angle_of(q.w, size) / size, 2.0f) * q.v;
}

// A positive semi-definite matrix as L D L^T, for solving with. What it does not span gets no impulse.
struct Factors {
    Real yx, zx, zy;
    Vec3 inverse;  // of D

    Factors() = default;
    // No pivot can truly be less than `floor`, but rounding might make it so.
    Factors(const Matrix& k, Real floor) {
        inverse.x = reciprocal_or_zero(k.diagonal.x);
        yx = k.off.z * inverse.x;
        zx = k.off.y * inverse.x;
        inverse.y = reciprocal_or_zero(max(k.diagonal.y - yx * k.off.z, max(floor, 1e-6f * k.diagonal.y)));
        const Real rest = k.off.x - zx * k.off.z;
        zy = rest * inverse.y;
        inverse.z = reciprocal_or_zero(
            max(k.diagonal.z - zx * k.off.y - zy * rest, max(floor, 1e-6f * k.diagonal.z)));
    }

    Vec3 solve(Vec3 v) const {
        const Real y = v.y - yx * v.x, z = inverse.z * (v.z - zx * v.x - zy * y),
                   middle = inverse.y * y - zy * z;
        return {inverse.x * v.x - yx * middle - zx * z, middle, z};
    }
};

// The velocity at the end of an arm that a unit impulse there gives by turning the body: [r]^T I [r].
PHYSPLUG_INLINE Matrix leverage(const Matrix& inertia, Vec3 r) {
    const Vec3 x = cross(inertia.x(), r), y = cross(inertia.y(), r), z = cross(inertia.z(), r);
    const Vec3 first = cross(Vec3{x.x, y.x, z.x}, r), second = cross(Vec3{x.y, y.y, z.y}, r);
    return {{first.x, second.y, x.z * r.y - y.z * r.x}, {second.z, first.z, first.y}};
}

// One coordinate of a pair. Its speed is  n . (vB - vA) + b . wB - a . wA.
struct Row {
    Vec3 n, a, b;
    Vec3 spin_a, spin_b;  // what a unit impulse turns the bodies by

    Row less(Real share, const Row& r) const {
        return {n - share * r.n, a - share * r.a, b - share * r.b, spin_a - share * r.spin_a,
                spin_b - share * r.spin_b};
    }
};

struct Placement {
    Vec3 centre, centre_low;
    Rot3 rotation;
};

struct BodyPair {
    Indices slot_a, slot_b;
    Real mass_a, mass_b;  // these and the inertias are inverse
    Matrix inertia_a, inertia_b;

    PHYSPLUG_OUTLINE void prepare(const Step& step, const Indices& a, const Indices& b, int count,
                                  Placement& at_a, Placement& at_b) {
        const auto read = [&](const Indices& ids, Indices& slot, Real& mass, Matrix& inertia, Placement& at) {
            const Quad centre = gather(step.bodies, ids, offsetof(Body, centre));
            const Quad diagonal = gather(step.bodies, ids, offsetof(Body, inertia_diagonal));
            at = {xyz(centre), xyz(gather(step.bodies, ids, offsetof(Body, centre_low))),
                  xyzw(gather(step.bodies, ids, offsetof(Body, rotation)))};
            mass = centre.w;
            inertia = {xyz(diagonal), xyz(gather(step.bodies, ids, offsetof(Body, inertia_off)))};
            slot = Indices(diagonal.w);
            slot.keep_first(count);
        };
        read(a, slot_a, mass_a, inertia_a, at_a);
        read(b, slot_b, mass_b, inertia_b, at_b);
    }

    Row row(Vec3 n, Vec3 a, Vec3 b) const { return {n, a, b, inertia_a(a), inertia_b(b)}; }
    Row along(Vec3 n, Vec3 arm_a, Vec3 arm_b) const { return row(n, cross(arm_a, n), cross(arm_b, n)); }
    Row about(Vec3 axis) const { return row(zero(), axis, axis); }

    // The speed that a unit impulse along one row gives the other.
    Real coupling(const Row& r, const Row& s) const {
        return (mass_a + mass_b) * dot(r.n, s.n) + (dot(r.a, s.spin_a) + dot(r.b, s.spin_b));
    }
};

// The velocities of a pair, from construction until `write`.
struct Motion {
    const BodyPair& pair;
    Vec3 linear_a, spin_a, linear_b, spin_b;

    Motion(const BodyPair& bodies, const Velocity* velocities)
        : pair(bodies),
          linear_a(xyz(gather(velocities, pair.slot_a))),
          spin_a(xyz(gather(velocities, pair.slot_a, offsetof(Velocity, spin)))),
          linear_b(xyz(gather(velocities, pair.slot_b))),
          spin_b(xyz(gather(velocities, pair.slot_b, offsetof(Velocity, spin)))) {}
    void write(Velocity* velocities) const {
        scatter(quad(linear_a), quad(spin_a), velocities, pair.slot_a);
        scatter(quad(linear_b), quad(spin_b), velocities, pair.slot_b);
    }

    Real speed(const Row& row) const {
        return dot(row.n, linear_b - linear_a) + (dot(row.b, spin_b) - dot(row.a, spin_a));
    }
    Vec3 velocity_at(Vec3 arm_a, Vec3 arm_b) const {
        return (linear_b - linear_a) + (cross(spin_b, arm_b) - cross(spin_a, arm_a));
    }

    void push(Vec3 linear, Vec3 angular_a, Vec3 angular_b) {
        linear_a -= pair.mass_a * linear;
        spin_a -= pair.inertia_a(angular_a);
        linear_b += pair.mass_b * linear;
        spin_b += pair.inertia_b(angular_b);
    }
    void push(const Row& row, Real impulse) {
        linear_a -= (impulse * pair.mass_a) * row.n;
        spin_a -= impulse * row.spin_a;
        linear_b += (impulse * pair.mass_b) * row.n;
        spin_b += impulse * row.spin_b;
    }
    void push_at(Vec3 arm_a, Vec3 arm_b, Vec3 impulse) {
        push(impulse, cross(arm_a, impulse), cross(arm_b, impulse));
    }
    // Replaces an accumulated impulse, pushing by the difference.
    void revise(const Row& row, Real& accumulated, Real revised) {
        push(row, revised - accumulated);
        accumulated = revised;
    }
};

}  // namespace physplug::PHYSPLUG_ISA::in_space
