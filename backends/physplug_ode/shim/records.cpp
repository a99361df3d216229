#include "records.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/vector.h>

#include <cstdio>

namespace shim {
namespace {

// To the broad phase, a plane is a box of this size.
constexpr double plane_size = 1e8;

void require_in_range(double value, const char* what) {
    if (value > 1 / largest_number() && value < largest_number()) return;
    char message[100];
    std::snprintf(message, sizeof message, "ODE cannot take %s of %g.", what, value);
    throw std::invalid_argument(message);
}

Matrix inertia_of(nb::handle inertia) {
    if (double i = 0; nb::try_cast(inertia, i)) return {{{i, 0, 0}, {0, i, 0}, {0, 0, i}}};
    return nb::cast<Matrix>(inertia);
}

void read_outline(nb::handle part, Piece& piece) {
    Outline& outline = piece.outline;
    const auto& vertices = outline.vertices = field<std::vector<Vec3>>(part, "vertices");
    if (vertices.empty() || vertices.size() > Outline::max_vertices) throw std::invalid_argument("vertices");
    outline.radius = field<double>(part, "radius");
    outline.skin = field<double>(part, "skin");
    outline.onward = {field<std::optional<Vec3>>(part, "before"), field<std::optional<Vec3>>(part, "after")};

    piece.core = {vertices[0], vertices[0]};
    double width = infinity;
    for (size_t i = 0; i < vertices.size(); ++i) {
        Vec3 normal = across(direction(vertices[(i + 1) % vertices.size()] - vertices[i]));
        outline.normals.push_back(normal);
        piece.core = piece.core.with(vertices[i]);
        double behind = 0;
        for (Vec3 other : vertices) behind = std::max(behind, dot(normal, vertices[i] - other));
        width = std::min(width, behind);
    }
    piece.rounding = outline.radius + outline.skin;
    piece.thickness = width / 2 + piece.rounding;
}

template <class Form>
std::shared_ptr<const Form> form_of(nb::handle part, const char* name) {
    return field<std::optional<std::shared_ptr<Form>>>(part, name).value_or(nullptr);
}

void read_solid(nb::handle part, Piece& piece) {
    const Solid& solid = piece.solid.emplace(Solid{
        .sort = choice<Sort>(part, "sort", {"sphere", "capsule", "box", "cylinder", "hull", "plane", "mesh"}),
        .pose = {field<Vec3>(part, "position"), field<Quaternion>(part, "rotation")},
        .radius = field<double>(part, "radius"),
        .half_length = field<double>(part, "half_length"),
        .skin = field<double>(part, "skin"),
        .hull = form_of<Hull>(part, "hull"),
        .mesh = form_of<Mesh>(part, "mesh"),
    });
    double r = solid.radius, y = solid.half_length;
    piece.rounding = solid.skin;
    switch (solid.sort) {
        case Sort::sphere:
        case Sort::capsule:
            piece.core = {{0, -y, 0}, {0, y, 0}};
            piece.thickness = piece.rounding += r;
            break;
        case Sort::cylinder:
            piece.core = {{-r, -y, -r}, {r, y, r}};
            piece.thickness = std::min(r, y);
            break;
        case Sort::box:
        case Sort::hull:
            piece.core = solid.hull->box;
            piece.thickness = solid.hull->width / 2;
            break;
        case Sort::plane:
            piece.core = {{-plane_size, -plane_size, -plane_size}, {plane_size, 0, plane_size}};
            piece.thickness = plane_size;
            break;
        case Sort::mesh:
            piece.core = solid.mesh->box();
    }
    piece.core = piece.core.placed(solid.pose);
}

}  // namespace

BodySettings body_settings(nb::handle spec) {
    BodySettings settings{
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
    if (settings.kind != Kind::dynamic) return settings;
    require_in_range(settings.mass, "a mass");
    if (settings.inertia != Matrix{}) require_in_range(settings.inertia[2].z, "an inertia");
    return settings;
}

Pieces pieces_of(nb::iterable parts, bool planar) {
    Pieces pieces;
    for (nb::handle part : parts) {
        Piece& piece = *pieces.emplace_back(std::make_unique<Piece>());
        planar ? read_outline(part, piece) : read_solid(part, piece);
        require_in_range(length(piece.core.lower) + length(piece.core.upper) + piece.rounding, "a size");
        piece.thickness = std::max(piece.thickness, slop);
    }
    return pieces;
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
            .action = choice<Action>(rule, "action", {"lock", "limit", "spring", "motor", "servo"}),
            .measure = choice<Measure>(
                rule, "measure",
                {"angle", "travel", "distance", "offset", "second_angle", "lean", "swing", "rotation"}),
            .axis = field<Vec3>(rule, "axis"),
            .target = field<double>(rule, "target"),
            .lower = field<double>(rule, "lower"),
            .upper = field<double>(rule, "upper"),
            .stiffness = field<double>(rule, "stiffness"),
            .damping = field<double>(rule, "damping"),
            .correction = field<double>(rule, "correction"),
            .max_force = field<double>(rule, "max_force"),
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
