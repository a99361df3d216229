#include "collision/form.hpp"

namespace shim {
namespace {

std::vector<BoxTree<size_t>::Leaf> leaves_of(const std::vector<Vec3>& vertices,
                                             const std::vector<Mesh::Triangle>& triangles) {
    std::vector<BoxTree<size_t>::Leaf> leaves;
    for (auto [a, b, c] : triangles) {
        Box box{vertices.at(a), vertices.at(a)};
        leaves.push_back({box.with(vertices.at(b)).with(vertices.at(c)), leaves.size()});
    }
    return leaves;
}

}  // namespace

Hull::Hull(std::vector<Vec3> corners, std::vector<std::vector<size_t>> loops, std::vector<Vec3> outward)
    : vertices(std::move(corners)),
      faces(std::move(loops)),
      normals(std::move(outward)),
      box{vertices.at(0), vertices.at(0)} {
    for (Vec3 vertex : vertices) box = box.with(vertex);
    for (size_t i = 0; i < faces.size(); ++i) {
        double behind = 0;
        for (Vec3 vertex : vertices)
            behind = std::max(behind, dot(normals.at(i), vertices.at(faces[i].at(0)) - vertex));
        width = std::min(width, behind);
    }
}

Mesh::Mesh(std::vector<Vec3> corners, std::vector<Triangle> faces)
    : vertices(std::move(corners)),
      triangles_(std::move(faces)),
      tree_(leaves_of(vertices, triangles_)),
      triangles_at_(vertices.size()) {
    for (size_t i = 0; i < triangles_.size(); ++i) {
        for (size_t vertex : triangles_[i]) triangles_at_[vertex].push_back(i);
    }
}

bool Mesh::is_shielded(const Triangle& triangle, Vec3 normal) const {
    constexpr double level = 1e-4;
    size_t top = std::ranges::max(triangle, {}, [&](size_t i) { return dot(normal, vertices[i]); });
    auto slope_to = [&](size_t i) { return dot(normal, direction(vertices[i] - vertices[top], {})); };
    for (size_t index : triangles_at_[top]) {
        const Triangle& neighbour = triangles_[index];
        bool shares_it = std::ranges::all_of(
            triangle, [&](size_t i) { return slope_to(i) < -level || std::ranges::count(neighbour, i); });
        if (shares_it && std::ranges::any_of(neighbour, [&](size_t i) { return slope_to(i) > level; }))
            return true;
    }
    return false;
}

}  // namespace shim
