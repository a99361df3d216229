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

BodySettings checked_body_settings(nb::handle spec) {
    BodySettings settings = body_settings(spec);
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

}  // namespace shim
