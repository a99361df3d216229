// A piece without its rounding, or a triangle of a mesh, placed in the frame in which two are compared.
#pragma once

#include "spatial/collision/convex.h"

namespace physplug::spatial {

// The side of a core that looks some way: a convex polygon, anticlockwise about its normal, or a segment.
struct Side {
    static constexpr int capacity = 2 * Hull::max_vertices + 8;

    int count = 0;
    Vec normal{};
    float roughness = 0;  // how far the true surface is from it
    Vec points[capacity];
};

struct Core {
    const Convex& convex;
    Pose pose;
    Vec corners[3], normal;  // of a mesh's triangle

    Core(const Convex& piece, const Pose& placed) : convex(piece), pose(placed) {}
    // In the mesh's own frame.
    Core(const Convex& piece, int triangle) : convex(piece), normal(piece.mesh->normals[triangle]) {
        for (int i = 0; i < 3; ++i) corners[i] = piece.mesh->vertices[piece.mesh->triangles[triangle][i]];
    }

    bool is(ShapeType type) const { return convex.type == type; }
    bool is_round() const { return convex.type >= ShapeType::capsule; }
    const Hull& hull() const { return *convex.hull; }
    Vec middle() const {
        return is(ShapeType::hull) ? pose(hull().centre) : is(ShapeType::mesh) ? corners[0] : pose.origin;
    }
    Segment spine() const {
        const Vec half = convex.half_length * pose.rotation.y;
        return {pose.origin - half, half + half};
    }
    Segment edge(int i) const { return {corners[i], corners[i == 2 ? 0 : i + 1] - corners[i]}; }
    // Whether a point is straight above or below the triangle.
    bool spans(Vec point) const;

    // The point that is farthest along a unit vector.
    Vec support(Vec direction) const;
    // `face` is a hull's, if it is known.
    void find_side(Vec direction, int face, Side& side) const;
};

}  // namespace physplug::spatial
