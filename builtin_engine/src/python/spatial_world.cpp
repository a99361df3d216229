// The Python face of spatial::World, and of the geometry that worlds share.
#include <nanobind/stl/array.h>

#include "python/finder_binding.h"
#include "python/float_tuples.h"
#include "python/shortcuts_binding.h"
#include "python/world_binding.h"
#include "spatial/world.h"

template <>
struct nanobind::detail::type_caster<physplug::spatial::Vec>
    : physplug::python::FloatTuple<physplug::spatial::Vec> {};
template <>
struct nanobind::detail::type_caster<physplug::spatial::Quat>
    : physplug::python::FloatTuple<physplug::spatial::Quat> {};

template <>
struct nanobind::detail::type_caster<physplug::spatial::Point>
    : physplug::python::FloatTuple<physplug::spatial::Point, double> {};

namespace physplug::python {
namespace {

using namespace spatial;

// Python holds these, so that a world's share of the geometry never needs the GIL to let go.
struct SharedHull {
    std::shared_ptr<const Hull> hull;
};
struct SharedMesh {
    std::shared_ptr<const Mesh> mesh;
};

using SolidFields =
    std::tuple<int, Vec, Quat, double, double, std::optional<SharedHull>, std::optional<SharedMesh>>;
using JointFields = std::tuple<int, int, int, Point, Point, Quat, Quat, double, double, bool, bool,
                               std::array<DriveFields, 4>>;

std::vector<Vec> vectors_from(const In<Vec>& array) {
    std::vector<Vec> vectors(array.shape(0));
    for (std::size_t i = 0; i < vectors.size(); ++i) vectors[i] = row_of<Vec>(array.data(), i);
    return vectors;
}

Convex solid_from(SolidFields& fields) {
    const auto& [type, position, rotation, radius, half_length, hull, mesh] = fields;
    if (type < 0 || type > int(ShapeType::sphere)) throw std::invalid_argument("unknown type of solid");
    Convex convex{{.type = ShapeType(type), .half_length = float(half_length), .local = {position, rotation}},
                  hull ? hull->hull : nullptr,
                  mesh ? mesh->mesh : nullptr};
    (convex.type == ShapeType::cylinder ? convex.rim : convex.radius) = float(radius);
    return convex;
}

Joint joint_from(const JointFields& fields) {
    const auto& [kind, a, b, anchor_a, anchor_b, frame_a, frame_b, angle, steering, collide, holds, drives] =
        fields;
    if (kind < 0 || kind >= joint_kind_count) throw std::invalid_argument("unknown kind of joint");
    Joint joint{.body_a = a,
                .body_b = b,
                .steering = float(steering),
                .kind = JointKind(kind),

                .angle = float(angle),

                .collide = collide,
                .holds = holds,
                .frame_a = frame_a,
                .frame_b = frame_b,
                .angular = drive_from(drives[1]),
                .linear = drive_from(drives[0]),
                .second = drive_from(drives[2]),
                .rest = drive_from(drives[3]),
                .axis = frame_a({1, 0, 0})};
    set_anchors(joint, anchor_a, anchor_b);
    return joint;
}

}  // namespace

void bind_spatial_world(nb::module_& module) {
    nb::class_<SharedHull>(module, "Hull")
        .def("__init__", [](SharedHull* self, const In<Vec>& vertices,
                            const std::vector<std::vector<int>>& faces, const In<Vec>& normals) {
            new (self)
                SharedHull{std::make_shared<Hull>(vectors_from(vertices), faces, vectors_from(normals))};
        });
    nb::class_<SharedMesh>(module, "Mesh")
        .def("__init__",
             [](SharedMesh* self, const In<Vec>& vertices, const Input<std::int32_t, -1, 3>& triangles) {
                 std::vector<Mesh::Corners> corners(triangles.shape(0));
                 for (std::size_t i = 0; i < corners.size(); ++i)
                     corners[i] = {triangles(i, 0), triangles(i, 1), triangles(i, 2)};
                 new (self) SharedMesh{std::make_shared<Mesh>(vectors_from(vertices), std::move(corners))};
             });
    nb::class_<Guarded<World>> c(module, "World3");
    WorldBinding<World>::bind(c, solid_from, joint_from);
    ShortcutsBinding<World>::bind(c, solid_from);
    FinderBinding<World, Space>::bind(c, solid_from);
}

}  // namespace physplug::python
