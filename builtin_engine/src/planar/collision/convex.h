// The one kind of geometry: the points within a radius of a point, a segment or a convex polygon.
#pragma once

#include <cmath>
#include <optional>
#include <span>

#include "broad_phase/bounds.h"
#include "planar/algebra.h"
#include "world/specs.h"

namespace physplug::planar {

using Box = Bounds<2>;

inline float length(Vec v) { return std::sqrt(dot(v, v)); }

inline Box::Point coordinates(Vec v) { return {v.x, v.y}; }

using RayHit = BasicRayHit<Vec>;

struct Pose {
    Vec origin;
    Rot rotation;

    Vec operator()(Vec v) const { return origin + rotation(v); }
    Vec undo(Vec v) const { return rotation.undo(v - origin); }
};

struct Convex {
    static constexpr int max_vertices = 8;

    int count = 0;
    float radius = 0;
    float skin = 0;          // adds to the radius, for contacts only
    float inner_radius = 0;  // of a circle that fits inside
    // Spare entries repeat the last, so that loops can run over four or eight, in vector registers.
    float x[max_vertices]{}, y[max_vertices]{};
    float normal_x[max_vertices]{}, normal_y[max_vertices]{};  // of the edge that starts at each vertex

    Convex() = default;
    // The vertices run anticlockwise. Those that a float cannot tell apart are merged.
    Convex(std::span<const Vec> vertices, float radius, float skin);

    bool operator==(const Convex&) const = default;
    Vec vertex(int i) const { return {x[i], y[i]}; }
    Vec normal(int i) const { return {normal_x[i], normal_y[i]}; }
    int after(int i) const { return i + 1 < count ? i + 1 : 0; }
    float rounding() const { return radius + skin; }
    Vec middle() const;
    float farthest_from(Vec point) const;
    Box bounds(const Pose& pose) const;
    bool contains(Vec point, float allowance) const;
    // A ray that starts inside misses.
    std::optional<RayHit> cast(Vec start, Vec delta) const;
};

}  // namespace physplug::planar
