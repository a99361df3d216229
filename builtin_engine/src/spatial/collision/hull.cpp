#include "spatial/collision/hull.h"

#include <bit>
#include <map>
#include <numeric>
#include <optional>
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

// A facet's roughness is at most these shares of its width and of the hull's inner radius. The first spans
// three degrees of a curve, which is less than one face of the roundest wheel that a hull can be.
constexpr float roughness_per_width = 0.007f, roughness_per_radius = 0.2f;
constexpr int max_facet_fits = 6;

// The corners of the points' shadow along `normal`, anticlockwise (Andrew's monotone chain, 1979).
std::vector<Vec> outline_of(std::vector<Vec> points, Vec normal) {
    const Vector<double> u = across(normal).as<double>(), v = cross(normal.as<double>(), u);
    const auto shadow = [&](Vec p) { return std::pair{dot(p.as<double>(), u), dot(p.as<double>(), v)}; };
    const auto turns_left = [&](Vec a, Vec b, Vec c) {
        const auto [ax, ay] = shadow(a);
        const auto [bx, by] = shadow(b);
        const auto [cx, cy] = shadow(c);
        return (bx - ax) * (cy - ay) > (by - ay) * (cx - ax);
    };
    std::ranges::stable_sort(points, {}, shadow);
    std::vector<Vec> outline;
    for (int half = 0; half < 2; ++half) {
        const std::size_t start = outline.size();
        for (Vec point : points) {
            while (outline.size() >= start + 2 && !turns_left(outline.end()[-2], outline.back(), point))
                outline.pop_back();
            outline.push_back(point);
        }
        outline.pop_back();
        std::ranges::reverse(points);
    }
    return outline;
}

// The least distance between two parallel lines that hold an outline.
float width_of(const std::vector<Vec>& outline, Vec normal) {
    if (outline.size() < 3) return 0;
    float width = INFINITY;
    for (std::size_t i = 0; i < outline.size(); ++i) {
        const Vec inward = unit(cross(normal, outline[(i + 1) % outline.size()] - outline[i]));
        float farthest = 0;
        for (Vec point : outline) farthest = std::max(farthest, dot(point - outline[i], inward));
        if (inward != Vec{}) width = std::min(width, farthest);
    }
    return width;
}

std::span<const Vec> corners_of(const Hull& hull, int face) {
    return std::span(hull.loops).subspan(hull.faces[face].first, hull.faces[face].count);
}

// Twice the area, along the normal.
Vec area_of(const Hull& hull, int face) {
    const std::span<const Vec> corners = corners_of(hull, face);
    Vec area{};
    for (std::size_t i = 2; i < corners.size(); ++i)
        area += cross(corners[i - 1] - corners[0], corners[i] - corners[0]);
    return area;
}

// What a hull has within some depth of its support plane.
struct Slab {
    Vec normal;
    float top, bottom;
    std::vector<int> faces;
    std::vector<Vec> outline;

    Slab(const Hull& hull, Vec direction, float depth)
        : normal(direction), top(hull.extent(direction)), bottom(top) {
        const auto within = [&](Vec point) { return dot(point, normal) >= top - depth; };
        for (int face = 0; face < int(hull.faces.size()); ++face) {
            if (dot(hull.faces[face].normal, normal) > 0 &&
                std::ranges::all_of(corners_of(hull, face), within))
                faces.push_back(face);
        }
        if (faces.size() < 2) return;
        for (Vec vertex : hull.vertices) {
            if (!within(vertex)) continue;
            outline.push_back(vertex);
            bottom = std::min(bottom, dot(vertex, normal));
        }
        outline = outline_of(std::move(outline), normal);
    }
};

// Levels a slab and thins it, until it is flat for its width or holds one face.
std::optional<Slab> flat_slab_around(const Hull& hull, int face, float depth) {
    Vec normal = hull.faces[face].normal;
    for (int fit = 0; fit < max_facet_fits; ++fit) {
        const Slab slab(hull, normal, depth);
        if (slab.outline.size() < 3) break;
        const float allowed = roughness_per_width * width_of(slab.outline, normal);
        if (fit > 0 && slab.top - slab.bottom <= allowed) return slab;
        if (fit > 0) depth = std::min(depth, allowed);
        Vec area{};
        for (int member : slab.faces) area += area_of(hull, member);
        normal = unit(area);
    }
    return {};
}

void add_facet(Hull& hull, const Slab& slab) {
    float level = 0;
    for (Vec corner : slab.outline) level += dot(corner, slab.normal) / float(slab.outline.size());
    for (int member : slab.faces) {
        Hull::Face& face = hull.faces[member];
        // A sliver along an edge is in two slabs.
        if (face.facet < 0 ||
            dot(face.normal, slab.normal) > dot(face.normal, hull.facets[face.facet].normal))
            face.facet = int(hull.facets.size());
    }
    const float roughness = std::max(slab.top - level, level - slab.bottom);
    hull.facets.push_back({slab.normal, roughness, int(hull.loops.size()), int(slab.outline.size())});
    for (Vec corner : slab.outline)
        hull.loops.push_back(corner + (level - dot(corner, slab.normal)) * slab.normal);
}

// Large faces go first, as their normals are the least disturbed.
void find_facets(Hull& hull) {
    float reach = 0;
    for (Vec vertex : hull.vertices) reach = std::max(reach, length(vertex - hull.centre));
    const float depth = std::min(roughness_per_width * 2 * reach, roughness_per_radius * hull.inner_radius);
    std::vector<int> seeds(hull.faces.size());
    std::iota(seeds.begin(), seeds.end(), 0);
    std::ranges::stable_sort(seeds, {}, [&](int face) { return -length(area_of(hull, face)); });
    const auto is_free = [&](int face) { return hull.faces[face].facet < 0; };
    for (int seed : seeds) {
        if (!is_free(seed)) continue;
        const std::optional<Slab> slab = flat_slab_around(hull, seed, depth);
        if (slab && std::ranges::count(slab->faces, seed) > 0) add_facet(hull, *slab);
    }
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
    find_facets(*this);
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
