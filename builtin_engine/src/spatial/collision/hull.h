// A convex polyhedron, which any number of pieces may share.
#pragma once

#include <span>
#include <vector>

#include "core/archive.h"
#include "core/lanes.h"
#include "spatial/pose.h"

namespace physplug::spatial {

// The narrow phase uses only the lanes that every processor has.
namespace narrow = baseline;
using Wide = narrow::Real;
using WideVec = Vector<Wide>;

inline std::array<float, narrow::width> lanes_of(Wide values) {
    std::array<float, narrow::width> lanes;
    std::memcpy(lanes.data(), &values, sizeof values);
    return lanes;
}

struct Hull {
    static constexpr int max_vertices = 128, max_faces = 256, max_edges = 384;

    struct Face {
        Vec normal;
        float offset;
        int first, count;  // in `loops`
        int facet = -1;    // if it is part of one
    };
    struct Edge {
        Segment segment;  // it runs along left x right
        Vec left, right;  // the normals of its two faces
    };
    // A flat polygon that stands for faces which are nearly in one plane. A hull that rested on such slivers
    // one at a time would rock from each to the next, and walk.
    struct Facet {
        Vec normal;
        float roughness;   // how far the faces are from its plane
        int first, count;  // in `loops`
    };
    // The same as faces and edges, a register's width to a block. Spare lanes repeat the last.
    struct WideFace {
        WideVec normal;
        Wide offset;
    };
    struct WideEdge {
        WideVec start, left, right;
        Wide cosine;
    };

    std::vector<Vec> vertices, loops;
    std::vector<Face> faces;
    std::vector<Facet> facets;
    std::vector<Edge> edges;
    std::vector<WideVec> wide_vertices;
    std::vector<WideFace> wide_faces;
    std::vector<WideEdge> wide_edges;
    Vec centre{};
    float inner_radius = 0;  // of a sphere around the centre

    Hull() = default;
    // Each face is a loop of vertices, anticlockwise from outside, and has an outward normal.
    Hull(std::vector<Vec> points, const std::vector<std::vector<int>>& face_loops,
         const std::vector<Vec>& normals);

    bool operator==(const Hull& other) const { return loops == other.loops; }
    void transfer(Archive& archive) {
        archive(vertices, loops, faces, facets, edges, wide_vertices, wide_faces, wide_edges, centre,
                inner_radius);
    }

    // How far it reaches in a direction, and the vertex that does.
    float extent(Vec direction) const;
    Vec support(Vec direction) const;
    // Of the faces at that vertex, the one that looks most nearly that way.
    int face_towards(Vec direction) const;
    // The face whose plane a point is farthest outside.
    int face_under(Vec point) const;
    float height(int face, Vec point) const { return dot(faces[face].normal, point) - faces[face].offset; }
};

}  // namespace physplug::spatial
