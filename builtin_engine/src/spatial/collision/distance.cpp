#include "spatial/collision/distance.h"

namespace physplug::spatial {
namespace {

constexpr int max_refinements = 40;

// A point of B less a point of A. Doubles keep the thin simplices on a cylinder's curve from collapsing.
struct Difference {
    Vector<double> at;
    PointPair of;
};

// The corners that a point nearest the origin is a blend of.
struct Blend {
    int count;
    const Difference* corners[3];
    double weights[3];
    Vector<double> at;

    double square() const { return dot(at, at); }
};

Blend nearest_on(const Difference& p, const Difference& q) {
    const Vector<double> way = q.at - p.at;
    const double along = -dot(p.at, way), whole = dot(way, way);
    if (!(along > 0)) return {1, {&p}, {1}, p.at};
    if (along >= whole) return {1, {&q}, {1}, q.at};
    const double t = along / whole;
    return {2, {&p, &q}, {1 - t, t}, p.at + t * way};
}

const Blend& nearer(const Blend& a, const Blend& b) { return b.square() < a.square() ? b : a; }

// In this and the next, `p` is the newest corner, which the nearest point must involve.
Blend nearest_on(const Difference& p, const Difference& q, const Difference& r) {
    const Vector<double> normal = cross(q.at - p.at, r.at - p.at);
    const double u = dot(normal, cross(q.at, r.at)), v = dot(normal, cross(r.at, p.at)),
                 w = dot(normal, cross(p.at, q.at));
    if (!(u > 0 && v > 0 && w > 0)) return nearer(nearest_on(p, q), nearest_on(p, r));
    const double share = 1 / (u + v + w);
    return {3, {&p, &q, &r}, {share * u, share * v, share * w}, (share * dot(normal, p.at)) * normal};
}

Blend nearest_on(const Difference& p, const Difference& q, const Difference& r, const Difference& s) {
    const auto volume = [&](const Difference& a, const Difference& b) {
        return dot(p.at, cross(a.at, b.at));
    };
    const double u = volume(q, r), v = volume(r, s), w = volume(s, q), base = -dot(q.at, cross(r.at, s.at));
    if (std::min({u, v, w, base}) > 0 || std::max({u, v, w, base}) < 0) return {};
    return nearer(nearer(nearest_on(p, q, r), nearest_on(p, r, s)), nearest_on(p, s, q));
}

}  // namespace

std::optional<ClosestPoints> closest_points(const Core& a, const Core& b, Vec shift, Vec guess) {
    const double size = b.convex.inner_radius;
    const auto nearest_along = [&](Vec direction) {
        const PointPair points{a.support(direction), b.support(-direction)};
        return Difference{points.on_b.as<double>() - points.on_a.as<double>() + shift.as<double>(), points};
    };
    Difference found[max_refinements + 1];
    found[0] = nearest_along(guess);
    Blend blend{1, {found}, {1}, found[0].at};
    double distance = 0;
    Vec normal{};
    for (int i = 1;; ++i) {
        distance = std::sqrt(blend.square());
        if (!(distance > 1e-4 * size)) return {};
        normal = ((1 / distance) * blend.at).as<float>();
        if (i > max_refinements) break;
        const Difference& p = found[i] = nearest_along(normal);
        if (distance - dot(p.at, blend.at) / distance <= 1e-6 * size) break;
        const auto& c = blend.corners;
        const Blend next = blend.count == 1   ? nearest_on(p, *c[0])
                           : blend.count == 2 ? nearest_on(p, *c[0], *c[1])
                                              : nearest_on(p, *c[0], *c[1], *c[2]);
        if (!(next.square() < blend.square())) break;
        blend = next;
    }
    Vector<double> on_a{}, on_b{};
    for (int i = 0; i < blend.count; ++i) {
        on_a += blend.weights[i] * blend.corners[i]->of.on_a.as<double>();
        on_b += blend.weights[i] * blend.corners[i]->of.on_b.as<double>();
    }
    return ClosestPoints{{on_a.as<float>(), on_b.as<float>()}, normal, float(distance)};
}

}  // namespace physplug::spatial
