// The kernels of the 2D narrow phase find the points that `collide` does.
#include "figures.h"
#include "narrow_phase/kernel.h"
#include "planar/narrow_phase/pairing.h"
#include "planar/records.h"

namespace physplug::baseline {
extern const NarrowKernels planar_narrow_phase;
}

namespace physplug::planar {
namespace {

using namespace testing;

void check_pairing(Pairing pairing, int most_a, int most_b, float scale) {
    Random random(most_a + most_b);
    const auto piece = [&](int most) {
        const int count = most == 1 ? 1 : int(random.uniform(2, float(most + 1)));
        return random_figure(random, count, scale,
                             count < 3 || random.uniform(0, 1) < 0.3f ? 0.2f * scale : 0);
    };
    int touching = 0;
    for (int i = 0; i < 600; ++i) {
        const Convex pieces[] = {piece(most_a), piece(most_b)};
        const Pose pose{turn(random.uniform(0, 7))({random.uniform(0.4f, 1.2f) * scale, 0}),
                        turn(random.uniform(0, 7))};
        Body bodies[2];
        for (Body& body : bodies) body = {.kind = BodyKind::dynamic};
        bodies[1].centre = pose.origin;
        bodies[1].rotation = pose.rotation;
        Contact contact{.body_a = 0, .body_b = 1, .tolerance = 0, .piece_a = 0, .piece_b = 1};
        const float margin = 0.05f * scale;
        const BasicNarrowStep<Body, Contact> step{
            bodies, &contact, reinterpret_cast<const char*>(pieces), sizeof(Convex), 1, margin};
        const int id = 0;
        std::int8_t count;
        baseline::planar_narrow_phase.collide[int(pairing)](&step, &id, 1, &count);

        const Manifold m = collide(pieces[0], pieces[1], pose, margin);
        check(count == m.count);
        check(contact.tolerance <=
              std::max(true_separation(pieces[0], pieces[1], pose) - margin, 0.0) + 0.02 * scale);
        if (count != m.count || count == 0) continue;
        ++touching;
        check_near(
            length((contact.normal_on_b > 0 ? pose.rotation(contact.normal) : contact.normal) - m.normal), 0,
            1e-4);
        for (int k = 0; k < count; ++k) {
            check_near(length(contact.points[k].on_a - m.points[k].on_a), 0, 1e-4 * scale);
            check_near(length(pose(contact.points[k].on_b) - m.points[k].on_b), 0, 1e-4 * scale);
        }
    }
    check(touching > 50);
}

TEST(balls) { check_pairing(Pairing::balls, 1, 1, scale); }
TEST(polygons_and_balls) { check_pairing(Pairing::polygon_and_ball, 8, 1, scale); }
TEST(quads) { check_pairing(Pairing::quads, 4, 4, scale); }
TEST(polygons) { check_pairing(Pairing::polygons, 8, 8, scale); }

}  // namespace
}  // namespace physplug::planar
