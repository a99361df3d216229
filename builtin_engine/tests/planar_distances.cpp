#include "figures.h"

namespace physplug::planar {
namespace {

using namespace testing;

// As a share of the scale: some tens of a float's last place.
constexpr float rounding = 3e-6f;

Pose random_pose(Random& random, float distance) {
    return {turn(random.uniform(0, 7))({distance, 0}), turn(random.uniform(0, 7))};
}

TEST(a_circle_is_as_far_from_anything_as_brute_force_finds) {
    Random random(2);
    for (int trial = 0; trial < 2000; ++trial) {
        const Convex a = random_figure(random, 1 + trial % 8, scale, trial % 3 == 0 ? 0.1f * scale : 0);
        const Convex circle = figure({{0, 0}}, 0.2f * scale);
        const Pose pose = random_pose(random, random.uniform(0, 2) * scale);
        check_near(collide(a, circle, pose, INFINITY).separation, true_separation(a, circle, pose),
                   rounding * scale);
    }
}

TEST(capsules_in_line_are_apart_by_the_gap_between_their_ends) {
    const Convex capsule = figure({{-scale / 2, 0}, {scale / 2, 0}}, 0.1f * scale);
    const Manifold m = collide(capsule, capsule, {{1.3f * scale, 0}, turn(0)}, INFINITY);
    check_near(m.separation, 0.1 * scale, rounding * scale);
    check_near(m.normal.x, 1, rounding);
}

TEST(rounded_pieces_are_as_far_apart_as_brute_force_finds) {
    Random random(3);
    for (int trial = 0; trial < 4000; ++trial) {
        const Convex a = random_figure(random, 2 + trial % 7, scale, 0.2f * scale);
        const Convex b = random_figure(random, 2 + trial % 5, scale, 0.1f * scale);
        const Pose pose = random_pose(random, random.uniform(0.5f, 1.5f) * scale);
        const double separation = true_separation(a, b, pose);
        if (std::abs(separation) > 0.05 * scale) continue;
        const Manifold m = collide(a, b, pose, INFINITY);
        check(m.count > 0);
        // A's face is preferred by up to a five-hundredth of the inner radius.
        check_near(m.least_gap(), separation, 0.002 * a.inner_radius);
    }
}

TEST(the_separation_of_polygons_never_exceeds_their_distance) {
    Random random(4);
    for (int trial = 0; trial < 2000; ++trial) {
        const Convex a = random_figure(random, 2 + trial % 7, scale, 0);
        const Convex b = random_figure(random, 3 + trial % 5, scale, 0);
        const Pose pose = random_pose(random, random.uniform(0, 3) * scale);
        const double separation = true_separation(a, b, pose);
        const Manifold m = collide(a, b, pose, INFINITY);
        check(m.separation <= separation + rounding * scale);
        if (separation < 0) check_near(m.separation, separation, 0.002 * b.inner_radius + rounding * scale);
    }
}

}  // namespace
}  // namespace physplug::planar
