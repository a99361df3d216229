#include "world/cylinder.hpp"

#include <span>

namespace shim {
namespace {

// PhysX keeps a contact's normal for some steps, and turns it with the prism. This cosine is wider than that.
constexpr double near_enough = 0.7;
constexpr double parallel = 0.9975;

// The direction from a cylinder to another round collider.
std::optional<Vec3> towards_round(const Pose& own, const Collider& other, const Pose& its, Vec3 outward) {
    Vec3 axis = own.rotation * Vec3{0, 1, 0}, apart = its.position - own.position;
    Vec3 along = its.rotation * (other.is_cylinder ? Vec3{0, 1, 0} : Vec3{1, 0, 0});
    bool crosses = other.kind != px::Kind::sphere && std::abs(dot(axis, along)) < parallel;
    Vec3 found = direction(crosses ? cross(axis, along) : apart - dot(apart, axis) * axis);
    if (dot(found, outward) < 0) found = -found;
    // A normal that leans along an axis is that of a rim or a cap.
    bool leans = std::abs(dot(outward, axis)) > 0.07 || (crosses && std::abs(dot(outward, along)) > 0.2);
    if (leans || dot(found, outward) < near_enough) return {};
    return found;
}

}  // namespace

void round_off(Bridge& bridge, const Meeting& meeting, size_t side) {
    const Pose &own = meeting.poses[side], &its = meeting.poses[1 - side];
    const Collider& other = *meeting.colliders[1 - side];
    double sign = side == 0 ? -1 : 1;
    Vec3 axis = own.rotation * Vec3{0, 1, 0}, outward = sign * bridge.normal;
    if (length(cross(outward, axis)) < 0.1) return;
    Vec3 on_axis = own.position + dot(bridge.ends[side] - own.position, axis) * axis;
    auto farthest = [&](Vec3 way) {
        return on_axis + meeting.colliders[side]->size.x * direction(way - dot(way, axis) * axis);
    };

    if (other.is_cylinder || other.kind == px::Kind::sphere || other.kind == px::Kind::capsule) {
        outward = towards_round(own, other, its, outward).value_or(outward);
    } else if (other.kind == px::Kind::box || other.kind == px::Kind::hull) {
        // If the cylinder is over a face, that face has the normal.
        auto [x, y, z] = other.size;
        std::array<Face, 6> of_box{{{{1, 0, 0}, x},
                                    {{-1, 0, 0}, x},
                                    {{0, 1, 0}, y},
                                    {{0, -1, 0}, y},
                                    {{0, 0, 1}, z},
                                    {{0, 0, -1}, z}}};
        std::span<const Face> faces = of_box;
        if (other.form) faces = other.form->faces;
        double scale = other.form ? x : 1;
        Vec3 facing = inverse(its.rotation) * -outward;
        double widest = -infinity;
        for (const Face& face : faces) {
            if (dot(face.normal, facing) < near_enough ||
                length(cross(its.rotation * face.normal, axis)) < 0.1)
                continue;
            Vec3 point = inverse(its.rotation) * (farthest(its.rotation * -face.normal) - its.position);
            double gap = dot(face.normal, point) - scale * face.offset;
            point += -gap * face.normal;
            auto holds = [&](const Face& each) {
                return dot(each.normal, point) < scale * each.offset + slop;
            };
            if (gap <= widest || !std::ranges::all_of(faces, holds)) continue;
            widest = gap;
            outward = its.rotation * -face.normal;
            bridge.ends[1 - side] = its * point;
        }
    }
    bridge.normal = sign * outward;
    bridge.ends[side] = farthest(outward);
}

}  // namespace shim
