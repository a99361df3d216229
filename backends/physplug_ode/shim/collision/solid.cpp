#include "collision/solid.hpp"

#include <utility>

#include "library.hpp"

namespace shim {
namespace {

constexpr Vec3 up{0, 1, 0};
// ODE reports only overlap, so it is given a larger solid. That is exact for all but boxes, whose
// corners would stick out.
constexpr double box_margin = 5e-4;

bool is_round(const Solid& solid) { return solid.sort == Sort::sphere || solid.sort == Sort::capsule; }

// The first's sort is not after the second's.
bool ode_collides(Sort first, Sort second) {
    if (second == Sort::cylinder || second == Sort::hull || second == Sort::mesh) return false;
    return first == Sort::sphere || first == Sort::box || (first == Sort::capsule && second != Sort::box);
}

// Two geoms of each sort serve all worlds, and are set up for each call.
ode::Handle geom_of(const Solid& solid, const Pose& pose, double growth, size_t slot) {
    using namespace ode;
    static std::array<std::array<Handle, 7>, 2> geoms{};
    Handle& geom = geoms[slot][static_cast<size_t>(solid.sort)];
    Quaternion rotation = pose.rotation;
    if (solid.sort == Sort::plane) {
        Vec3 normal = rotation * up;
        if (!geom) geom = dCreatePlane(nullptr, 0, 1, 0, 0);
        dGeomPlaneSetParams(geom, normal.x, normal.y, normal.z, dot(normal, pose.position) + growth);
        return geom;
    }
    if (solid.sort == Sort::sphere) {
        if (!geom) geom = dCreateSphere(nullptr, 1);
        dGeomSphereSetRadius(geom, solid.radius + growth);
    } else if (solid.sort == Sort::capsule) {
        if (!geom) geom = dCreateCapsule(nullptr, 1, 1);
        dGeomCapsuleSetParams(geom, solid.radius + growth, 2 * solid.half_length);
        // ODE's lies along z.
        rotation = rotation * rotation_by({pi / 2, 0, 0});
    } else {
        if (!geom) geom = dCreateBox(nullptr, 1, 1, 1);
        set(dGeomBoxSetLengths, geom, 2 * solid.hull->box.grown(growth).upper);
    }
    set(dGeomSetPosition, geom, pose.position);
    dGeomSetQuaternion(geom, reals_of(rotation).bytes);
    return geom;
}

void collide_in_ode(const Solid& a, Pose a_pose, const Solid& b, Pose b_pose, double margin,
                    std::vector<Point>& points) {
    // Far from the origin, single precision would lose the gap.
    Vec3 origin = std::exchange(a_pose.position, {});
    b_pose.position = b_pose.position - origin;
    if (b.sort == Sort::box && !is_round(a)) margin = box_margin + a.skin + b.skin;
    double a_growth = is_round(a) ? margin : b.sort == Sort::box ? margin / 2 : 0;
    ode::Handle first = geom_of(a, a_pose, a_growth, 0), second = geom_of(b, b_pose, margin - a_growth, 1);
    ode::with_real([&]<class Real>(Real) {
        std::array<ode::ContactGeom<Real>, 8> found;
        int count =
            ode::dCollide(first, second, static_cast<int>(found.size()), found.data(), sizeof found[0]);
        for (int i = 0; i < count; ++i) {
            Point point{ode::vector_at(found[i].position), -ode::vector_at(found[i].normal),
                        margin - found[i].depth};
            if (is_round(a)) {
                Vec3 axis = a_pose.rotation * up;
                double along = std::clamp(dot(point.position - a.radius * point.normal, axis), -a.half_length,
                                          a.half_length);
                point.position = along * axis + (a.radius + point.separation / 2) * point.normal;
            }
            point.position += origin;
            points.push_back(point);
        }
    });
}

Convex convex_of(const Solid& solid, const Pose& pose) {
    bool round = is_round(solid);
    return {pose,    round ? solid.radius : 0, solid.hull.get(),
            nullptr, solid.half_length,        round ? 0 : solid.radius};
}

void collide_with_plane(const Convex& convex, const Pose& plane, double margin, std::vector<Point>& points) {
    Vec3 normal = plane.rotation * up;
    for (Vec3 corner : convex.side(-normal).vertices) {
        double height = dot(corner - plane.position, normal);
        if (height < margin) points.push_back({corner - (height / 2) * normal, -normal, height});
    }
}

Box box_in(const Pose& frame, const Convex& convex) {
    auto reach = [&](double sign) {
        auto along = [&](Vec3 axis) {
            axis = frame.rotation * axis;
            return dot(axis, convex.farthest(sign * axis) - frame.position);
        };
        return Vec3{along({1, 0, 0}), along({0, 1, 0}), along({0, 0, 1})};
    };
    return Box{reach(-1), reach(1)}.grown(convex.radius);
}

// ODE's own meshes are solid from one side, and bump at inner edges.
void collide_with_mesh(const Convex& convex, const Mesh& mesh, const Pose& pose, double margin,
                       std::vector<Point>& points) {
    std::vector<std::vector<Point>> by_normal;
    std::vector<Point> found;
    mesh.each_near(box_in(pose, convex).grown(margin), [&](const Mesh::Triangle& indices) {
        std::array corners{mesh.vertices[indices[0]], mesh.vertices[indices[1]], mesh.vertices[indices[2]]};
        Convex triangle{.pose = pose, .triangle = &corners};
        found.clear();
        collide(convex, triangle, margin, found);
        if (found.empty()) return;
        Vec3 outward = -found[0].normal;
        if (mesh.is_shielded(indices, inverse(pose.rotation) * outward)) {
            // The triangle's face may still be touched, unless that makes a shallow contact a deep one.
            double depth = std::max(depth_of(found), 0.0);
            found.clear();
            collide_along(convex, triangle, -triangle.side(outward).normal, margin, found);
            if (found.empty() || depth_of(found) > 4 * depth + graze) return;
        }
        auto group = std::ranges::find_if(
            by_normal, [&](const auto& some) { return dot(some[0].normal, found[0].normal) > 0.99999; });
        std::ranges::copy(found,
                          std::back_inserter(group == by_normal.end() ? by_normal.emplace_back() : *group));
    });
    for (auto& group : by_normal) {
        keep_four(group);
        std::ranges::copy(group, std::back_inserter(points));
    }
}

}  // namespace

void collide(const Solid& first, const Pose& first_pose, const Solid& second, const Pose& second_pose,
             double margin, std::vector<Point>& points) {
    if (first.sort > second.sort) {
        collide(second, second_pose, first, first_pose, margin, points);
        for (Point& point : points) point.normal = -point.normal;
        return;
    }
    Convex a = convex_of(first, first_pose * first.pose), b = convex_of(second, second_pose * second.pose);
    double skins = first.skin + second.skin;
    margin += skins;
    if (second.sort == Sort::mesh) {
        collide_with_mesh(a, *second.mesh, b.pose, margin, points);
    } else {
        if (ode_collides(first.sort, second.sort)) {
            collide_in_ode(first, a.pose, second, b.pose, margin, points);
        } else if (second.sort == Sort::plane) {
            collide_with_plane(a, b.pose, margin, points);
        } else {
            collide(a, b, margin, points);
        }
        if (!points.empty() && grazes(a, b, points[0].normal)) points.clear();
        keep_four(points);
    }
    for (Point& point : points) point.separation -= skins;
}

}  // namespace shim
