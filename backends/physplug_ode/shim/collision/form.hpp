// Hulls and triangle meshes. One object serves all the pieces that use it.
#pragma once

#include <vector>

#include "algebra.hpp"

namespace shim {

struct Hull {
    Hull(std::vector<Vec3> corners, std::vector<std::vector<size_t>> loops, std::vector<Vec3> outward);

    std::vector<Vec3> vertices;
    std::vector<std::vector<size_t>> faces;  // Counter-clockwise from outside.
    std::vector<Vec3> normals;
    Box box;
    double width = infinity;  // The least, across its faces.
};

class Mesh {
public:
    using Triangle = std::array<size_t, 3>;

    Mesh(std::vector<Vec3> corners, std::vector<Triangle> faces);

    const Box& box() const { return nodes_[0].box; }

    template <class Visit>
    void each_near(const Box& box, Visit visit) const {
        for (size_t i = 0; i < nodes_.size();) {
            const Node& node = nodes_[i];
            bool meets = node.box.meets(box);
            if (meets && node.end == i + 1) visit(triangles_[node.triangle]);
            i = meets ? i + 1 : node.end;
        }
    }

    // Whether a neighbour reaches farther along `normal` than the edge or corner that this triangle turns to
    // it.
    bool is_shielded(const Triangle& triangle, Vec3 normal) const;

    std::vector<Vec3> vertices;

private:
    // A tree of boxes in depth-first order. A node's descendants stand before `end`.
    struct Node {
        Box box;
        size_t triangle = 0, end = 0;
    };

    void add_nodes(size_t first, size_t last);

    std::vector<Triangle> triangles_;
    std::vector<Node> nodes_;
    std::vector<std::vector<size_t>> triangles_at_;  // By vertex.
};

}  // namespace shim
