#include "spatial/collision/convex.h"

namespace physplug::spatial {
namespace {

constexpr float plane_extent = 1e9f;
// How far from its origin a turning plane is taken to matter to a sweep.
constexpr float plane_reach = 100;

Box bounds_of_plane(const Pose& pose, float skin) {
    Box box = box_around({}, {plane_extent, plane_extent, plane_extent});
    const Box::Point normal = coordinates(pose.rotation.y), origin = coordinates(pose.origin);
    for (int i = 0; i < 3; ++i) {
        if (normal[(i + 1) % 3] == 0 && normal[(i + 2) % 3] == 0)
            (normal[i] > 0 ? box.high : box.low)[i] = origin[i] + normal[i] * skin;
    }
    return box;
}

}  // namespace

bool Convex::operator==(const Convex& other) const {
    // A restored world has its own copies.
    const auto same = [](const auto& a, const auto& b) { return a == b || (a && b && *a == *b); };
    return Proportions::operator==(other) && same(hull, other.hull) && same(mesh, other.mesh);
}

float Convex::farthest_from(Vec point) const {
    const Vec p = local.undo(point);
    if (type == ShapeType::plane) return plane_reach;
    if (type == ShapeType::mesh) {
        const auto far = [&](int i, float x) {
            return std::max(x - mesh->bounds().low[i], mesh->bounds().high[i] - x);
        };
        return length({far(0, p.x), far(1, p.y), far(2, p.z)});
    }
    if (type != ShapeType::hull) return length({length({p.x, 0, p.z}) + rim, std::abs(p.y) + half_length, 0});
    float farthest = 0;
    for (Vec vertex : hull->vertices) farthest = std::max(farthest, dot(vertex - p, vertex - p));
    return std::sqrt(farthest);
}

Box Convex::bounds(const Pose& body_pose) const {
    const Pose pose = body_pose(local);
    if (type == ShapeType::plane) return bounds_of_plane(pose, skin);
    if (type == ShapeType::mesh) return pose(mesh->bounds()).grown(skin);
    if (type == ShapeType::hull) {
        const Axes<float>& r = pose.rotation;
        const Axes<Wide> turn{r.x.as<Wide>(), r.y.as<Wide>(), r.z.as<Wide>()};
        WideVec low = turn(hull->wide_vertices[0]), high = low;
        for (const WideVec& block : std::span(hull->wide_vertices).subspan(1)) {
            const WideVec v = turn(block);
            low = {min(low.x, v.x), min(low.y, v.y), min(low.z, v.z)};
            high = {max(high.x, v.x), max(high.y, v.y), max(high.z, v.z)};
        }
        const auto least = [](Wide x) { return std::ranges::min(lanes_of(x)); };
        const auto most = [](Wide x) { return std::ranges::max(lanes_of(x)); };
        return Box{coordinates(pose.origin + Vec{least(low.x), least(low.y), least(low.z)}),
                   coordinates(pose.origin + Vec{most(high.x), most(high.y), most(high.z)})}
            .grown(skin);
    }
    const Vec axis = pose.rotation.y;
    const auto disc = [&](float a, float b) { return rim * std::sqrt(a * a + b * b); };
    const Vec half = half_length * magnitudes(axis) +
                     Vec{disc(axis.y, axis.z), disc(axis.z, axis.x), disc(axis.x, axis.y)};
    return box_around(pose.origin, half).grown(rounding());
}

bool Convex::contains(Vec point, float allowance) const {
    const Vec p = local.undo(point);
    if (type == ShapeType::mesh) return false;
    if (type == ShapeType::plane) return p.y <= allowance;
    if (type == ShapeType::hull) return hull->height(hull->face_under(p), p) <= allowance;
    const Vec outside{std::max(length({p.x, 0, p.z}) - rim, 0.0f),
                      std::max(std::abs(p.y) - half_length, 0.0f), 0};
    return length(outside) <= radius + allowance;
}

}  // namespace physplug::spatial
