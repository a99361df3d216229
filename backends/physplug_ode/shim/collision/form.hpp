// Hulls and triangle meshes. One object serves all the pieces that use it.
#pragma once

#include <vector>

#include "collision/box_tree.hpp"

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

    const Box& box() const { return tree_.box(); }

    template <class Visit>
    void each_near(const Box& box, Visit visit) const {
        tree_.each_near(box, [&](size_t triangle) { visit(triangles_[triangle]); });
    }

    // Whether a neighbour reaches farther along `normal` than the edge or corner that this triangle turns to
    // it.
    bool is_shielded(const Triangle& triangle, Vec3 normal) const;

    std::vector<Vec3> vertices;

private:
    std::vector<Triangle> triangles_;
    BoxTree<size_t> tree_;
    std::vector<std::vector<size_t>> triangles_at_;  // By vertex.
};

}  // namespace shim
