#include "spatial/collision/hull.h"

#include <bit>
#include <map>
#include <stdexcept>

namespace physplug::spatial {
namespace {

// Packs `field(item)`, a float or a vector, of the items from `first` on.
template <class Item, class Field>
auto packed(const std::vector<Item>& items, std::size_t first, Field field) {
    if constexpr (std::is_same_v<decltype(field(items[0])), Vec>) {
        return WideVec{packed(items, first, [&](const Item& item) { return field(item).x; }),
                       packed(items, first, [&](const Item& item) { return field(item).y; }),
                       packed(items, first, [&](const Item& item) { return field(item).z; })};
    } else {
        std::array<float, narrow::width> lanes;
        for (std::size_t i = 0; i < lanes.size(); ++i)
            lanes[i] = field(items[std::min(first + i, items.size() - 1)]);
        return std::bit_cast<Wide>(lanes);
    }
}

// The first of `count` items with the highest `score(block)`.
template <class Block, class Score>
int best_of(const std::vector<Block>& blocks, std::size_t count, Score score) {
    Wide scores[Hull::max_faces / narrow::width], highest = -INFINITY;
    for (std::size_t i = 0; i < blocks.size(); ++i) highest = max(highest, scores[i] = score(blocks[i]));
    const Wide best = std::ranges::max(lanes_of(highest));
    constexpr unsigned all = (1u << narrow::width) - 1;
    for (std::size_t i = 0; i < blocks.size(); ++i) {
        if (const unsigned found = all ^ bits(scores[i] < best))
            return int(std::min(i * narrow::width + std::countr_zero(found), count - 1));
    }
    return 0;
}

}  // namespace

Hull::Hull(std::vector<Vec> points, const std::vector<std::vector<int>>& face_loops,
           const std::vector<Vec>& normals)
    : vertices(std::move(points)) {
    const auto require = [](bool condition) {
        if (!condition)
            throw std::invalid_argument(
                "a hull needs 4 to 128 vertices, and a loop of them and a normal for each face");
    };
    require(vertices.size() >= 4 && vertices.size() <= max_vertices && face_loops.size() == normals.size() &&
            normals.size() >= 4 && normals.size() <= max_faces);
    for (Vec vertex : vertices) centre += (1.0f / float(vertices.size())) * vertex;
    inner_radius = INFINITY;
    std::map<std::pair<int, int>, Vec> open_edges;
    for (std::size_t face = 0; face < normals.size(); ++face) {
        const std::vector<int>& loop = face_loops[face];
        require(loop.size() >= 3 && loop.size() <= max_vertices);
        for (int index : loop) require(std::size_t(index) < vertices.size());
        const Vec normal = normals[face];
        faces.push_back({normal, dot(normal, vertices[loop[0]]), int(loops.size()), int(loop.size())});
        inner_radius = std::max(0.0f, std::min(inner_radius, -height(int(face), centre)));
        for (std::size_t i = 0; i < loop.size(); ++i) {
            const int from = loop[i], to = loop[(i + 1) % loop.size()];
            loops.push_back(vertices[from]);
            if (const auto twin = open_edges.find({to, from}); twin != open_edges.end()) {
                edges.push_back({{vertices[from], vertices[to] - vertices[from]}, normal, twin->second});
            } else {
                open_edges[{from, to}] = normal;
            }
        }
    }
    require(!edges.empty() && edges.size() <= max_edges);
    for (std::size_t i = 0; i < vertices.size(); i += narrow::width)
        wide_vertices.push_back(packed(vertices, i, [](Vec v) { return v; }));
    for (std::size_t i = 0; i < faces.size(); i += narrow::width) {
        wide_faces.push_back({packed(faces, i, [](const Face& f) { return f.normal; }),
                              packed(faces, i, [](const Face& f) { return f.offset; })});
    }
    for (std::size_t i = 0; i < edges.size(); i += narrow::width) {
        const WideVec left = packed(edges, i, [](const Edge& e) { return e.left; }),
                      right = packed(edges, i, [](const Edge& e) { return e.right; });
        wide_edges.push_back(
            {packed(edges, i, [](const Edge& e) { return e.segment.start; }), left, right, dot(left, right)});
    }
}

float Hull::extent(Vec direction) const {
    const WideVec d = direction.as<Wide>();
    Wide farthest = -INFINITY;
    for (const WideVec& block : wide_vertices) farthest = max(farthest, dot(block, d));
    return std::ranges::max(lanes_of(farthest));
}

Vec Hull::support(Vec direction) const {
    const WideVec d = direction.as<Wide>();
    return vertices[best_of(wide_vertices, vertices.size(), [&](const WideVec& v) { return dot(v, d); })];
}

int Hull::face_towards(Vec direction) const {
    const Vec tip = support(direction), size = magnitudes(tip) + magnitudes(centre);
    const WideVec d = direction.as<Wide>(), p = tip.as<Wide>();
    const Wide rounding = -1e-4f * (size.x + size.y + size.z + inner_radius);
    return best_of(wide_faces, faces.size(), [&](const WideFace& face) {
        return select(dot(face.normal, p) - face.offset > rounding, dot(face.normal, d), -2.0f);
    });
}

int Hull::face_under(Vec point) const {
    const WideVec p = point.as<Wide>();
    return best_of(wide_faces, faces.size(),
                   [&](const WideFace& face) { return dot(face.normal, p) - face.offset; });
}

}  // namespace physplug::spatial
