// Where two convex pieces meet. Everything is in the frame of the first, A.
#pragma once

#include "planar/collision/convex.h"

namespace physplug::planar {

inline constexpr float same_normal = 0.99999f;  // a cosine

// A must lose by this much for B's face to be the reference, so that resting faces do not swap roles. It is
// kept between these shares of the pieces' size.
inline constexpr float face_preference = 2e-4f, least_preference = 2e-5f, most_preference = 0.002f;

// Corners that overlap by less slide past each other, as a box must over the seams of a tiled floor.
// Bodies sink no deeper for being large, so it does not grow beyond this.
inline constexpr float corner_slip = 0.005f, slip_per_length = 0.02f;
// A tilted corner would sink into the seam instead, so it slips only while its edge rises by less than this
// share of that.
inline constexpr float slipping_rise = 0.2f;

struct Manifold {
    struct Point {
        Vec on_a, on_b;
    };

    Vec normal;        // from A to B
    float separation;  // along the normal: never more than the distance, even where there are no points
    int count = 0;
    bool normal_on_b = false;  // it belongs to a face of B
    bool curved = false;       // it belongs to no face, and swings as the pieces pass each other
    Point points[2];           // in order along the tangent

    float gap(int i) const { return dot(points[i].on_b - points[i].on_a, normal); }
    float least_gap() const { return count == 2 ? std::min(gap(0), gap(1)) : gap(0); }
};

// The ways that a chain goes on from the ends of one of its edges: unit vectors, or zero at a free end.
struct Neighbours {
    Vec beyond[2]{};

    bool operator==(const Neighbours&) const = default;
    bool any() const { return dot(beyond[0], beyond[0]) + dot(beyond[1], beyond[1]) > 0; }
};

// Gives points only if the pieces are within `margin`. If one is a circle, B is.
Manifold collide(const Convex& a, const Convex& b, const Pose& b_in_a, float margin);

// The same for an edge of a chain, leaving out what would snag B on an inner vertex.
Manifold collide(const Convex& edge, const Neighbours& neighbours, const Convex& b, const Pose& b_in_a,
                 float margin);

}  // namespace physplug::planar
