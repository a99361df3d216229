// Vectors, rotations and boxes. A 2D world uses them too, with z = 0.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numbers>

namespace shim {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double pi = std::numbers::pi;

struct Vec3 {
    double x = 0, y = 0, z = 0;
    bool operator==(const Vec3&) const = default;
};

inline Vec3 operator+(Vec3 a, Vec3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
inline Vec3 operator-(Vec3 a, Vec3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
inline Vec3 operator-(Vec3 a) { return {-a.x, -a.y, -a.z}; }
inline Vec3 operator*(double k, Vec3 a) { return {k * a.x, k * a.y, k * a.z}; }
inline Vec3& operator+=(Vec3& a, Vec3 b) { return a = a + b; }
inline double dot(Vec3 a, Vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
inline Vec3 cross(Vec3 a, Vec3 b) {
    return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
inline double length(Vec3 a) { return std::sqrt(dot(a, a)); }
inline Vec3 absolute(Vec3 a) { return {std::abs(a.x), std::abs(a.y), std::abs(a.z)}; }
inline Vec3 least(Vec3 a, Vec3 b) { return {std::min(a.x, b.x), std::min(a.y, b.y), std::min(a.z, b.z)}; }
inline Vec3 most(Vec3 a, Vec3 b) { return {std::max(a.x, b.x), std::max(a.y, b.y), std::max(a.z, b.z)}; }

inline Vec3 direction(Vec3 a, Vec3 otherwise = {0, 1, 0}) {
    double size = length(a);
    return size > 1e-12 && size < infinity ? (1 / size) * a : otherwise;
}

// A unit vector at right angles to the unit vector n, and in the plane z = 0 if n is.
inline Vec3 across(Vec3 n) {
    return direction(std::abs(n.z) < 0.7 ? Vec3{n.y, -n.x, 0} : Vec3{n.z, 0, -n.x});
}

inline double wrapped(double angle) { return std::remainder(angle, 2 * pi); }

struct Quaternion {
    Vec3 v;
    double w = 1;
};

inline Quaternion operator*(Quaternion a, Quaternion b) {
    return {a.w * b.v + b.w * a.v + cross(a.v, b.v), a.w * b.w - dot(a.v, b.v)};
}
inline Vec3 operator*(Quaternion q, Vec3 a) {
    Vec3 t = 2 * cross(q.v, a);
    return a + q.w * t + cross(q.v, t);
}
inline Quaternion inverse(Quaternion q) { return {-q.v, q.w}; }

// The rotation about `turn` by its length.
inline Quaternion rotation_by(Vec3 turn) {
    double angle = length(turn);
    if (angle == 0) return {};
    return {(std::sin(angle / 2) / angle) * turn, std::cos(angle / 2)};
}

// The part of q that is about a unit axis, in [-pi, pi].
inline double twist(Quaternion q, Vec3 axis) { return wrapped(2 * std::atan2(dot(q.v, axis), q.w)); }

struct Pose {
    Vec3 position;
    Quaternion rotation;
};

inline Vec3 operator*(const Pose& pose, Vec3 a) { return pose.position + pose.rotation * a; }
inline Pose operator*(const Pose& a, const Pose& b) { return {a * b.position, a.rotation * b.rotation}; }

using Matrix = std::array<Vec3, 3>;

inline Vec3 operator*(const Matrix& m, Vec3 a) { return {dot(m[0], a), dot(m[1], a), dot(m[2], a)}; }

// Of a symmetric matrix.
inline Matrix inverse(const Matrix& m) {
    double k = 1 / dot(m[0], cross(m[1], m[2]));
    return {k * cross(m[1], m[2]), k * cross(m[2], m[0]), k * cross(m[0], m[1])};
}

struct Box {
    Vec3 lower, upper;

    Vec3 middle() const { return 0.5 * (lower + upper); }
    Box grown(double by) const { return {lower - Vec3{by, by, by}, upper + Vec3{by, by, by}}; }
    Box swept(Vec3 move) const { return {least(lower, lower + move), most(upper, upper + move)}; }
    Box with(Vec3 point) const { return {least(lower, point), most(upper, point)}; }
    bool holds(const Box& b) const { return least(lower, b.lower) == lower && most(upper, b.upper) == upper; }
    bool meets(const Box& b) const {
        return lower.x <= b.upper.x && b.lower.x <= upper.x && lower.y <= b.upper.y && b.lower.y <= upper.y &&
               lower.z <= b.upper.z && b.lower.z <= upper.z;
    }
    bool meets_segment(Vec3 start, Vec3 end) const {
        Vec3 half = 0.5 * (upper - lower), way = absolute(end - start);
        Vec3 off = absolute(cross(end - start, middle() - start));
        return meets({least(start, end), most(start, end)}) && off.x <= half.y * way.z + half.z * way.y &&
               off.y <= half.z * way.x + half.x * way.z && off.z <= half.x * way.y + half.y * way.x;
    }
    Box placed(const Pose& pose) const {
        Vec3 half = 0.5 * (upper - lower), center = pose * middle();
        Vec3 reach = absolute(pose.rotation * Vec3{half.x, 0, 0}) +
                     absolute(pose.rotation * Vec3{0, half.y, 0}) +
                     absolute(pose.rotation * Vec3{0, 0, half.z});
        return {center - reach, center + reach};
    }
};

}  // namespace shim
