#include "collision/form.hpp"

namespace shim {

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
    : vertices(std::move(corners)), triangles_(std::move(faces)), triangles_at_(vertices.size()) {
    add_nodes(0, triangles_.size());
    for (size_t i = 0; i < triangles_.size(); ++i) {
        for (size_t vertex : triangles_[i]) triangles_at_[vertex].push_back(i);
    }
}

void Mesh::add_nodes(size_t first, size_t last) {
    Vec3 some = vertices.at(triangles_.at(first)[0]);
    Box box{some, some};
    for (size_t i = first; i < last; ++i) {
        for (size_t vertex : triangles_[i]) box = box.with(vertices.at(vertex));
    }
    size_t index = nodes_.size();
    nodes_.push_back({box, first});
    if (last - first > 1) {
        Vec3 size = box.upper - box.lower;
        auto longest = size.x >= std::max(size.y, size.z) ? &Vec3::x : size.y >= size.z ? &Vec3::y : &Vec3::z;
        size_t middle = (first + last) / 2;
        Triangle* all = triangles_.data();
        std::ranges::nth_element(all + first, all + middle, all + last, {}, [&](const Triangle& t) {
            return vertices[t[0]].*longest + vertices[t[1]].*longest + vertices[t[2]].*longest;
        });
        add_nodes(first, middle);
        add_nodes(middle, last);
    }
    nodes_[index].end = nodes_.size();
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
