// Polyhedra take the separating axis test, with pairs of edges pruned on the Gauss map (Gregorius, 2013).
// Curved cores take their nearest points.
#include "spatial/collision/axes.h"

#include <bit>

#include "spatial/collision/distance.h"

namespace physplug::spatial {
namespace {

float preference(const Core& b) {
    const float size = b.convex.inner_radius;
    return std::clamp(axis_preference, least_preference * size, most_preference * size);
}

// The axis on an edge's arc of normals that is at right angles to another edge, given the heights of the
// arc's two ends along that one. Unlike the edges' cross product, it always points outward.
Vec on_arc(const Hull::Edge& edge, float left, float right) {
    return unit(std::abs(right) * edge.left + std::abs(left) * edge.right);
}

template <class Visit>
void for_each_lane(unsigned lanes, std::size_t block, std::size_t count, Visit visit) {
    for (; lanes != 0; lanes &= lanes - 1) {
        if (const std::size_t i = block * narrow::width + std::countr_zero(lanes); i < count) visit(int(i));
    }
}

// One hull's view of another, in its own frame. No axis separates the two by more than it separates this
// hull from a sphere inside the other, which rules out most faces and edges at a glance. A point near where
// they meet rules out more than the inner sphere does.
struct View {
    const Hull &own, &other;
    Pose pose;  // of the other
    Vec centre;
    float radius;
    int best_face = none;
    float best = -INFINITY;

    View(const Hull& viewer, const Hull& viewed, const Pose& placed, const Vec* witness)
        : own(viewer),
          other(viewed),
          pose(placed),
          centre(pose(witness ? *witness : other.centre)),
          radius(witness ? 0 : other.inner_radius) {
        // A witness on a facet may be outside its hull.
        for (const Hull::Facet& facet : other.facets)
            radius = witness ? std::min(radius, -facet.roughness) : radius;
    }

    // The other's lowest point along a direction.
    float depth(Vec direction) const {
        return dot(direction, pose.origin) - other.extent(-pose.rotation.undo(direction));
    }

    void try_face(int face) {
        const float separation = depth(own.faces[face].normal) - own.faces[face].offset;
        if (separation > best) {
            best = separation;
            best_face = face;
        }
    }

    void try_faces_above(float least) {
        const WideVec p = centre.as<Wide>();
        const int first = best_face;
        for (std::size_t i = 0; i < own.wide_faces.size(); ++i) {
            const Hull::WideFace& block = own.wide_faces[i];
            const auto promising = dot(block.normal, p) - block.offset > std::max(least, best) + radius;
            for_each_lane(bits(promising), i, own.faces.size(), [&](int face) {
                if (face != first) try_face(face);
            });
        }
    }

    template <class Visit>
    void for_each_edge_above(float least, Visit visit) const {
        const WideVec p = centre.as<Wide>();
        const Wide bar = least + radius;
        for (std::size_t i = 0; i < own.wide_edges.size(); ++i) {
            const Hull::WideEdge& edge = own.wide_edges[i];
            const Wide l = dot(edge.left, p - edge.start), r = dot(edge.right, p - edge.start),
                       c = edge.cosine;
            const Wide past_left = l - c * r, past_right = r - c * l;
            // The height peaks inside the arc if the centre is beyond both faces' ends.
            const auto peaks = (min(past_left, past_right) > 0.0f) &
                               (l * past_left + r * past_right > bar * bar * (1.0f - c * c));
            for_each_lane(bits(peaks | (max(l, r) > bar)), i, own.edges.size(),
                          [&](int index) { visit(own.edges[index]); });
        }
    }
};

void take_edges(Axis& axis, Vec normal, float separation, const Segment& a, const Segment& b) {
    axis = {.normal = normal, .separation = separation, .points = nearest_points(a, b)};
    const Vec between = axis.points.on_b - axis.points.on_a, aside = between - dot(between, normal) * normal;
    axis.has_points = dot(aside, aside) <= 1e-6f * std::min(dot(a.delta, a.delta), dot(b.delta, b.delta));
}

// A is at the origin.
Axis between_hulls(const Core& a, const Core& b, float limit, const Hint& hint) {
    View from_a(a.hull(), b.hull(), b.pose, hint.has_witnesses ? &hint.witnesses.on_b : nullptr);
    from_a.try_face(a.hull().face_under(from_a.centre));
    const auto face_of_a = [&] {
        const int face = std::max(from_a.best_face, 0);
        return Axis{.normal = a.hull().faces[face].normal, .separation = from_a.best, .face_a = face};
    };
    if (!(from_a.best <= limit) || from_a.best_face == none) return face_of_a();
    View from_b(b.hull(), a.hull(), b.pose.undo(Pose{}), hint.has_witnesses ? &hint.witnesses.on_a : nullptr);
    from_b.try_face(b.hull().face_under(from_b.centre));
    if (from_b.best <= limit) from_a.try_faces_above(from_b.best - preference(b));
    if (from_b.best <= limit && from_a.best <= limit) from_b.try_faces_above(from_a.best + preference(b));
    Axis axis = face_of_a();
    if (from_b.best > from_a.best + preference(b))
        axis = {.normal = -b.pose.rotation(b.hull().faces[from_b.best_face].normal),
                .separation = from_b.best,
                .face_b = from_b.best_face};
    if (axis.separation > limit) return axis;

    float bar = axis.separation + preference(b);
    // B's edges that are worth trying, also a register's width to a block. Spare lanes are zero.
    struct Block {
        float numbers[9][narrow::width];
    } blocks[Hull::max_edges / narrow::width];
    Segment theirs[Hull::max_edges];
    std::size_t count = 0;
    from_b.for_each_edge_above(bar, [&](const Hull::Edge& edge) {
        const Axes<float>& turn = b.pose.rotation;
        const Vec along = turn(edge.segment.delta), left = turn(edge.left), right = turn(edge.right);
        const float numbers[] = {along.x, along.y, along.z, left.x, left.y,
                                 left.z,  right.x, right.y, right.z};
        Block& block = blocks[count / narrow::width];
        if (count % narrow::width == 0) block = {};
        for (int i = 0; i < 9; ++i) block.numbers[i][count % narrow::width] = numbers[i];
        theirs[count++] = {b.pose(edge.segment.start), along};
    });
    if (count == 0) return axis;
    from_a.for_each_edge_above(bar, [&](const Hull::Edge& p) {
        const WideVec along = p.segment.delta.as<Wide>(), left = p.left.as<Wide>(),
                      right = p.right.as<Wide>();
        for (std::size_t i = 0; i * narrow::width < count; ++i) {
            const auto [q_along, q_left, q_right] = std::bit_cast<Axes<Wide>>(blocks[i]);
            const Wide rise = dot(right, q_along), their_rise = dot(q_left, along);
            const auto arcs_cross = max(max(dot(left, q_along) * rise, their_rise * dot(q_right, along)),
                                        their_rise * rise) < 0.0f;
            for_each_lane(bits(arcs_cross), i, count, [&](int index) {
                const Segment& q = theirs[index];
                const Vec normal = on_arc(p, dot(p.left, q.delta), dot(p.right, q.delta));
                if (!(dot(normal, q.start - p.segment.start) > bar) || normal == Vec{}) return;
                // Edges that are nearly parallel give any axis at all, so it is measured in full.
                const float separation = from_a.depth(normal) - dot(normal, p.segment.start);
                if (separation > bar) take_edges(axis, normal, bar = separation, p.segment, q);
            });
        }
    });
    return axis;
}

// Improves on the triangle's own normal.
void try_hull_on_triangle(const Core& a, const Core& b, float limit, Axis& axis) {
    const Hull& hull = b.hull();
    const Vec corners[] = {b.pose.undo(a.corners[0]), b.pose.undo(a.corners[1]), b.pose.undo(a.corners[2])};
    const auto lowest = [&](Vec way) {
        return std::min({dot(way, corners[0]), dot(way, corners[1]), dot(way, corners[2])});
    };
    float bar = axis.separation + preference(b);
    for (int i = 0; i < int(hull.faces.size()); ++i) {
        const float separation = lowest(hull.faces[i].normal) - hull.faces[i].offset;
        if (separation > bar)
            axis = {.normal = -b.pose.rotation(hull.faces[i].normal),
                    .separation = bar = separation,
                    .face_b = i};
    }
    if (axis.face_b != none) bar += preference(b);
    for (int side = 0; side < 3 && axis.separation <= limit; ++side) {
        const WideVec along = (corners[(side + 1) % 3] - corners[side]).as<Wide>();
        for (std::size_t i = 0; i < hull.wide_edges.size(); ++i) {
            const Wide left = dot(hull.wide_edges[i].left, along),
                       right = dot(hull.wide_edges[i].right, along);
            for_each_lane(bits(left * right < 0.0f), i, hull.edges.size(), [&](int index) {
                const Hull::Edge& edge = hull.edges[index];
                const Vec way = on_arc(edge, lanes_of(left)[index % narrow::width],
                                       lanes_of(right)[index % narrow::width]);
                const float separation = lowest(way) - dot(way, edge.segment.start);
                if (!(separation > bar) || way == Vec{}) return;
                take_edges(axis, -b.pose.rotation(way), bar = separation, a.edge(side),
                           {b.pose(edge.segment.start), b.pose.rotation(edge.segment.delta)});
            });
        }
    }
}

Axis through(const PointPair& points, Vec otherwise) {
    const Vec between = points.on_b - points.on_a, normal = unit(between);
    return {.normal = normal == Vec{} ? otherwise : normal,
            .separation = dot(between, normal),
            .has_points = true,
            .points = points};
}

void try_spine_on_triangle(const Core& a, const Core& b, float limit, Axis& axis) {
    const Segment spine = b.spine();
    const Vec up = axis.normal, ends[] = {spine.start, spine.end()};
    const float heights[] = {dot(ends[0] - a.corners[0], up), dot(ends[1] - a.corners[0], up)};
    if (heights[0] * heights[1] < 0 && a.spans(spine.at(heights[0] / (heights[0] - heights[1])))) return;
    PointPair nearest{};
    float least = INFINITY;
    const auto offer = [&](const PointPair& points) {
        const float square = dot(points.on_b - points.on_a, points.on_b - points.on_a);
        if (square < least) {
            least = square;
            nearest = points;
        }
    };
    bool outside[2]{};
    for (int i = 0; i < 3; ++i) {
        const Segment edge = a.edge(i);
        const Vec outward = cross(edge.delta, a.normal);
        const float first = dot(ends[0] - edge.start, outward), second = dot(ends[1] - edge.start, outward);
        const float clear = std::min(first, second);
        if (clear > 0 && clear * clear > limit * limit * dot(outward, outward)) {
            axis = {.normal = unit(outward), .separation = clear / length(outward)};
            return;
        }
        outside[0] |= first > 0;
        outside[1] |= second > 0;
        if (first > 0 || second > 0) offer(nearest_points(edge, spine));
    }
    for (int i = 0; i < 2; ++i) {
        if (!outside[i]) offer({ends[i] - heights[i] * up, ends[i]});
    }
    if (least < INFINITY) axis = through(nearest, up);
}

void offer(const Core& a, const Core& b, Vec direction, Axis& axis) {
    Vec normal = unit(direction);
    if (normal == Vec{}) return;
    const float separation = dot(normal, b.support(-normal) - a.support(normal));
    if (separation > axis.separation) axis = {.normal = normal, .separation = separation};
}

// The likely axes of a pair in which B is a cylinder, or a round core that has sunk into A.
void try_likely_axes(const Core& a, const Core& b, Axis& axis) {
    const auto either_way = [&](Vec direction) {
        offer(a, b, direction, axis);
        offer(a, b, -direction, axis);
    };
    if (a.is(ShapeType::hull)) {
        for (int i = 0; i < int(a.hull().faces.size()); ++i) {
            if (a.hull().height(i, b.pose.origin) <= axis.separation) continue;
            const Vec normal = a.hull().faces[i].normal, lowest = b.support(-normal);
            const float separation = a.hull().height(i, lowest);
            if (separation > axis.separation)
                axis = {.normal = normal,
                        .separation = separation,
                        .face_a = i,
                        .points = {lowest - separation * normal, lowest}};
        }
        const Vec foot = axis.points.on_a;
        axis.has_points =
            a.hull().height(a.hull().face_under(foot), foot) < 1e-3f * preference(b) + 1e-6f * length(foot);
        if (axis.has_points && (b.is(ShapeType::sphere) || axis.separation > -0.1f * b.convex.inner_radius))
            return;
        axis.has_points = false;
    } else if (a.is(ShapeType::cylinder)) {
        const PointPair points = nearest_points(a.spine(), b.spine());
        const Vec between = points.on_b - points.on_a, radial = unit({between.x, 0, between.z});
        offer(a, b, radial == Vec{} ? Vec{1, 0, 0} : radial, axis);
        either_way(a.pose.rotation.y);
    }
    if (b.is(ShapeType::cylinder)) either_way(b.pose.rotation.y);
}

// Lifts B clear along an axis, and takes the direction between the nearest points as the next. No round
// makes the overlap deeper, and they end at a local minimum.
void refine(const Core& a, const Core& b, Axis& axis) {
    const float clearance = 0.2f * b.convex.inner_radius;
    for (int round = 0; round < 4; ++round) {
        const Vec lift = std::max(clearance - axis.separation, 0.0f) * axis.normal;
        const std::optional<ClosestPoints> near = closest_points(a, b, lift, axis.normal);
        if (!near) return;
        const float separation = dot(near->normal, b.support(-near->normal) - a.support(near->normal));
        const bool improves = separation > axis.separation + 0.1f * preference(b);
        if (improves) axis = {.normal = near->normal, .separation = separation};
        axis.has_points = true;
        axis.points = near->points;
        if (!improves || lift == Vec{}) return;
    }
}

// From a triangle's corners and edges to a cylinder's wall. Without these, one that only grazes a triangle
// that is edge-on to it would seem to be deep behind its face.
void try_wall_on_triangle(const Core& a, const Core& b, Axis& axis) {
    const Vec along = b.pose.rotation.y;
    for (int i = 0; i < 3; ++i) {
        const Vec to_middle = b.pose.origin - a.corners[i];
        const Vec square_on = cross(a.edge(i).delta, along);
        offer(a, b, to_middle - dot(to_middle, along) * along, axis);
        offer(a, b, dot(square_on, to_middle) < 0 ? -square_on : square_on, axis);
    }
}

Axis from_triangle(const Core& a, const Core& b, float limit) {
    const Vec up = dot(b.middle() - a.corners[0], a.normal) < 0 ? -a.normal : a.normal,
              lowest = b.support(-up);
    const float height = dot(lowest - a.corners[0], up);
    Axis axis{.normal = up,
              .separation = a.normal == Vec{} ? INFINITY : height,
              .points = {lowest - height * up, lowest}};
    if (!(axis.separation <= limit)) return axis;
    // Far below the plane, the lowest point may as well be reaching around the triangle.
    axis.has_points = height > (b.is_round() ? -1e-8f : -0.25f) * b.convex.inner_radius && a.spans(lowest);
    if (axis.has_points) return axis;
    if (b.is(ShapeType::hull)) {
        try_hull_on_triangle(a, b, limit, axis);
    } else if (b.is_round()) {
        try_spine_on_triangle(a, b, limit, axis);
    } else {
        for (int i = 0; i < 3; ++i) offer(a, b, cross(a.edge(i).delta, a.normal), axis);
        try_likely_axes(a, b, axis);
        if (axis.separation < -0.01f * b.convex.inner_radius) try_wall_on_triangle(a, b, axis);
        if (axis.separation <= limit) refine(a, b, axis);
    }
    return axis;
}

}  // namespace

Axis best_axis(const Core& a, const Core& b, float limit, const Hint& hint) {
    if (a.is(ShapeType::mesh)) return from_triangle(a, b, limit);
    if (a.is(ShapeType::plane)) {
        const Vec lowest = b.support({0, -1, 0});
        return {.separation = lowest.y, .has_points = true, .points = {{lowest.x, 0, lowest.z}, lowest}};
    }
    if (hint.axis != Vec{} && !a.is_round()) {
        const Vec n = hint.axis;
        const float separation =
            (b.is(ShapeType::hull) ? dot(n, b.pose.origin) - b.hull().extent(-b.pose.rotation.undo(n))
                                   : dot(n, b.support(-n))) -
            (a.is(ShapeType::hull) ? a.hull().extent(n) : dot(n, a.support(n)));
        if (separation > hint.enough) return {.normal = unit(n), .separation = separation};
    }
    if (b.is(ShapeType::hull)) return between_hulls(a, b, limit, hint);
    if (a.is_round()) {
        const Vec apart = unit(cross(a.pose.rotation.y, b.pose.rotation.y));
        return through(nearest_points(a.spine(), b.spine()), apart == Vec{} ? Vec{1, 0, 0} : apart);
    }
    Axis axis;
    if (b.is_round()) {
        const Vec guess = a.is(ShapeType::hull) ? a.hull().faces[a.hull().face_under(b.pose.origin)].normal
                                                : unit(b.pose.origin);
        if (const std::optional<ClosestPoints> near = closest_points(a, b, {}, guess))
            return {.normal = near->normal,
                    .separation = near->distance,
                    .has_points = true,
                    .points = near->points};
    }
    try_likely_axes(a, b, axis);
    if (axis.separation <= limit && !axis.has_points) refine(a, b, axis);
    return axis;
}

}  // namespace physplug::spatial
