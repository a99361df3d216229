// The separating axis test finds the reference face, and the other piece's incident edge is clipped to it.
#include "planar/collision/manifold.h"

namespace physplug::planar {
namespace {

float preference(const Convex& a, const Convex& b) {
    const auto [less, more] = std::minmax(a.inner_radius, b.inner_radius);
    const float size = less > 0 ? less : more;  // a line has none
    return std::clamp(face_preference, least_preference * size, most_preference * size);
}

// How much deeper than its nearest way out a body may be pressed into a chain and still ride on it.
float chain_sink(const Convex& b) {
    const float reach = b.farthest_from(b.middle()) + b.rounding();
    return std::clamp(0.02f, 0.01f * reach, 0.2f * reach);
}

// A Convex in another frame, with N >= count entries.
template <int N>
struct Placed {
    int count;
    float x[N], y[N], normal_x[N], normal_y[N];

    Placed(const Convex& shape, const Pose& pose) : count(shape.count) {
        const auto [c, s] = pose.rotation;
        for (int i = 0; i < N; ++i) {
            x[i] = c * shape.x[i] - s * shape.y[i] + pose.origin.x;
            y[i] = s * shape.x[i] + c * shape.y[i] + pose.origin.y;
            normal_x[i] = c * shape.normal_x[i] - s * shape.normal_y[i];
            normal_y[i] = s * shape.normal_x[i] + c * shape.normal_y[i];
        }
    }
};

struct Face {
    int index;
    float separation;
};

struct Edge {
    Vec from, to, normal;
};

template <class Polygon>
Edge edge_of(const Polygon& p, int i) {
    const int j = i + 1 < p.count ? i + 1 : 0;
    return {{p.x[i], p.y[i]}, {p.x[j], p.y[j]}, {p.normal_x[i], p.normal_y[i]}};
}

template <int N>
Face greatest(const float (&values)[N]) {
    Face best{0, values[0]};
    for (int i = 1; i < N; ++i) {
        best.index += (i - best.index) & -int(values[i] > best.separation);
        best.separation = std::max(best.separation, values[i]);
    }
    return best;
}

// The face of `p` that `q` is farthest outside.
template <int N, class P, class Q>
Face most_separating(const P& p, const Q& q) {
    float least[N];
    for (int i = 0; i < N; ++i) least[i] = INFINITY;
    for (int j = 0; j < N; ++j) {
#pragma GCC unroll 1  // unrolled first, it would not be vectorised
        for (int i = 0; i < N; ++i) {
            const float s = p.normal_x[i] * (q.x[j] - p.x[i]) + p.normal_y[i] * (q.y[j] - p.y[i]);
            least[i] = least[i] < s ? least[i] : s;
        }
    }
    return greatest(least);
}

template <int N, class Polygon>
Edge facing(const Polygon& p, Vec normal) {
    float opposition[N];
    for (int i = 0; i < N; ++i) opposition[i] = -(p.normal_x[i] * normal.x + p.normal_y[i] * normal.y);
    return edge_of(p, greatest(opposition).index);
}

Manifold apart(Vec normal, float separation) {
    Manifold m;
    m.normal = normal;
    m.separation = separation;
    return m;
}

Manifold between_points(Vec a, float radius_a, Vec b, float radius_b, Vec fallback_normal, float margin) {
    const float distance = length(b - a);
    Manifold m = apart(distance > 1e-8f * (radius_a + radius_b) ? (1 / distance) * (b - a) : fallback_normal,
                       distance - radius_a - radius_b);
    m.curved = true;
    m.count = m.separation < margin;
    m.points[0] = {a + radius_a * m.normal, b - radius_b * m.normal};
    return m;
}

Manifold collide_circle(const Convex& a, Vec centre, float radius, float margin) {
    if (a.count == 1) return between_points(a.vertex(0), a.rounding(), centre, radius, {0, 1}, margin);
    Face face{0, -INFINITY};
    for (int i = 0; i < a.count; ++i) {
        const float separation = dot(a.normal(i), centre - a.vertex(i));
        if (separation > face.separation) face = {i, separation};
    }
    const Edge edge = edge_of(a, face.index);
    if (face.separation > 0 || a.count == 2) {
        const Vec along = edge.to - edge.from;
        if (dot(centre - edge.from, along) < 0)
            return between_points(edge.from, a.rounding(), centre, radius, edge.normal, margin);
        if (dot(centre - edge.to, along) > 0)
            return between_points(edge.to, a.rounding(), centre, radius, edge.normal, margin);
    }
    Manifold m = apart(edge.normal, face.separation - a.rounding() - radius);
    m.count = m.separation < margin;
    m.points[0] = {centre - (face.separation - a.rounding()) * edge.normal, centre - radius * edge.normal};
    return m;
}

// The part of the incident edge that lies over the reference face, whose piece stands as A.
Manifold clip(const Edge& face, float face_radius, const Edge& incident, float incident_radius,
              float separation, float slip, float margin) {
    Manifold m = apart(face.normal, separation);
    const Vec tangent = left_of(face.normal);
    const float width = dot(face.to - face.from, tangent);
    // The two edges run opposite ways.
    const float low = dot(incident.to - face.from, tangent), high = dot(incident.from - face.from, tangent);
    const Vec span = incident.from - incident.to;
    slip = std::min({slip, slip_per_length * width, slip_per_length * length(span)});
    const float overlap = std::min(high, width - low), rise = std::abs(dot(span, face.normal));
    if (!(overlap >= 0) || (overlap < slip && overlap * rise < slipping_rise * slip * (high - low))) return m;
    const Vec slope = high - low > 1e-9f * width ? (1 / (high - low)) * span : Vec{0, 0};
    const Vec ends[2] = {incident.to + std::max(-low, 0.0f) * slope,
                         incident.from - std::max(high - width, 0.0f) * slope};
    float least = INFINITY;
    for (int i = 0; i < 2; ++i) {
        const float height = dot(ends[i] - face.from, face.normal) - face_radius;
        m.points[i] = {ends[i] - height * face.normal, ends[i] - incident_radius * face.normal};
        least = std::min(least, height - incident_radius);
    }
    m.count = least < margin ? 2 : 0;
    return m;
}

// If a vertex of each edge is the nearest point to the other, stores the two.
bool meet_at_vertices(const Edge& p, const Edge& q, Vec& on_p, Vec& on_q) {
    const Vec p_ends[] = {p.from, p.to}, q_ends[] = {q.from, q.to};
    const float rounding = 1e-7f * dot(q.to - q.from, q.to - q.from);
    for (int i = 0; i < 2; ++i) {
        for (int j = 0; j < 2; ++j) {
            on_p = p_ends[i];
            on_q = q_ends[j];
            const Vec across = on_q - on_p;
            if (dot(across, p_ends[1 - i] - on_p) < 0 && dot(across, q_ends[1 - j] - on_q) > -rounding)
                return true;
        }
    }
    return false;
}

Manifold flipped(const Manifold& m) {
    Manifold result = m;
    result.normal = -m.normal;
    result.normal_on_b = true;
    for (int i = 0; i < m.count; ++i) result.points[m.count - 1 - i] = {m.points[i].on_b, m.points[i].on_a};
    return result;
}

template <int N>
Manifold collide_polygons(const Convex& a, const Convex& b, const Pose& b_in_a, float margin) {
    const Placed<N> placed(b, b_in_a);
    const Face face_a = most_separating<N>(a, placed), face_b = most_separating<N>(placed, a);
    const bool flip = face_b.separation > face_a.separation + preference(a, b);
    const Edge face = flip ? edge_of(placed, face_b.index) : edge_of(a, face_a.index);
    const float core_separation = flip ? face_b.separation : face_a.separation;
    const float separation = core_separation - a.rounding() - b.rounding();
    if (!(separation < margin)) return apart(flip ? -face.normal : face.normal, separation);

    const Edge incident = flip ? facing<N>(a, face.normal) : facing<N>(placed, face.normal);
    const float face_radius = (flip ? b : a).rounding(), incident_radius = (flip ? a : b).rounding();
    // A skin alone leaves corners sharp. Two segments in line have no separating face, yet may be apart.
    const bool round = a.radius + b.radius > 0, apart_or_thin = core_separation > 0 || a.count + b.count == 4;
    Vec on_face, on_incident;
    Manifold m =
        clip(face, face_radius, incident, incident_radius, separation, round ? 0 : corner_slip, margin);
    if (round && apart_or_thin && meet_at_vertices(face, incident, on_face, on_incident)) {
        const Manifold tip =
            between_points(on_face, face_radius, on_incident, incident_radius, face.normal, margin);
        // A capsule that lies on a face must keep both its ends as one passes the corner.
        if (m.count == 0 || dot(tip.normal, face.normal) < same_normal) m = tip;
    }
    return flip ? flipped(m) : m;
}

}  // namespace

Manifold collide(const Convex& a, const Convex& b, const Pose& b_in_a, float margin) {
    if (b.count == 1) return collide_circle(a, b_in_a(b.vertex(0)), b.radius, margin);
    if (a.count <= 4 && b.count <= 4) return collide_polygons<4>(a, b, b_in_a, margin);
    return collide_polygons<Convex::max_vertices>(a, b, b_in_a, margin);
}

Manifold collide(const Convex& edge, const Neighbours& neighbours, const Convex& b, const Pose& b_in_a,
                 float margin) {
    const Manifold m = collide(edge, b, b_in_a, margin);
    if (m.count == 0 || !(m.curved || m.normal_on_b)) return m;
    // A normal that leans over the next edge comes from the vertex between, which is not exposed that way.
    const float lean = dot(m.normal, edge.vertex(1) - edge.vertex(0));
    if (dot(m.normal, neighbours.beyond[lean > 0]) <= 1e-4f) return m;
    if (b.count == 1) return apart(m.normal, m.separation);

    const Edge face = edge_of(edge, dot(edge.normal(0), b_in_a(b.middle()) - edge.vertex(0)) < 0);
    const Edge incident = facing<Convex::max_vertices>(Placed<Convex::max_vertices>(b, b_in_a), face.normal);
    const Manifold flat = clip(face, edge.rounding(), incident, b.rounding(), m.separation, 0, margin);
    const bool plausible = flat.count > 0 && flat.least_gap() > std::min(m.separation, 0.0f) - chain_sink(b);
    return plausible ? flat : apart(m.normal, m.separation);
}

}  // namespace physplug::planar
