#include <numbers>

#include "solids.h"

namespace physplug::spatial {
namespace {

using namespace testing;
using std::numbers::pi;
using std::numbers::sqrt2;

// As a share of the scale: some tens of a float's last place.
constexpr float rounding = 3e-6f;

Manifold manifold_of(const Convex& a, const Convex& b, const Pose& pose, float margin = 0) {
    Patches patches;
    collide(a, b, pose, {margin, margin}, patches);
    check(patches.count == 1);
    return patches.patch[0];
}

// Each has its top at y = 0.
std::vector<Convex> floors(float scale) {
    Convex slab = cuboid(scale * Vec{3, 1, 3});
    slab.local.origin.y = -scale;
    return {plane(), square_mesh(3 * scale), slab};
}

void check_rests(const Manifold& m, int count, float depth, float scale) {
    check(m.count == count);
    check_near(length(m.normal - Vec{0, 1, 0}), 0, rounding);
    for (int i = 0; i < m.count; ++i) check_near(m.gap(i), -depth, rounding * scale);
}

TEST(a_cube_touches_a_floor_at_its_four_corners) {
    const Pose pose{scale * Vec{0.1f, 0.495f, 0.2f}, turn({0, 1, 0}, 0.4)};
    for (const Convex& floor : floors(scale)) {
        const Manifold m = manifold_of(floor, cuboid(scale * Vec{0.5f, 0.5f, 0.5f}), pose);
        check_rests(m, 4, 0.005f * scale, scale);
        for (int i = 0; i < m.count; ++i)
            check_near(length(m.points[i].on_b - pose.origin), std::sqrt(0.75) * scale, rounding * scale);
    }
}

TEST(round_pieces_touch_a_floor_at_a_point_a_line_or_a_disc) {
    const Pose upright{scale * Vec{1.5f, 0.295f, -1}};
    const Pose lying{upright.origin, turn({1, 0, 0}, pi / 2)};
    const float radius = 0.3f * scale;
    const float depth = 0.005f * scale;
    for (const Convex& floor : floors(scale)) {
        check_rests(manifold_of(floor, sphere(radius), upright), 1, depth, scale);
        check_rests(manifold_of(floor, capsule(radius, radius), lying), 2, depth, scale);
        check_rests(manifold_of(floor, cylinder(radius, radius), lying), 2, depth, scale);
        check_rests(manifold_of(floor, cylinder(radius, radius), upright), 4, depth, scale);
    }
}

TEST(crossed_edges_touch_at_one_point) {
    Convex below = cuboid(scale * Vec{0.5f, 0.5f, 0.5f});
    const Convex above = below;
    below.local.rotation = turn({1, 0, 0}, pi / 4);
    const Pose pose{{0, float(sqrt2 - 0.01) * scale, 0}, turn({0, 0, 1}, pi / 4)};
    const Manifold m = manifold_of(below, above, pose);
    check_near(m.normal.y, 1, rounding);
    check(m.count > 0);
    check_near(m.least_gap(), -0.01 * scale, rounding * scale);
    check_near(length(m.points[m.deepest()].on_a - Vec{0, float(sqrt2 / 2) * scale, 0}), 0, rounding * scale);
}

TEST(a_mesh_does_not_lift_a_box_that_hangs_beside_its_rim) {
    const Pose pose{scale * Vec{3.499f, 0.1f, 0}};
    const Manifold m = manifold_of(square_mesh(3 * scale), cuboid(scale * Vec{0.5f, 0.5f, 0.5f}), pose);
    check(m.count == 2);
    check_near(m.normal.x, 1, rounding);
    check_near(m.least_gap(), -0.001 * scale, rounding * scale);
}

TEST(a_rough_cube_stands_on_the_whole_of_its_side) {
    Random random(5);
    const Convex cube = cuboid(scale * Vec{0.5f, 0.5f, 0.5f});
    for (float noise : {1e-6f, 1e-4f, 1e-3f}) {
        std::vector<Vec> points;
        for (Vec corner : cube.hull->vertices)
            points.push_back(corner + noise * scale * random_direction(random));
        for (const Hull::Face& face : cube.hull->faces)
            points.push_back((face.offset + 2 * noise * scale) * face.normal +
                             0.1f * scale * across(face.normal));
        const Convex rough = hull_around(points);
        for (const Convex& floor : floors(scale)) {
            const Manifold m = manifold_of(floor, rough, {{0, 0.497f * scale, 0}});
            check(m.count == 4);
            for (int i = 0; i < m.count; ++i) {
                const Vec off_corner = magnitudes(m.points[i].on_b) - scale * Vec{0.5f, 0.003f, 0.5f};
                check_near(length(off_corner), 0, (2 * noise + rounding) * scale);
            }
        }
    }
}

TEST(points_between_hulls_lie_on_both_and_span_the_overlap) {
    Random random(6);
    for (int trial = 0; trial < 400; ++trial) {
        const Convex a = random_hull(random, scale);
        const Convex b = random_hull(random, scale);
        const Pose pose = random_pose(random, random.uniform(0.6f, 0.8f) * scale);
        const double separation = true_separation(a, b, pose);
        if (separation > 0 || separation < -0.05 * scale) continue;
        const Manifold m = manifold_of(a, b, pose);
        check(m.count > 0);
        // Each of three kinds of axis is preferred to the next by a five-hundredth of the inner radius.
        check_near(m.separation, separation, 0.004 * b.inner_radius);
        check_near(length(m.normal), 1, rounding);
        for (int i = 0; i < m.count; ++i) {
            // A side that is flat to 0.7% of its width is taken for flat.
            check(a.contains(m.points[i].on_a, 0.007f * scale));
            check(b.contains(pose.undo(m.points[i].on_b), 0.007f * scale));
        }
    }
}

}  // namespace
}  // namespace physplug::spatial
