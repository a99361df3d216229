// The points that the kernels of the 3D narrow phase find, against brute force and against `collide`.
#include "narrow_phase/kernel.h"
#include "solids.h"
#include "spatial/narrow_phase/pairing.h"

namespace physplug::baseline {
extern const NarrowKernels spatial_narrow_phase;
}

namespace physplug::spatial {
namespace {

using namespace testing;

struct TwoPieces {
    Convex pieces[2];
    float margin;
    Body bodies[2]{};
    Contact contact{.body_a = 0, .body_b = 1, .tolerance = 0, .piece_a = 0, .piece_b = 1};

    Pose pose() const { return {bodies[1].centre, bodies[1].rotation}; }

    // Returns the count of points.
    int collide_in_lanes(Pairing pairing) {
        for (Body& body : bodies) body.kind = BodyKind::dynamic;
        const BasicNarrowStep<Body, Contact> step{
            bodies, &contact, reinterpret_cast<const char*>(pieces), sizeof(Convex), 1, margin};
        const int id = 0;
        std::int8_t count;
        baseline::spatial_narrow_phase.collide[int(pairing)](&step, &id, 1, &count);
        contact.count = std::max<std::int8_t>(count, 0);
        return count;
    }

    float gap(int i) const {
        return dot(pose()(contact.points[i].on_b) - contact.points[i].on_a, contact.normal);
    }
};

Convex box(Vec half) {
    Convex convex = cuboid(half);
    convex.half_size = half;
    return convex;
}

Convex random_box(Random& random, float scale) {
    return box(scale *
               Vec{random.uniform(0.2f, 0.6f), random.uniform(0.2f, 0.6f), random.uniform(0.2f, 0.6f)});
}
Convex random_ball(Random& random, float scale) { return sphere(random.uniform(0.2f, 0.5f) * scale); }
Convex random_capsule(Random& random, float scale) {
    return capsule(0.2f * scale, random.uniform(0.1f, 0.5f) * scale);
}

// B comes in along a line, a little at a time, so that each manifold hints at the next.
void check_pairing(Pairing pairing, auto make_a, auto make_b, float scale) {
    Random random(int(pairing) + 1);
    int touching = 0;
    for (int trial = 0; trial < 40; ++trial) {
        TwoPieces two{{make_a(random, scale), make_b(random, scale)}, 0.03f * scale};
        const auto& [a, b] = two.pieces;
        const Vec way = random_direction(random);
        const Quat turn{random_direction(random), random.uniform(-1, 1)};
        two.bodies[1].rotation = turn.scaled(1 / std::sqrt(turn.norm()));
        for (float distance = 2, separation = 1; separation > -0.04f;
             distance -= std::max(separation - 0.04f, 0.02f)) {
            two.bodies[1].centre = distance * scale * way;
            Patches patches;
            collide(a, b, two.pose(), {two.margin, two.margin}, patches);
            const Manifold& m = patches.patch[0];
            separation = m.separation / scale;
            const int count = two.collide_in_lanes(pairing);
            if (count == left_undone) continue;
            check(count > 0 || separation > 0);
            if (count == 0) continue;
            ++touching;
            float least = infinity;
            for (int i = 0; i < count; ++i) {
                least = std::min(least, two.gap(i));
                check(a.contains(two.contact.points[i].on_a, 0.01f * scale) &&
                      b.contains(two.contact.points[i].on_b, 1e-3f * scale));
            }
            // An axis must win by a preference, twice over.
            if (separation < 0) check_near(least, true_separation(a, b, two.pose()), 0.003 * scale);
            if (m.count > 0) check_near(least, m.least_gap(), 0.003 * scale);
        }
    }
    check(touching > 100);
}

TEST(balls) { check_pairing(Pairing::balls, random_ball, random_ball, scale); }
TEST(capsules) { check_pairing(Pairing::capsules, random_capsule, random_capsule, scale); }
TEST(capsules_and_balls) { check_pairing(Pairing::capsules, random_capsule, random_ball, scale); }
TEST(boxes_and_balls) { check_pairing(Pairing::box_and_ball, random_box, random_ball, scale); }
TEST(boxes_and_capsules) { check_pairing(Pairing::box_and_capsule, random_box, random_capsule, scale); }
TEST(boxes) { check_pairing(Pairing::boxes, random_box, random_box, scale); }
TEST(hulls) { check_pairing(Pairing::hulls, random_hull, random_hull, scale); }

TEST(a_plane_meets_the_ends_of_a_capsule) {
    Random random(1);
    int counts[3]{};
    for (int i = 0; i < 300; ++i) {
        TwoPieces two{{{}, i % 4 ? random_capsule(random, scale) : random_ball(random, scale)},
                      0.03f * scale};
        two.pieces[0].type = ShapeType::plane;
        const Convex& b = two.pieces[1];
        const float tilt = random.uniform(-0.2f, 0.2f), half_angle = 0.5f * (two_pi / 4 + tilt);
        const float rise = b.half_length * std::abs(std::sin(tilt)),
                    gap = random.uniform(-0.02f, 0.05f) * scale;
        two.bodies[1].rotation = {{0, 0, std::sin(half_angle)}, std::cos(half_angle)};
        two.bodies[1].centre = {scale, b.radius + rise + gap, -scale};
        const int count = two.collide_in_lanes(Pairing::plane_and_round);
        check(count == (gap < two.margin) + (rise > 0 && gap + 2 * rise < two.margin));
        for (int k = 0; k < count; ++k) check_near(two.gap(k), gap + 2 * k * rise, 1e-5 * scale);
        ++counts[std::max(count, 0)];
    }
    check(std::ranges::min(counts) > 10);
}

TEST(a_box_on_its_like_has_four_corners_however_it_rounds) {
    Random random(1);
    for (int i = 0; i < 300; ++i) {
        const Convex cube = box({scale, scale, scale});
        TwoPieces two{{cube, cube}, 0.03f * scale};
        const auto slight = [&] { return random.uniform(-1, 1) * 3e-7f * float(i % 10); };
        two.bodies[1].centre = scale * Vec{slight(), 2, slight()};
        two.bodies[1].rotation = {{slight(), slight(), slight()}, 1};
        check(two.collide_in_lanes(i % 2 ? Pairing::boxes : Pairing::hulls) == 4);
        Vec sum{};
        for (const Contact::Point& point : two.contact.points) {
            check_near(length(magnitudes(point.on_a) - Vec{scale, scale, scale}), 0, 1e-3 * scale);
            sum += point.on_a;
        }
        check_near(length(sum - Vec{0, 4 * scale, 0}), 0, 1e-3 * scale);
    }
}

}  // namespace
}  // namespace physplug::spatial
