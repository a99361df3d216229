#include "spatial/collision/mesh.h"

#include <numeric>
#include <stdexcept>

namespace physplug::spatial {

Mesh::Mesh(std::vector<Vec> points, std::vector<Corners> corners)
    : vertices(std::move(points)), triangles(std::move(corners)) {
    struct Link {
        int from, to, side;  // the side is 3 * triangle + edge
        auto operator<=>(const Link&) const = default;
    };
    if (triangles.empty()) throw std::invalid_argument("a mesh needs a triangle");
    std::vector<Link> links;
    links.reserve(6 * triangles.size());
    for (int id = 0; id < int(triangles.size()); ++id) {
        const Corners& t = triangles[id];
        Box box = Box::empty();
        for (int i = 0; i < 3; ++i) {
            if (std::size_t(t[i]) >= vertices.size())
                throw std::invalid_argument("a triangle names a vertex that the mesh lacks");
            box = box.merged(box_around(vertices[t[i]], {}));
            links.push_back({t[i], t[(i + 1) % 3], 3 * id + i});
            links.push_back({t[(i + 1) % 3], t[i], 3 * id + i});
        }
        const auto side = [&](int i) { return vertices[t[i]].as<double>() - vertices[t[0]].as<double>(); };
        const Vector<double> area = cross(side(1), side(2));
        const double size = std::sqrt(dot(area, area));
        // A sliver that floats have flattened gets no normal, and touches nothing.
        normals.push_back(size > 0 ? ((1 / size) * area).as<float>() : Vec{});
        tree.insert(id, box.sanitised());
    }
    tree.refresh();

    std::sort(links.begin(), links.end());
    beyond_.assign(triangles.size(), {none, none, none});
    first_neighbour_.assign(vertices.size() + 1, 0);
    const auto take_beyond = [&](int side, int other) {
        beyond_[side / 3][side % 3] = triangles[other / 3][(other + 2) % 3];
    };
    for (std::size_t i = 0; i < links.size(); ++i) {
        const Link& link = links[i];
        if (i > 0 && links[i - 1].from == link.from && links[i - 1].to == link.to) {
            take_beyond(link.side, links[i - 1].side);
            take_beyond(links[i - 1].side, link.side);
            has_creases |= std::abs(dot(normals[link.side / 3], normals[links[i - 1].side / 3])) < 0.7f;
        } else {
            neighbours_.push_back(link.to);
            ++first_neighbour_[link.from + 1];
        }
    }
    std::partial_sum(first_neighbour_.begin(), first_neighbour_.end(), first_neighbour_.begin());
}

bool Mesh::is_exposed(int triangle, Vec normal) const {
    constexpr float flat = 0.01f;  // a slope, and so an angle
    const auto rises = [&](Vec way) {
        const float rise = dot(way, normal);
        return rise > 0 && rise * rise > flat * flat * dot(way, way);
    };
    const Corners& t = triangles[triangle];
    int top = 0;
    for (int i : {1, 2}) {
        if (dot(vertices[t[i]] - vertices[t[top]], normal) > 0) top = i;
    }
    const Vec tip = vertices[t[top]];
    for (int step : {1, 2}) {
        const Vec edge = vertices[t[(top + step) % 3]] - tip;
        if (rises(-edge)) continue;
        const int third = beyond_[triangle][step == 1 ? top : (top + 2) % 3];
        if (third == none) return true;
        const Vec way = vertices[third] - tip, along = unit(edge);
        if (!rises(way - dot(way, along) * along)) return true;
    }
    return std::none_of(neighbours_.begin() + first_neighbour_[t[top]],
                        neighbours_.begin() + first_neighbour_[t[top] + 1],
                        [&](int neighbour) { return rises(vertices[neighbour] - tip); });
}

}  // namespace physplug::spatial
