// Times of meeting, against closed forms, near the origin and 100 km from it.
#include "check.h"
#include "planar/world.h"
#include "spatial/world.h"

namespace physplug::testing {
namespace {

constexpr double places[] = {0, 100000.1};

template <class Body, class Point>
Body body_at(Point centre, float reach) {
    Body body;
    split(centre, body.centre, body.centre_low);
    body.reach = reach;
    return body;
}

// Of two unit balls, when one starts 5 away and passes at a distance of `aside`, covering 10.
double time_of_passing(float aside) { return aside < 2 ? (5 - std::sqrt(4 - aside * aside)) / 10 : 1; }

TEST(discs_meet_where_pythagoras_says) {
    using namespace planar;
    const Vec middle[] = {{0, 0}};
    const Convex disc(middle, scale, 0);
    for (double far : places) {
        for (float aside : {0.0f, 1.0f, 1.9f, 2.05f}) {
            Body moving = body_at<Body>(Point{far - 5.0 * scale, far + double(aside) * scale}, 0);
            moving.velocity = {10 * scale, 0};
            const float time = time_of_meeting<Space>(body_at<Body>(Point{far, far}, 0), disc, moving, disc,
                                                      1, 0, 1e-4f * scale);
            check_near(time, time_of_passing(aside), 1e-4);
        }
    }
}

TEST(spheres_meet_where_pythagoras_says) {
    using namespace spatial;
    const Convex ball{{.radius = scale, .inner_radius = scale}};
    for (double far : places) {
        for (float aside : {0.0f, 1.0f, 1.9f, 2.05f}) {
            Body moving =
                body_at<Body>(Point{far + 0.6 * aside * scale, 0.8 * aside * scale, far - 5.0 * scale}, 0);
            moving.velocity = {0, 0, 10 * scale};
            const float time = time_of_meeting<Space>(body_at<Body>(Point{far, 0, far}, 0), ball, moving,
                                                      ball, 1, 0, 1e-4f * scale);
            check_near(time, time_of_passing(aside), 1e-4);
        }
    }
}

// A rod of no thickness turns by a radian, towards a ball of radius r at a distance d and an angle a. It
// arrives at the angle  a - asin(r / d).
TEST(a_turning_rod_meets_a_ball_at_the_tangent) {
    for (float angle : {0.3f, 0.9f, 1.2f}) {
        const double x = 0.8 * scale * std::cos(angle), y = 0.8 * scale * std::sin(angle);
        const double expected = std::min(angle - std::asin(0.05 / 0.8), 1.0);
        {
            using namespace planar;
            const Vec ends[] = {{-scale, 0}, {scale, 0}}, middle[] = {{0, 0}};
            Body rod = body_at<Body>(Point{0, 0}, scale);
            rod.spin = 1;
            check_near(time_of_meeting<Space>(rod, Convex(ends, 0, 0), body_at<Body>(Point{x, y}, 0),
                                              Convex(middle, 0.05f * scale, 0), 1, 0, 1e-4f * scale),
                       expected, 3e-4);
        }
        {
            using namespace spatial;
            const Convex line{{.type = ShapeType::capsule, .half_length = scale}},
                ball{{.radius = 0.05f * scale, .inner_radius = 0.05f * scale}};
            Body rod = body_at<Body>(Point{0, 0, 0}, scale);
            rod.spin = {1, 0, 0};
            check_near(time_of_meeting<Space>(rod, line, body_at<Body>(Point{0, x, y}, 0), ball, 1, 0,
                                              1e-4f * scale),
                       expected, 3e-4);
        }
    }
}

}  // namespace
}  // namespace physplug::testing
