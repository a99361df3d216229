// Gilbert, Johnson and Keerthi's search for the point of {second - first} that is nearest the origin.
// It needs the cores apart, so cores that overlap are first moved clear of each other.
#include "collision/nearest.hpp"

namespace shim {
namespace {

constexpr double clearance = 2e-4;

struct Vertex {
    Vec3 gap, on_second;
};

struct Simplex {
    std::array<Vertex, 4> vertices;
    size_t count = 0;
    Vertex nearest{{infinity, 0, 0}, {}};
};

// Tries the corner, edge or face that the newest vertex makes with `others`.
void consider(Simplex& best, const Vertex& newest, std::initializer_list<Vertex> others) {
    const Vertex* other = others.begin();
    std::array<double, 2> weights{};
    if (others.size() == 1) {
        Vec3 edge = other[0].gap - newest.gap;
        weights[0] = -dot(newest.gap, edge) / dot(edge, edge);
    } else if (others.size() == 2) {
        Vec3 u = other[0].gap - newest.gap, v = other[1].gap - newest.gap, n = cross(u, v);
        weights = {dot(cross(v, newest.gap), n) / dot(n, n), dot(cross(newest.gap, u), n) / dot(n, n)};
    }
    if (!(weights[0] >= 0 && weights[1] >= 0 && weights[0] + weights[1] <= 1)) return;
    Simplex simplex{{newest}, 1, newest};
    for (size_t i = 0; i < others.size(); ++i) {
        simplex.vertices[simplex.count++] = other[i];
        simplex.nearest.gap += weights[i] * (other[i].gap - newest.gap);
        simplex.nearest.on_second += weights[i] * (other[i].on_second - newest.on_second);
    }
    if (dot(simplex.nearest.gap, simplex.nearest.gap) < dot(best.nearest.gap, best.nearest.gap))
        best = simplex;
}

// With the second moved by `shift`. `normal` is a guess, along which they must be apart.
Vertex search(const Convex& first, const Convex& second, Vec3 shift, Vec3 normal) {
    Simplex simplex;
    for (int i = 0; i < 64; ++i) {
        Vec3 on_second = second.farthest(-normal);
        Vertex newest{on_second + shift - first.farthest(normal), on_second};
        double distance = length(simplex.nearest.gap);
        if (distance - dot(newest.gap, normal) < 1e-11) break;
        Simplex next = simplex;
        consider(next, newest, {});
        for (size_t j = 0; j < simplex.count; ++j) {
            consider(next, newest, {simplex.vertices[j]});
            for (size_t k = 0; k < j; ++k) consider(next, newest, {simplex.vertices[j], simplex.vertices[k]});
        }
        if (!(length(next.nearest.gap) < distance)) break;
        simplex = next;
        normal = direction(simplex.nearest.gap, normal);
    }
    return simplex.nearest;
}

template <class Visit>
void each_face_normal(const Convex& convex, Visit visit) {
    Quaternion rotation = convex.pose.rotation;
    if (convex.hull) {
        for (Vec3 normal : convex.hull->normals) visit(rotation * normal);
    } else if (convex.triangle || convex.half_width > 0) {
        Vec3 normal{0, 1, 0};
        if (const auto* t = convex.triangle) normal = direction(cross((*t)[1] - (*t)[0], (*t)[2] - (*t)[0]));
        visit(rotation * normal);
        visit(-(rotation * normal));
    }
}

}  // namespace

Point nearest_point(const Convex& first, const Convex& second, double reach) {
    Point best{{}, {}, -infinity};
    auto separation_along = [&](Vec3 normal) {
        return dot(normal, second.farthest(-normal) - first.farthest(normal));
    };
    auto try_normal = [&](Vec3 normal) {
        if (best.separation > reach) return;
        if (double separation = separation_along(normal); separation > best.separation)
            best = {{}, normal, separation};
    };
    try_normal(direction(second.middle() - first.middle()));
    each_face_normal(first, try_normal);
    each_face_normal(second, [&](Vec3 normal) { try_normal(-normal); });

    // Each round moves the second out along the best normal so far, and the search from there finds a better.
    for (int round = 0; round < 12 && best.separation <= reach; ++round) {
        double shift = std::max(0.0, clearance - best.separation), before = best.separation;
        Vertex found = search(first, second, shift * best.normal, best.normal);
        try_normal(direction(found.gap, best.normal));
        best.position = found.on_second;
        if (shift == 0 || best.separation < before + 1e-8) break;
    }
    return best;
}

}  // namespace shim
