#include "solids.h"
#include "spatial/collision/distance.h"

namespace physplug::spatial {
namespace {

using namespace testing;

// As a share of the scale: some tens of a float's last place.
constexpr float rounding = 3e-6f;

TEST(closest_points_of_hulls_are_as_far_apart_as_brute_force_finds) {
    Random random(7);
    for (int trial = 0; trial < 150; ++trial) {
        const Convex a = random_hull(random, scale);
        const Convex b = random_hull(random, scale);
        const Pose pose = random_pose(random, random.uniform(0.4f, 2) * scale);
        const double separation = true_separation(a, b, pose);
        const auto found = closest_points({a, Pose{}}, {b, pose}, {}, random_direction(random));
        check(found.has_value() == (separation > 0));
        if (!found) continue;
        check_near(found->distance, separation, rounding * scale);
        check_near(length(found->points.on_b - found->points.on_a), separation, rounding * scale);
        check(a.contains(found->points.on_a, rounding * scale));
        check(b.contains(pose.undo(found->points.on_b), rounding * scale));
    }
}

TEST(round_pieces_are_as_far_from_hulls_and_capsules_as_brute_force_finds) {
    Random random(8);
    for (int trial = 0; trial < 400; ++trial) {
        const Convex a = trial % 4 == 0 ? capsule(0.1f * scale, 0.4f * scale) : random_hull(random, scale);
        const Convex b = capsule(0.2f * scale, trial % 3 == 0 ? 0 : 0.3f * scale);
        const Pose pose = random_pose(random, random.uniform(0.85f, 2) * scale);
        check_near(nearest_approach(a, none, b, pose).separation, true_separation(a, b, pose),
                   rounding * scale);
    }
}

TEST(a_sphere_is_as_far_from_a_cylinder_as_from_its_section) {
    Random random(9);
    for (int trial = 0; trial < 500; ++trial) {
        const Pose pose = random_pose(random, random.uniform(0.6f, 2) * scale);
        const double radial = std::hypot(pose.origin.x, pose.origin.z) - 0.3 * scale;
        const double axial = std::abs(pose.origin.y) - 0.4 * scale;
        const double distance = std::hypot(std::max(radial, 0.0), std::max(axial, 0.0));
        const Manifold m =
            nearest_approach(cylinder(0.3f * scale, 0.4f * scale), none, sphere(0.2f * scale), pose);
        check_near(m.separation, distance - 0.2 * scale, rounding * scale);
    }
}

TEST(a_tilted_cylinder_reaches_a_plane_with_its_rim) {
    for (double angle : {0.0, 0.01, 0.7, 1.5}) {
        const Pose pose{{0, scale, 0}, turn({1, 0, 2}, angle)};
        const double reach = 0.4 * std::cos(angle) + 0.3 * std::sin(angle);
        const Manifold m = nearest_approach(plane(), none, cylinder(0.3f * scale, 0.4f * scale), pose);
        check_near(m.separation, (1 - reach) * scale, rounding * scale);
    }
}

TEST(a_sphere_is_as_far_from_a_mesh_as_from_its_square) {
    Random random(10);
    const Convex mesh = square_mesh(scale);
    const Convex ball = sphere(0.2f * scale);
    for (int trial = 0; trial < 2000; ++trial) {
        const Pose pose = random_pose(random, random.uniform(0, 1.5f) * scale);
        const Vec p = magnitudes(pose.origin);
        const double separation =
            length({std::max(p.x - scale, 0.0f), p.y, std::max(p.z - scale, 0.0f)}) - ball.radius;
        const float found = std::min(nearest_approach(mesh, 0, ball, pose).separation,
                                     nearest_approach(mesh, 1, ball, pose).separation);
        // From farther than its own radius, any lower bound will do.
        check(found <= separation + rounding * scale);
        if (separation < ball.radius) check_near(found, separation, rounding * scale);
    }
}

TEST(the_separation_of_hulls_never_exceeds_their_distance) {
    Random random(11);
    for (int trial = 0; trial < 150; ++trial) {
        const Convex a = random_hull(random, scale);
        const Convex b = random_hull(random, scale);
        const Pose pose = random_pose(random, random.uniform(0, 2) * scale);
        const double separation = true_separation(a, b, pose);
        const float found = nearest_approach(a, none, b, pose).separation;
        check(found <= separation + rounding * scale);
        // Each of three kinds of axis is preferred to the next by a five-hundredth of the inner radius.
        if (separation < 0) check_near(found, separation, 0.004 * b.inner_radius);
    }
}

}  // namespace
}  // namespace physplug::spatial
