// The Python face of planar::World. `_engine.pyi` names the fields of the tuples.
#include "python/finder_binding.h"
#include "python/planar_types.h"
#include "python/shortcuts_binding.h"
#include "python/world_binding.h"

namespace physplug::python {
namespace {

using namespace planar;

using OutlineFields = std::tuple<std::vector<Vec>, double, bool, bool>;
using JointFields =
    std::tuple<int, int, int, Point, Point, Vec, double, bool, bool, DriveFields, DriveFields>;

Outline outline_from(OutlineFields& fields) {
    auto& [vertices, radius, path, closed] = fields;
    return {std::move(vertices), float(radius), path, closed};
}

Joint joint_from(const JointFields& fields) {
    const auto& [kind, a, b, anchor_a, anchor_b, axis, angle, collide, holds, linear, angular] = fields;
    if (kind < 0 || kind >= joint_kind_count) throw std::invalid_argument("unknown kind of joint");
    Joint joint{.body_a = a,
                .body_b = b,
                .angle = float(angle),
                .axis = axis,
                .kind = JointKind(kind),
                .collide = collide,
                .holds = holds,
                .angular = drive_from(angular),
                .linear = drive_from(linear)};
    set_anchors(joint, anchor_a, anchor_b);
    return joint;
}

}  // namespace

void bind_planar_world(nb::module_& module) {
    nb::class_<PlanarWorld> c(module, "World2");
    WorldBinding<World>::bind(c, outline_from, joint_from);
    ShortcutsBinding<World>::bind(c, outline_from);
    FinderBinding<World, Space>::bind(c, outline_from);
}

}  // namespace physplug::python
