#include "spatial/collision/core.h"

namespace physplug::spatial {
namespace {

constexpr int cap_corners = 16;
constexpr float cap_cosines[cap_corners] = {
    1,  0.92387953f,  0.70710678f,  0.38268343f,  0, -0.38268343f, -0.70710678f, -0.92387953f,
    -1, -0.92387953f, -0.70710678f, -0.38268343f, 0, 0.38268343f,  0.70710678f,  0.92387953f};

// A cylinder's end as a polygon. Its corners stay put while it lies flat, so that a standing cylinder keeps
// its contact points. Once it tilts, one is at the lowest point of the rim.
void find_cap(const Core& cylinder, Vec direction, Side& side) {
    const Axes<float>& axes = cylinder.pose.rotation;
    side.normal = dot(direction, axes.y) > 0 ? axes.y : -axes.y;
    const Vec lean = cross(side.normal, cross(direction, side.normal));
    const Vec first = cylinder.convex.rim * (dot(lean, lean) > 1e-4f ? unit(lean) : axes.x),
              second = cross(side.normal, first);
    const Vec middle = cylinder.pose.origin + cylinder.convex.half_length * side.normal;
    for (int i = 0; i < cap_corners; ++i)
        side.points[i] =
            middle + cap_cosines[i] * first + cap_cosines[(i + 3 * cap_corners / 4) % cap_corners] * second;
    side.count = cap_corners;
}

// From a cylinder's axis to its wall. A capsule has no rim.
Vec to_wall(const Core& core, Vec direction) {
    const Axes<float>& axes = core.pose.rotation;
    return core.is_round()
               ? Vec{}
               : core.convex.rim * unit(dot(direction, axes.x) * axes.x + dot(direction, axes.z) * axes.z);
}

}  // namespace

bool Core::spans(Vec point) const {
    const auto inside = [&](int i) { return dot(cross(edge(i).delta, point - corners[i]), normal) >= 0; };
    return inside(0) & inside(1) & inside(2);
}

Vec Core::support(Vec direction) const {
    if (is(ShapeType::hull)) return pose(hull().support(pose.rotation.undo(direction)));
    if (is(ShapeType::mesh)) {
        const Vec& better = dot(corners[1] - corners[0], direction) > 0 ? corners[1] : corners[0];
        return dot(corners[2] - better, direction) > 0 ? corners[2] : better;
    }
    const Vec axis = pose.rotation.y;
    return pose.origin + std::copysign(convex.half_length, dot(direction, axis)) * axis +
           to_wall(*this, direction);
}

void Core::find_side(Vec direction, int face, Side& side) const {
    if (is(ShapeType::hull)) {
        const Hull::Face& found =
            hull().faces[face != none ? face : hull().face_towards(pose.rotation.undo(direction))];
        const Hull::Facet flat = found.facet < 0 ? Hull::Facet{found.normal, 0, found.first, found.count}
                                                 : hull().facets[found.facet];
        side.count = flat.count;
        side.normal = pose.rotation(flat.normal);
        side.roughness = flat.roughness;
        for (int i = 0; i < flat.count; ++i) side.points[i] = pose(hull().loops[flat.first + i]);
    } else if (is(ShapeType::mesh)) {
        const bool front = dot(direction, normal) > 0;
        side.count = 3;
        side.normal = front ? normal : -normal;
        side.points[0] = corners[0];
        side.points[1] = corners[front ? 1 : 2];
        side.points[2] = corners[front ? 2 : 1];
    } else if (is(ShapeType::cylinder) && std::abs(dot(direction, pose.rotation.y)) > 0.7f) {
        find_cap(*this, direction, side);
    } else {
        const Vec wall = to_wall(*this, direction);
        side.count = is(ShapeType::sphere) ? 1 : 2;
        side.normal = {};
        side.points[0] = spine().start + wall;
        side.points[1] = spine().end() + wall;
    }
}

}  // namespace physplug::spatial
