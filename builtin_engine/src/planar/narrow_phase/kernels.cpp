// The methods of collision/manifold.cpp, in lanes. Compiled once for each instruction set.
#include "planar/collision/manifold.h"
#include "planar/narrow_phase/pairs.h"
#include "world/seam.h"

namespace physplug::PHYSPLUG_ISA {
namespace {

struct Edge {
    Vec2 from, to, normal;
};

Edge either(Mask m, const Edge& yes, const Edge& no) {
    return {choose(m, yes.from, no.from), choose(m, yes.to, no.to), choose(m, yes.normal, no.normal)};
}

// Each lane's spare entries repeat its last, so no result depends on how many the block takes.
template <int most>
struct Polygons {
    int count = 4;
    Vec2 vertex[most], normal[most];

    explicit Polygons(const Records<const Convex>& of) {
        for (int i = 0; most > 4 && i < width; ++i)
            count = of.lane[i]->count > count ? of.lane[i]->count : count;
        const auto read = [&](Vec2* into, std::size_t xs, std::size_t ys) {
            const Quad x = of.row(xs), y = of.row(ys);
            into[0] = {x.x, y.x};
            into[1] = {x.y, y.y};
            into[2] = {x.z, y.z};
            into[3] = {x.w, y.w};
        };
        for (int i = 0; i < size(); i += 4) {
            const std::size_t at = i * sizeof(float);
            read(vertex + i, offsetof(Convex, x) + at, offsetof(Convex, y) + at);
            read(normal + i, offsetof(Convex, normal_x) + at, offsetof(Convex, normal_y) + at);
        }
    }

    int size() const { return most == 4 ? 4 : count; }

    // The last edge with the highest `score(index)`.
    template <class Score>
    Edge best_edge(Real& highest, Score score) const {
        Edge best{vertex[size() - 1], vertex[0], normal[size() - 1]};
        highest = score(size() - 1);
        for (int i = size() - 2; i >= 0; --i) {
            const Real value = score(i);
            best = either(value > highest, {vertex[i], vertex[i + 1], normal[i]}, best);
            highest = max(value, highest);
        }
        return best;
    }

    Edge most_separating(const Polygons& other, Real& separation) const {
        return best_edge(separation, [&](int i) {
            Real least = infinity;
            for (int j = 0; j < other.size(); ++j)
                least = min(dot(normal[i], other.vertex[j] - vertex[i]), least);
            return least;
        });
    }

    Edge facing(Vec2 direction) const {
        Real opposition;
        return best_edge(opposition, [&](int i) { return -dot(normal[i], direction); });
    }

    // Holds wherever Seam::borders might, for a rider with these vertices.
    Mask may_have_seam(Vec2 towards_rider, const Vec2* rider, int vertices) const {
        Mask found{};
        for (int i = 0; i < size(); ++i) {
            Real height = -infinity;
            for (int j = 0; j < vertices; ++j) height = max(dot(normal[i], rider[j] - vertex[i]), height);
            found = found | ((height > 0.0f) &
                             (magnitude(cross(normal[i], towards_rider)) > 0.5f * Seam<Vec>::level));
        }
        return found;
    }
};

Vec2 first_vertex(const Records<const Convex>& of) {
    return {of.row(offsetof(Convex, x)).x, of.row(offsetof(Convex, y)).x};
}

Meeting<1> between_points(Vec2 a, Real radius_a, Vec2 b, Real radius_b, Vec2 fallback_normal, Real margin) {
    const Real distance = sqrt(dot(b - a, b - a));
    Meeting<1> m;
    m.normal = choose(distance > 1e-8f * (radius_a + radius_b), (1.0f / distance) * (b - a), fallback_normal);
    m.separation = distance - radius_a - radius_b;
    m.touches = m.curved = m.separation < margin;
    m.on_a[0] = a + radius_a * m.normal;
    m.on_b[0] = b - radius_b * m.normal;
    return m;
}

Tally collide_balls(const PlanarPairs& pairs) {
    return pairs.store(between_points(first_vertex(pairs.convex_a), pairs.of_a.rounding,
                                      pairs.placed(first_vertex(pairs.convex_b)), pairs.of_b.radius,
                                      {0.0f, 1.0f}, pairs.margin));
}

// A segment is no thicker than its radius makes it.
Mask is_solid(const PlanarPairs::Sizes& piece) { return piece.inner_radius > piece.radius; }

Tally collide_polygon_and_ball(const PlanarPairs& pairs) {
    const Polygons<Convex::max_vertices> a(pairs.convex_a);
    const Vec2 centre = pairs.placed(first_vertex(pairs.convex_b));
    const Real rounding = pairs.of_a.rounding, radius = pairs.of_b.radius;
    Real height;
    const Edge edge = a.best_edge(height, [&](int i) { return dot(a.normal[i], centre - a.vertex[i]); });
    const Vec2 along = edge.to - edge.from;
    const Mask before = dot(centre - edge.from, along) < 0.0f, beyond = dot(centre - edge.to, along) > 0.0f;
    const Mask at_corner = (before | beyond) & ((height > 0.0f) | !is_solid(pairs.of_a));

    Meeting<1> m = between_points(choose(before, edge.from, edge.to), rounding, centre, radius, edge.normal,
                                  pairs.margin);
    m.curved = at_corner;
    m.normal = choose(at_corner, m.normal, edge.normal);
    m.separation = select(at_corner, m.separation, height - rounding - radius);
    m.touches = m.separation < pairs.margin;
    m.on_a[0] = choose(at_corner, m.on_a[0], centre - (height - rounding) * edge.normal);
    m.on_b[0] = centre - radius * m.normal;
    if (const unsigned on_ground = grounds(pairs.a) & bits(m.touches))
        m.undone = on_ground & bits(a.may_have_seam(m.normal, &centre, 1));
    return pairs.store(m);
}

// With the face's piece standing as A.
void clip(const Edge& face, Real face_radius, const Edge& incident, Real incident_radius, Real slip,
          Real margin, Meeting<2>& m) {
    const Vec2 tangent = left_of(face.normal), span = incident.from - incident.to;
    const Real face_width = dot(face.to - face.from, tangent);
    const Real low = dot(incident.to - face.from, tangent), high = dot(incident.from - face.from, tangent);
    slip = min(slip, slip_per_length * min(face_width, sqrt(dot(span, span))));
    const Vec2 slope = select(high - low > 1e-9f * face_width, 1.0f / (high - low), 0.0f) * span;
    const Vec2 ends[2] = {incident.to + max(-low, 0.0f) * slope,
                          incident.from - max(high - face_width, 0.0f) * slope};
    Real least = infinity;
    for (int i = 0; i < 2; ++i) {
        const Real height = dot(ends[i] - face.from, face.normal) - face_radius;
        m.on_a[i] = ends[i] - height * face.normal;
        m.on_b[i] = ends[i] - incident_radius * face.normal;
        least = min(height - incident_radius, least);
    }
    const Real overlap = min(high, face_width - low), rise = magnitude(dot(span, face.normal));
    const Mask slips = (overlap < slip) & (overlap * rise < slipping_rise * slip * (high - low));
    m.touches = m.has_second = (least < margin) & !((overlap < 0.0f) | slips);
}

Mask meet_at_vertices(const Edge& p, const Edge& q, Vec2& on_p, Vec2& on_q) {
    const Vec2 p_ends[] = {p.from, p.to}, q_ends[] = {q.from, q.to};
    const Real rounding = 1e-7f * dot(q.to - q.from, q.to - q.from);
    Mask found{};
    on_p = p.from;
    on_q = q.from;
    for (int i = 1; i >= 0; --i) {
        for (int j = 1; j >= 0; --j) {
            const Vec2 across = q_ends[j] - p_ends[i];
            const Mask meet = (dot(across, p_ends[1 - i] - p_ends[i]) < 0.0f) &
                              (dot(across, q_ends[1 - j] - q_ends[j]) > -rounding);
            on_p = choose(meet, p_ends[i], on_p);
            on_q = choose(meet, q_ends[j], on_q);
            found = found | meet;
        }
    }
    return found;
}

template <int most>
Tally collide_polygons(const PlanarPairs& pairs) {
    const Polygons<most> a(pairs.convex_a);
    Polygons<most> b(pairs.convex_b);
    for (int i = 0; i < b.size(); ++i) {
        b.vertex[i] = pairs.placed(b.vertex[i]);
        b.normal[i] = pairs.turn(b.normal[i]);
    }
    const PlanarPairs::Sizes &of_a = pairs.of_a, &of_b = pairs.of_b;
    Real outside_a, outside_b;
    const Edge face_a = a.most_separating(b, outside_a), face_b = b.most_separating(a, outside_b);
    const Real thinner = min(of_a.inner_radius, of_b.inner_radius),
               size = select(thinner > 0.0f, thinner, max(of_a.inner_radius, of_b.inner_radius));
    const Mask flip =
        outside_b > outside_a + clamp(face_preference, least_preference * size, most_preference * size);
    const Edge face = either(flip, face_b, face_a);
    const Real core_separation = select(flip, outside_b, outside_a);

    Meeting<2> m;
    m.normal = face.normal;
    m.separation = core_separation - of_a.rounding - of_b.rounding;
    m.curved = Mask{};
    const Mask near = m.touches = m.separation < pairs.margin;
    if (any(near)) {
        const Edge incident = either(flip, a.facing(face.normal), b.facing(face.normal));
        const Real face_radius = select(flip, of_b.rounding, of_a.rounding),
                   incident_radius = select(flip, of_a.rounding, of_b.rounding);
        const Mask round = of_a.radius + of_b.radius > 0.0f;
        clip(face, face_radius, incident, incident_radius, select(round, 0.0f, corner_slip), pairs.margin, m);
        m.touches = m.touches & near;
        if (any(round & near)) {
            Vec2 on_face, on_incident;
            const Mask meet = round & near & ((core_separation > 0.0f) | !(is_solid(of_a) | is_solid(of_b))) &
                              meet_at_vertices(face, incident, on_face, on_incident);
            const Meeting<1> tip =
                between_points(on_face, face_radius, on_incident, incident_radius, face.normal, pairs.margin);
            m.curved = meet & ((!m.touches) | (dot(tip.normal, face.normal) < same_normal));
            m.touches = (m.curved & tip.touches) | (m.touches & !m.curved);
            m.has_second = !m.curved;
            m.normal = choose(m.curved, tip.normal, m.normal);
            m.separation = select(m.curved, tip.separation, m.separation);
            for (int i = 0; i < 2; ++i) {
                m.on_a[i] = choose(m.curved, tip.on_a[0], m.on_a[i]);
                m.on_b[i] = choose(m.curved, tip.on_b[0], m.on_b[i]);
            }
        }
        const Meeting<2> unflipped = m;
        m.normal = choose(flip, -m.normal, m.normal);
        m.normal_on_b = flip;
        for (int i = 0; i < 2; ++i) {
            m.on_a[i] = choose(flip, unflipped.on_b[1 - i], unflipped.on_a[i]);
            m.on_b[i] = choose(flip, unflipped.on_a[1 - i], unflipped.on_b[i]);
        }
        if (const unsigned on_a = grounds(pairs.a) & bits(m.touches))
            m.undone = on_a & bits(a.may_have_seam(m.normal, b.vertex, b.size()));
        if (const unsigned on_b = grounds(pairs.b) & bits(m.touches))
            m.undone |= on_b & bits(b.may_have_seam(m.normal, a.vertex, a.size()));
    } else {
        for (int i = 0; i < 2; ++i) m.on_a[i] = m.on_b[i] = {0.0f, 0.0f};
    }
    return pairs.store(m);
}

// In the order of Pairing.
constexpr NarrowKernels::Collide colliders[] = {
    collide_all<PlanarPairs, collide_balls>, collide_all<PlanarPairs, collide_polygon_and_ball>,
    collide_all<PlanarPairs, collide_polygons<4>>,
    collide_all<PlanarPairs, collide_polygons<Convex::max_vertices>>};

}  // namespace

extern const NarrowKernels planar_narrow_phase;
constinit const NarrowKernels planar_narrow_phase = {screen<PlanarPairs>, colliders};

}  // namespace physplug::PHYSPLUG_ISA
