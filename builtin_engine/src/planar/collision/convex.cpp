#include "planar/collision/convex.h"

#include <stdexcept>

namespace physplug::planar {
namespace {

// An edge as short as its ends' rounding would have any normal at all.
bool coincide(Vec a, Vec b) { return dot(a - b, a - b) <= 2e-14f * dot(a, a) + 1e-30f; }

std::optional<RayHit> cast_on_circle(Vec centre, float radius, Vec start, Vec delta) {
    // From the nearest point of the line, which is more precise than the quadratic for a long ray.
    const float nearest = dot(centre - start, delta) / dot(delta, delta);
    const Vec miss = start - centre + nearest * delta;
    const float half_chord = std::sqrt((radius * radius - dot(miss, miss)) / dot(delta, delta));
    const float fraction = nearest - half_chord;
    if (!(fraction >= 0 && fraction <= 1)) return {};
    return RayHit{fraction, (1 / radius) * (miss - half_chord * delta)};
}

}  // namespace

Convex::Convex(std::span<const Vec> vertices, float radius_, float skin_) : radius(radius_) {
    if (vertices.empty() || vertices.size() > max_vertices)
        throw std::invalid_argument("a convex piece has 1 to 8 vertices");
    for (const Vec v : vertices) {
        if (count == 0 || !(coincide(v, vertex(count - 1)) || coincide(v, vertex(0)))) {
            x[count] = v.x;
            y[count++] = v.y;
        }
    }
    skin = count > 1 ? skin_ : 0;
    float core_radius = count > 2 ? INFINITY : 0;
    for (int i = 0; i < max_vertices; ++i) {
        const int source = std::min(i, count - 1);
        const Vec edge = vertex(after(source)) - vertex(source);
        const Vec n = count > 1 ? (1 / length(edge)) * right_of(edge) : Vec{0, 1};
        x[i] = x[source];
        y[i] = y[source];
        normal_x[i] = n.x;
        normal_y[i] = n.y;
        core_radius = std::min(core_radius, dot(n, vertex(i) - middle()));
    }
    inner_radius = radius + std::max(core_radius, 0.0f);
}

Vec Convex::middle() const {
    Vec sum{};
    for (int i = 0; i < count; ++i) sum += vertex(i);
    return (1 / float(count)) * sum;
}

float Convex::farthest_from(Vec point) const {
    float squared = 0;
    for (int i = 0; i < count; ++i) squared = std::max(squared, dot(vertex(i) - point, vertex(i) - point));
    return std::sqrt(squared);
}

Box Convex::bounds(const Pose& pose) const {
    Vec low = pose.rotation(vertex(0)), high = low;
    for (int i = 1; i < count; ++i) {
        const Vec v = pose.rotation(vertex(i));
        low = {std::min(low.x, v.x), std::min(low.y, v.y)};
        high = {std::max(high.x, v.x), std::max(high.y, v.y)};
    }
    low += pose.origin;
    high += pose.origin;
    return Box{{low.x, low.y}, {high.x, high.y}}.grown(rounding());
}

bool Convex::contains(Vec point, float allowance) const {
    bool inside_core = count > 2;
    for (int i = 0; i < count; ++i) {
        const Vec from = point - vertex(i), edge = vertex(after(i)) - vertex(i);
        const float along = count > 1 ? std::clamp(dot(from, edge) / dot(edge, edge), 0.0f, 1.0f) : 0;
        if (length(from - along * edge) < radius) return true;
        inside_core &= dot(normal(i), from) < allowance;
    }
    return inside_core;
}

std::optional<RayHit> Convex::cast(Vec start, Vec delta) const {
    if (radius > 0 && contains(start, 0)) return {};
    for (int i = 0; count > 1 && i < count; ++i) {
        const Vec n = normal(i), from = vertex(i) + radius * n - start,
                  to = vertex(after(i)) + radius * n - start;
        const float approach = dot(n, delta), fraction = dot(n, from) / approach;
        // Neighbours judge the side of their shared vertex alike, so no ray slips between them.
        const bool crosses = cross(delta, from) >= 0 && cross(delta, to) <= 0;
        if (approach < 0 && crosses && fraction >= 0 && fraction <= 1) return RayHit{fraction, n};
    }
    std::optional<RayHit> nearest;
    for (int i = 0; radius > 0 && i < count; ++i) {
        const auto hit = cast_on_circle(vertex(i), radius, start, delta);
        if (hit && (!nearest || hit->fraction < nearest->fraction)) nearest = hit;
    }
    return nearest;
}

}  // namespace physplug::planar
