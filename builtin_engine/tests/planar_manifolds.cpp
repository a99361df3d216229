#include "figures.h"

namespace physplug::planar {
namespace {

using namespace testing;

// As a share of the scale: some tens of a float's last place.
constexpr float float_error = 3e-6f;

TEST(a_box_on_a_floor_touches_at_its_two_corners) {
    const Pose pose{scale * Vec{0.3f, 0.99f}, turn(0)};
    const Manifold m = collide(rectangle(2 * scale, scale / 2), rectangle(scale / 2, scale / 2), pose, 0);
    check(m.count == 2);
    check_near(m.normal.y, 1, float_error);
    for (int i = 0; i < m.count; ++i) {
        check_near(m.gap(i), -0.01 * scale, float_error * scale);
        check_near(m.points[i].on_b.x, (i == 0 ? 0.8 : -0.2) * scale, float_error * scale);
    }
}

TEST(a_box_is_carried_at_the_brink_of_a_wide_floor) {
    const Pose pose{scale * Vec{100.3f, 0.99f}, turn(0)};
    const Manifold m = collide(rectangle(100 * scale, scale / 2), rectangle(scale / 2, scale / 2), pose, 0);
    check(m.count == 2);
    check_near(std::abs(m.points[0].on_a.x - m.points[1].on_a.x), 0.2 * scale, 100 * float_error * scale);
}

TEST(a_step_of_a_twentieth_of_a_box_is_met) {
    const Convex box = rectangle(scale / 2, scale / 2);
    const Manifold m = collide(box, box, {scale * Vec{-0.999f, 0.95f}, turn(0)}, 0);
    check(m.count == 2);
    check_near(m.normal.x, -1, float_error);
}

TEST(a_tilted_plank_meets_a_corner_with_its_own_face) {
    const Rot tilt = turn(-0.1);
    const Vec corner = scale * Vec{0.5f, 0.5f};
    const Pose pose{corner + tilt(scale * Vec{0, 0.099f}), tilt};
    const Manifold m = collide(rectangle(scale / 2, scale / 2), rectangle(scale / 2, scale / 10), pose, 0);
    check(m.count == 2 && m.normal_on_b);
    check_near(m.normal.x, std::sin(0.1), float_error);
    check_near(m.least_gap(), -0.001 * scale, float_error * scale);
}

TEST(a_circle_meets_a_corner_along_the_line_to_its_centre) {
    const Pose pose{scale * Vec{0.8f, 0.9f}, turn(1)};
    const Manifold m = collide(rectangle(scale / 2, scale / 2), figure({{0, 0}}, 0.51f * scale), pose, 0);
    check(m.count == 1 && m.curved);
    check_near(m.normal.x, 0.6, float_error);
    check_near(m.gap(0), -0.01 * scale, float_error * scale);
}

TEST(a_capsule_keeps_both_ends_as_one_passes_a_corner) {
    const Convex capsule = figure({{-0.3f * scale, 0}, {0.3f * scale, 0}}, 0.3f * scale);
    for (float past : {1e-5f, 1e-4f, 0.01f, 0.1f}) {
        const Pose pose{scale * Vec{0.2f + past, 0.799f}, turn(-1e-3)};
        check(collide(rectangle(scale / 2, scale / 2), capsule, pose, 0).count == 2);
    }
}

TEST(a_chain_does_not_stop_a_box_at_its_inner_vertex) {
    const Convex edge = figure({{0, 0}, {scale, 0}});
    const Convex box = rectangle(scale / 2, scale / 2);
    for (float depth : {0.005f, 0.015f, 0.03f}) {
        const Pose pose{scale * Vec{-0.499f, 0.5f - depth}, turn(0)};
        const Manifold m = collide(edge, {{{-1, 0}, {1, 0}}}, box, pose, 0);
        check(m.count == 0 || m.normal == Vec{0, 1});
    }
    const Manifold at_free_end = collide(edge, box, {scale * Vec{-0.499f, 0.47f}, turn(0)}, 0);
    check(at_free_end.count > 0 && at_free_end.normal == Vec{-1, 0});
}

TEST(a_chain_does_not_lift_a_box_that_hangs_beside_its_vertex) {
    const Convex edge = figure({{0, 0}, {scale, 0}});
    const Pose pose{scale * Vec{-0.499f, 0.1f}, turn(0)};
    check(collide(edge, {{{-1, 0}, {1, 0}}}, rectangle(scale / 2, scale / 2), pose, 0).count == 0);
}

TEST(points_lie_on_both_surfaces) {
    Random random(1);
    const Convex dot_figure = figure({{0, 0}});
    for (int trial = 0; trial < 3000; ++trial) {
        const float radius = trial % 2 == 0 ? 0 : 0.1f * scale;
        const Convex a = random_figure(random, 3 + trial % 6, scale, 0);
        const Convex b = random_figure(random, 3 + trial % 5, scale, radius);
        const Pose pose{turn(random.uniform(0, 7))({random.uniform(0.6f, 1) * scale, 0}),
                        turn(random.uniform(0, 7))};
        const double separation = true_separation(a, b, pose);
        if (separation > 0 || separation < -0.03 * scale) continue;
        const Manifold m = collide(a, b, pose, 0);
        // Corners that overlap by less than a fiftieth of an edge may slip past each other.
        check(m.count > 0 || separation > -0.02 * scale);
        if (m.count == 0) continue;
        const Manifold::Point& point = m.points[m.count == 2 && m.gap(1) < m.gap(0)];
        // A's face is preferred by up to a five-hundredth of the inner radius.
        const float preference = 0.002f * a.inner_radius;
        check_near(true_separation(a, dot_figure, {point.on_a, turn(0)}), 0, preference);
        check_near(true_separation(b, dot_figure, {pose.undo(point.on_b), turn(0)}), 0, 0.03 * scale);
        check_near(m.separation, separation, preference);
        check_near(length(m.normal), 1, float_error);
    }
}

TEST(vertices_are_merged_only_where_floats_cannot_part_them) {
    const Vec beside{std::nextafter(scale, 0.0f), scale};
    check(figure({{0, 0}, {scale, 0}, {scale, scale}, beside}).count == 3);
    check(figure({{0, 0}, {scale, 0}, {scale, scale}, {0.99999f * scale, scale}}).count == 4);
}

}  // namespace
}  // namespace physplug::planar
