// A surface of triangles that is solid from both sides, and that any number of pieces may share.
#pragma once

#include "broad_phase/tree.h"
#include "spatial/pose.h"

namespace physplug::spatial {

struct Mesh {
    using Corners = std::array<int, 3>;

    std::vector<Vec> vertices;
    std::vector<Corners> triangles;
    std::vector<Vec> normals;
    Tree<3> tree;
    bool has_creases = false;  // some neighbours meet at more than 45 degrees

    Mesh() = default;
    // Triangles are neighbours where they name the same vertices.
    Mesh(std::vector<Vec> points, std::vector<Corners> corners);

    bool operator==(const Mesh& other) const {
        return vertices == other.vertices && triangles == other.triangles;
    }
    void transfer(Archive& archive) {
        archive(vertices, triangles, normals, tree, has_creases, beyond_, first_neighbour_, neighbours_);
    }

    const Box& bounds() const { return tree[tree.root()].box; }
    // Whether the edge or corner of a triangle that reaches farthest along `normal` stands out from the
    // surface around it. One that does not would snag what slides over it.
    bool is_exposed(int triangle, Vec normal) const;

private:
    std::vector<Corners> beyond_;  // for each edge, the third vertex of the triangle across it
    std::vector<int> first_neighbour_, neighbours_;  // the vertices that each shares an edge with
};

}  // namespace physplug::spatial
