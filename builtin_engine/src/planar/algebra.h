// Vectors and rotations of the plane, over a float or over lanes of them.
#pragma once

#include "core/angles.h"

namespace physplug::planar {

template <class T>
struct Vector {
    T x, y;

    friend bool operator==(Vector a, Vector b) { return a.x == b.x && a.y == b.y; }
    friend Vector operator+(Vector a, Vector b) { return {a.x + b.x, a.y + b.y}; }
    friend Vector operator-(Vector a, Vector b) { return {a.x - b.x, a.y - b.y}; }
    friend Vector operator-(Vector a) { return {-a.x, -a.y}; }
    friend Vector operator*(T s, Vector a) { return {s * a.x, s * a.y}; }
    friend void operator+=(Vector& a, Vector b) { a = a + b; }
    friend void operator-=(Vector& a, Vector b) { a = a - b; }
    friend T dot(Vector a, Vector b) { return a.x * b.x + a.y * b.y; }
    friend T cross(Vector a, Vector b) { return a.x * b.y - a.y * b.x; }
    friend Vector left_of(Vector a) { return {-a.y, a.x}; }
    friend Vector right_of(Vector a) { return {a.y, -a.x}; }
    friend Vector cross(T spin, Vector arm) { return spin * left_of(arm); }
    template <class Other>
    Vector<Other> as() const {
        return {Other(x), Other(y)};
    }
};

template <class T>
struct Rotation {
    T cos, sin;

    Vector<T> operator()(Vector<T> v) const { return {cos * v.x - sin * v.y, sin * v.x + cos * v.y}; }
    Vector<T> undo(Vector<T> v) const { return {cos * v.x + sin * v.y, cos * v.y - sin * v.x}; }
    Rotation undo(Rotation q) const { return {cos * q.cos + sin * q.sin, cos * q.sin - sin * q.cos}; }
};

// For an angle in [-pi, pi].
template <class T>
Rotation<T> rotation_by(T angle) {
    const auto [c, s] = half_angle(angle);
    return {c * c - s * s, 2.0f * s * c};
}

using Vec = Vector<float>;
using Point = Vector<double>;
using Rot = Rotation<float>;

}  // namespace physplug::planar
