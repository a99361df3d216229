// The geometry of a box about its own axes, in lanes.
#pragma once

#include "spatial/narrow_phase/clipping.h"
#include "world/seam.h"

namespace physplug::PHYSPLUG_ISA::in_space {

PHYSPLUG_INLINE Vec3 magnitudes(Vec3 v) { return {magnitude(v.x), magnitude(v.y), magnitude(v.z)}; }
PHYSPLUG_INLINE Real sign_of(Real x) { return select(x < 0.0f, -1.0f, 1.0f); }

struct Boxes {
    Vec3 half;

    Real extent(Vec3 direction) const { return dot(magnitudes(direction), half); }
    // From its nearest point.
    Vec3 way_to(Vec3 p) const {
        return p -
               Vec3{clamp(p.x, -half.x, half.x), clamp(p.y, -half.y, half.y), clamp(p.z, -half.z, half.z)};
    }

    // The point of a segment that is nearest. The slope of the squared distance rises, and is linear between
    // the places at which the segment crosses a face's plane.
    Vec3 nearest_on(Vec3 start, Vec3 delta) const {
        const auto slope = [&](Real t) { return dot(delta, way_to(start + t * delta)); };
        Real low = 0.0f, high = 1.0f, at_low = slope(low), at_high = slope(high);
        for (Real Vec3::* part : {&Vec3::x, &Vec3::y, &Vec3::z}) {
            for (const Real plane : {half.*part, -(half.*part)}) {
                const Real t = clamp((plane - start.*part) / delta.*part, low, high), here = slope(t);
                const Mask falls = here < 0.0f;
                low = select(falls, t, low);
                at_low = select(falls, here, at_low);
                high = select(falls, high, t);
                at_high = select(falls, at_high, here);
            }
        }
        const Real share =
            select(at_low < 0.0f, select(at_high > 0.0f, at_low / (at_low - at_high), 1.0f), 0.0f);
        return start + (low + share * (high - low)) * delta;
    }

    Quadrangle side_towards(Vec3 direction) const {
        const Vec3 size = magnitudes(direction);
        const Mask z = size.z > max(size.x, size.y), y = size.y > size.x;
        const auto pick = [&](Vec3 if_x, Vec3 if_y, Vec3 if_z) {
            return choose(z, if_z, choose(y, if_y, if_x));
        };
        const Real sign = sign_of(select(z, direction.z, select(y, direction.y, direction.x)));
        const Vec3 along_x{half.x, 0.0f, 0.0f}, along_y{0.0f, half.y, 0.0f}, along_z{0.0f, 0.0f, half.z};
        const Vec3 middle = sign * pick(along_x, along_y, along_z), u = pick(along_y, along_z, along_x),
                   v = sign * pick(along_z, along_x, along_y);
        return {{middle + u + v, middle - u + v, middle - u - v, middle + u - v},
                sign * pick({1.0f, 0.0f, 0.0f}, {0.0f, 1.0f, 0.0f}, {0.0f, 0.0f, 1.0f})};
    }

    // Holds wherever Seam::borders might.
    Mask may_have_seam(Vec3 normal, Vec3 rider) const {
        constexpr float level = 0.25f * Seam<Vec>::level * Seam<Vec>::level;
        const Vec3 out = magnitudes(rider) - 0.999f * half,
                   square{normal.x * normal.x, normal.y * normal.y, normal.z * normal.z};
        return ((out.x > 0.0f) & (square.y + square.z > level)) |
               ((out.y > 0.0f) & (square.z + square.x > level)) |
               ((out.z > 0.0f) & (square.x + square.y > level));
    }
};

// The separating axis test, with B's pose in A's frame.
inline void find_axis(const Boxes& a, const Boxes& b, const Pose3& pose, Real preference, Vec3& normal,
                      Real& separation) {
    const Vec3 axes_a[] = {{1.0f, 0.0f, 0.0f}, {0.0f, 1.0f, 0.0f}, {0.0f, 0.0f, 1.0f}};
    const Vec3 axes_b[] = {pose.rotation.x, pose.rotation.y, pose.rotation.z};
    const Axes3 spread{magnitudes(axes_b[0]), magnitudes(axes_b[1]), magnitudes(axes_b[2])};
    const Vec3 outside_a = magnitudes(pose.origin) - a.half - spread(b.half),
               outside_b = magnitudes(pose.rotation.undo(pose.origin)) - b.half - spread.undo(a.half);
    Real bar = separation = outside_a.x;
    normal = axes_a[0];
    const auto offer = [&](Vec3 axis, Real gap) {
        const Mask better = gap > bar;
        normal = choose(better, axis, normal);
        separation = select(better, gap, separation);
        bar = max(gap, bar);
    };
    offer(axes_a[1], outside_a.y);
    offer(axes_a[2], outside_a.z);
    bar = separation + preference;
    offer(axes_b[0], outside_b.x);
    offer(axes_b[1], outside_b.y);
    offer(axes_b[2], outside_b.z);
    bar = separation + preference;
    for (const Vec3& edge : axes_b) {
        for (const Vec3& across :
             {Vec3{0.0f, -edge.z, edge.y}, Vec3{edge.z, 0.0f, -edge.x}, Vec3{-edge.y, edge.x, 0.0f}}) {
            const Real square = dot(across, across);
            const Vec3 axis = (1.0f / sqrt(square)) * across;
            const Real gap =
                magnitude(dot(axis, pose.origin)) - a.extent(axis) - b.extent(pose.rotation.undo(axis));
            offer(axis, select(square > 1e-8f, gap, -infinity));
        }
    }
    normal = sign_of(dot(normal, pose.origin)) * normal;
}

}  // namespace physplug::PHYSPLUG_ISA::in_space
