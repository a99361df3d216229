// Vectors, rotations and inertias in space, over a number or over lanes of them.
#pragma once

#include "core/angles.h"
#include "core/inlining.h"

namespace physplug::spatial {

template <class T>
struct Vector {
    T x, y, z;

    friend bool operator==(Vector a, Vector b) { return a.x == b.x && a.y == b.y && a.z == b.z; }
    friend Vector operator+(Vector a, Vector b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
    friend Vector operator-(Vector a, Vector b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
    friend Vector operator-(Vector a) { return {-a.x, -a.y, -a.z}; }
    friend Vector operator*(T s, Vector a) { return {s * a.x, s * a.y, s * a.z}; }
    friend void operator+=(Vector& a, Vector b) { a = a + b; }
    friend void operator-=(Vector& a, Vector b) { a = a - b; }
    friend T dot(Vector a, Vector b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
    friend Vector cross(Vector a, Vector b) {
        return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
    }
    template <class Other>
    Vector<Other> as() const {
        return {Other(x), Other(y), Other(z)};
    }
};

template <class T>
struct Quaternion {
    Vector<T> v;
    T w;

    friend PHYSPLUG_INLINE Quaternion operator*(Quaternion a, Quaternion b) {
        return {a.w * b.v + b.w * a.v + cross(a.v, b.v), a.w * b.w - dot(a.v, b.v)};
    }
    PHYSPLUG_INLINE Vector<T> operator()(Vector<T> p) const {
        const Vector<T> t = cross(v + v, p);
        return p + (w * t + cross(v, t));
    }
    Quaternion inverse() const { return {-v, w}; }
    PHYSPLUG_INLINE Vector<T> undo(Vector<T> p) const { return inverse()(p); }
    PHYSPLUG_INLINE Quaternion undo(Quaternion q) const { return inverse() * q; }
    Quaternion scaled(T s) const { return {s * v, s * w}; }
    T norm() const { return dot(v, v) + w * w; }
    template <class Other>
    Quaternion<Other> as() const {
        return {v.template as<Other>(), Other(w)};
    }
};

// A rotation as the three axes that it leads to, for turning many vectors.
template <class T>
struct Axes {
    Vector<T> x, y, z;

    Axes() = default;
    Axes(Vector<T> first, Vector<T> second, Vector<T> third) : x(first), y(second), z(third) {}
    PHYSPLUG_INLINE Axes(Quaternion<T> q) {
        const Vector<T> d = q.v + q.v, w = q.w * d;
        const T xx = q.v.x * d.x, yy = q.v.y * d.y, zz = q.v.z * d.z;
        const T xy = q.v.x * d.y, xz = q.v.x * d.z, yz = q.v.y * d.z;
        x = {1.0f - (yy + zz), xy + w.z, xz - w.y};
        y = {xy - w.z, 1.0f - (xx + zz), yz + w.x};
        z = {xz + w.y, yz - w.x, 1.0f - (xx + yy)};
    }

    bool operator==(const Axes& other) const { return x == other.x && y == other.y && z == other.z; }
    PHYSPLUG_INLINE Vector<T> operator()(Vector<T> p) const { return p.x * x + p.y * y + p.z * z; }
    Axes operator()(const Axes& a) const { return {(*this)(a.x), (*this)(a.y), (*this)(a.z)}; }
    PHYSPLUG_INLINE Vector<T> undo(Vector<T> p) const { return {dot(x, p), dot(y, p), dot(z, p)}; }
    Axes undo(const Axes& a) const { return {undo(a.x), undo(a.y), undo(a.z)}; }
};

template <class T>
struct Symmetric {
    Vector<T> diagonal;
    Vector<T> off;  // yz, zx and xy

    // The matrix that scales by `values` along `axes`.
    static Symmetric along(const Axes<T>& axes, Vector<T> values) {
        const auto outer = [](T s, Vector<T> a) {
            const Vector<T> b = s * a;
            return Symmetric{{b.x * a.x, b.y * a.y, b.z * a.z}, {b.y * a.z, b.z * a.x, b.x * a.y}};
        };
        return outer(values.x, axes.x) + outer(values.y, axes.y) + outer(values.z, axes.z);
    }

    friend Symmetric operator+(const Symmetric& a, const Symmetric& b) {
        return {a.diagonal + b.diagonal, a.off + b.off};
    }
    Vector<T> x() const { return {diagonal.x, off.z, off.y}; }
    Vector<T> y() const { return {off.z, diagonal.y, off.x}; }
    Vector<T> z() const { return {off.y, off.x, diagonal.z}; }
    Vector<T> operator()(Vector<T> p) const { return {dot(x(), p), dot(y(), p), dot(z(), p)}; }
    Symmetric seen_from(const Axes<T>& a) const {
        const Vector<T> p = (*this)(a.x), q = (*this)(a.y), r = (*this)(a.z);
        return {{dot(a.x, p), dot(a.y, q), dot(a.z, r)}, {dot(a.y, r), dot(a.z, p), dot(a.x, q)}};
    }
};

using Vec = Vector<float>;
using Point = Vector<double>;
using Quat = Quaternion<float>;

}  // namespace physplug::spatial
