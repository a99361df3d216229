// Vectors and rotations of the plane, over a float or over lanes of them.
#pragma once

namespace physplug::planar {

inline constexpr float two_pi = 6.28318530718f;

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
};

template <class T>
struct Rotation {
    T cos, sin;

    Vector<T> operator()(Vector<T> v) const { return {cos * v.x - sin * v.y, sin * v.x + cos * v.y}; }
    Vector<T> undo(Vector<T> v) const { return {cos * v.x + sin * v.y, cos * v.y - sin * v.x}; }
    Rotation undo(Rotation q) const { return {cos * q.cos + sin * q.sin, cos * q.sin - sin * q.cos}; }
};

// The whole turns nearest to an angle, in radians. Adding 1.5 * 2^23 rounds a float to an integer.
template <class T>
T whole_turns(T angle) {
    return (angle * (1 / two_pi) + 12582912.0f - 12582912.0f) * two_pi;
}

// For an angle in [-pi, pi]. The C library's sine differs between processors, so this sums the Taylor
// series of the half angle, then doubles it.
template <class T>
Rotation<T> rotation_by(T angle) {
    const T x = angle * 0.5f, y = x * x;
    const T s = x + x * y *
                        (-1 / 6.0f + y * (1 / 120.0f +
                                          y * (-1 / 5040.0f + y * (1 / 362880.0f + y * (-1 / 39916800.0f)))));
    const T c =
        1.0f +
        y * (-0.5f + y * (1 / 24.0f + y * (-1 / 720.0f + y * (1 / 40320.0f + y * (-1 / 3628800.0f +
                                                                                  y * (1 / 479001600.0f))))));
    return {c * c - s * s, 2.0f * s * c};
}

using Vec = Vector<float>;
using Rot = Rotation<float>;

}  // namespace physplug::planar
