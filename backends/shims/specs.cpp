#include "specs.hpp"

#include <nanobind/stl/optional.h>

namespace shim {
namespace {

Matrix inertia_of(nb::handle inertia) {
    if (double i = 0; nb::try_cast(inertia, i)) return {{{i, 0, 0}, {0, i, 0}, {0, 0, i}}};
    return nb::cast<Matrix>(inertia);
}

}  // namespace

BodySettings body_settings(nb::handle spec) {
    return {
        .kind = choice<Kind>(spec, "kind", {"static", "movable", "dynamic"}),
        .mass = field<double>(spec, "mass"),
        .center = field<Vec3>(spec, "center"),
        .inertia = inertia_of(spec.attr("inertia")),
        .linear_damping = field<double>(spec, "linear_damping"),
        .angular_damping = field<double>(spec, "angular_damping"),
        .gravity_scale = field<double>(spec, "gravity_scale"),
        .bullet = field<bool>(spec, "bullet"),
        .can_sleep = field<bool>(spec, "can_sleep"),
        .enabled = field<bool>(spec, "enabled"),
    };
}

Mixing mixing(nb::handle world, const char* name) {
    return choice<Mixing>(world, name, {"geometric_mean", "average", "minimum", "maximum", "product"});
}

ShapeSettings shape_settings(nb::handle spec) {
    nb::object filter = spec.attr("filter");
    return {
        .friction = field<double>(spec, "friction"),
        .restitution = field<double>(spec, "restitution"),
        .category = field<unsigned>(filter, "category"),
        .mask = field<unsigned>(filter, "mask"),
        .group = field<int>(filter, "group"),
        .sensor = field<bool>(spec, "sensor"),
    };
}

Frames frames_of(nb::handle layout) {
    return {
        .core =
            choice<Core>(layout, "core", {"none", "ball", "rod", "slider", "fixed", "hinge", "universal"}),
        .first_anchor = field<Vec3>(layout, "first_anchor"),
        .second_anchor = field<Vec3>(layout, "second_anchor"),
        .axis = field<Vec3>(layout, "axis"),
        .second_axis = field<std::optional<Vec3>>(layout, "second_axis"),
        .reference = field<Quaternion>(layout, "reference"),
        .length = field<double>(layout, "length"),
    };
}

std::vector<Rule> rules_of(nb::handle layout) {
    std::vector<Rule> rules;
    for (nb::handle rule : layout.attr("rules")) {
        rules.push_back({
            .action = choice<Action>(rule, "action",
                                     {"lock", "limit", "spring", "motor", "servo", "rotor", "drive"}),
            .measure = choice<Measure>(rule, "measure",
                                       {"angle", "travel", "distance", "offset", "second_angle", "lean",
                                        "swing", "rotation", "spin"}),
            .axis = field<Vec3>(rule, "axis"),
            .target = field<double>(rule, "target"),
            .lower = field<double>(rule, "lower"),
            .upper = field<double>(rule, "upper"),
            .stiffness = field<double>(rule, "stiffness"),
            .damping = field<double>(rule, "damping"),
            .correction = field<double>(rule, "correction"),
            .max_force = field<double>(rule, "max_force"),
            .inertia = field<double>(rule, "inertia"),
            .speed = field<double>(rule, "speed"),
            .force = field<double>(rule, "force"),
            .min_force = field<double>(rule, "min_force"),
            .max_speed = field<double>(rule, "max_speed"),
        });
    }
    return rules;
}

Surface surface_of(nb::handle answer) {
    if (answer.is_none()) return {};
    return {
        .enabled = field<bool>(answer, "enabled"),
        .friction = field<std::optional<double>>(answer, "friction"),
        .restitution = field<std::optional<double>>(answer, "restitution"),
        .speed = field<double>(answer, "speed"),
    };
}

}  // namespace shim
