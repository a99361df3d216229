// Placement, and the small geometry of points and segments.
#pragma once

#include <cmath>

#include "broad_phase/bounds.h"
#include "spatial/algebra.h"

namespace physplug::spatial {

using Box = Bounds<3>;

inline float length(Vec v) { return std::sqrt(dot(v, v)); }
inline Box::Point coordinates(Vec v) { return {v.x, v.y, v.z}; }
inline Box box_around(Vec middle, Vec half) {
    return {coordinates(middle - half), coordinates(middle + half)};
}
inline Vec magnitudes(Vec v) { return {std::abs(v.x), std::abs(v.y), std::abs(v.z)}; }

// Zero, if `v` is too short to have a direction.
PHYSPLUG_INLINE Vec unit(Vec v) {
    const float square = dot(v, v);
    return square > 1e-35f ? (1 / std::sqrt(square)) * v : Vec{};
}

// Some unit vector at right angles to a unit vector.
inline Vec across(Vec n) { return unit(std::abs(n.z) < 0.7f ? Vec{n.y, -n.x, 0} : Vec{n.z, 0, -n.x}); }

struct Pose {
    Vec origin{};
    Axes<float> rotation{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};

    bool operator==(const Pose&) const = default;
    PHYSPLUG_INLINE Vec operator()(Vec v) const { return origin + rotation(v); }
    Pose operator()(const Pose& p) const { return {(*this)(p.origin), rotation(p.rotation)}; }
    PHYSPLUG_INLINE Vec undo(Vec v) const { return rotation.undo(v - origin); }
    Pose undo(const Pose& p) const { return {undo(p.origin), rotation.undo(p.rotation)}; }

    Box operator()(const Box& box) const {
        const Vec low{box.low[0], box.low[1], box.low[2]}, high{box.high[0], box.high[1], box.high[2]};
        const Axes<float> spread{magnitudes(rotation.x), magnitudes(rotation.y), magnitudes(rotation.z)};
        return box_around((*this)(0.5f * (low + high)), spread(0.5f * (high - low)));
    }
};

struct Segment {
    Vec start, delta;

    Vec at(float t) const { return start + t * delta; }
    Vec end() const { return start + delta; }
    float fraction_nearest(Vec point) const {
        const float square = dot(delta, delta);
        return square > 0 ? std::clamp(dot(point - start, delta) / square, 0.0f, 1.0f) : 0;
    }
    PHYSPLUG_INLINE Vec nearest(Vec point) const { return at(fraction_nearest(point)); }
};

struct PointPair {
    Vec on_a, on_b;
};

inline PointPair nearest_points(const Segment& a, const Segment& b) {
    const Vec normal = cross(a.delta, b.delta);
    const float square = dot(normal, normal);
    const float t = square > 0 ? dot(cross(b.start - a.start, b.delta), normal) / square : 0;
    const Vec on_b = b.nearest(a.at(std::clamp(t, 0.0f, 1.0f)));
    return {a.nearest(on_b), on_b};
}

}  // namespace physplug::spatial
