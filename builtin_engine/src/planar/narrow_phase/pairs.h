// Contacts in lanes: how their pieces stand to each other, and how their points are stored. contacts.cpp
// has the same for one pair.
#pragma once

#include "narrow_phase/pair_lanes.h"
#include "planar/collision/convex.h"
#include "planar/soft/body_pair.h"

namespace physplug::PHYSPLUG_ISA {

PHYSPLUG_INLINE Vec2 choose(Mask m, Vec2 yes, Vec2 no) {
    return {select(m, yes.x, no.x), select(m, yes.y, no.y)};
}

// A Manifold with up to n points.
template <int n>
struct Meeting {
    Vec2 normal;
    Real separation;
    Mask touches, has_second{}, normal_on_b{}, curved;
    Vec2 on_a[n], on_b[n];  // a spare point repeats the first
    unsigned undone = 0;
};

using PlanarRecords = PairRecords<Body, Contact, Convex>;

// B's centre and rotation in A's frame.
struct Stance {
    Rot2 rotation_a, turn;
    Vec2 offset;
    Real reach_b, scale;

    explicit Stance(const PlanarRecords& of) {
        const Quad a = of.a.row(offsetof(Body, centre)), low_a = of.a.row(offsetof(Body, centre_low));
        const Quad b = of.b.row(offsetof(Body, centre)), low_b = of.b.row(offsetof(Body, centre_low));
        rotation_a = {a.z, a.w};
        turn = rotation_a.undo(Rot2{b.z, b.w});
        offset = rotation_a.undo(Vec2{b.x - a.x, b.y - a.y} + Vec2{low_b.x - low_a.x, low_b.y - low_a.y});
        reach_b = low_b.z;
        scale = scale_of_sizes(low_a.z + low_a.w, low_b.z + low_b.w);
    }
};

struct PlanarPairs : PlanarRecords, Stance {
    struct Sizes {
        Real radius, rounding, inner_radius;

        explicit Sizes(const Quad& row) : radius(row.y), rounding(row.y + row.z), inner_radius(row.w) {}
    };

    Sizes of_a, of_b;
    Vec2 centre_a, origin;
    Real margin;
    float dt;

    PlanarPairs(const NarrowStep& step, const int* ids, int count)
        : PlanarRecords(step, ids, count),
          Stance(static_cast<const PlanarRecords&>(*this)),
          of_a(convex_a.row(offsetof(Convex, count))),
          of_b(convex_b.row(offsetof(Convex, count))),
          margin(max(min(margin_per_scale * scale, contact_margin), step.least_margin)),
          dt(step.dt) {
        const Quad local_a = a.row(offsetof(Body, local_centre)),
                   local_b = b.row(offsetof(Body, local_centre));
        centre_a = {local_a.x, local_a.y};
        origin = offset + (centre_a - turn({local_b.x, local_b.y}));
    }

    static Mask is_fresh(const PlanarRecords& of) {
        const Stance now(of);
        const Quad head = of.contacts.row(offsetof(Contact, body_a)),
                   then = of.contacts.row(offsetof(Contact, offset));
        const Real turned = magnitude(now.turn.cos - then.z) + magnitude(now.turn.sin - then.w);
        return magnitude(now.offset.x - then.x) + magnitude(now.offset.y - then.y) + turned * head.w < head.z;
    }

    // From B's frame to A's.
    Vec2 placed(Vec2 point) const { return origin + turn(point); }

    template <int n>
    Tally store(Meeting<n> m) const {
        if (const Mask curved = m.touches & m.curved; any(curved)) {
            const Quad v = a.row(offsetof(Body, velocity)), w = b.row(offsetof(Body, velocity));
            m.touches =
                m.touches & !grazes(curved, m.normal, m.separation, of_a.rounding + of_b.rounding,
                                    dt * rotation_a.undo(Vec2{w.x - v.x, w.y - v.y}), graze_depth * scale);
        }
        Quad head = contacts.row(offsetof(Contact, body_a));
        // A new overlap may have to be eased apart.
        m.undone |= bits((head.z < 0.0f) & m.touches & (m.separation < 0.0f));
        alignas(Contact) std::byte memory[sizeof(Contact)];
        Contact* spare = reinterpret_cast<Contact*>(memory);
        if (const unsigned touching = bits(m.touches) & ~m.undone)
            store_points(m, contacts.only(touching, spare));

        const Real thickness = max(of_a.inner_radius, of_b.inner_radius);
        const Real reuse = select(of_a.radius + of_b.radius > 0.0f,
                                  reuse_per_radius * min(of_a.inner_radius, of_b.inner_radius),
                                  min(reuse_per_thickness * thickness, reuse_distance));
        head.z = max(m.separation - margin, reuse);
        head.w = max(head.w, reach_b);  // a static body has none, and its contact keeps its piece's
        const Records<Contact> done = contacts.only(~m.undone, spare);
        done.put(offsetof(Contact, body_a), head);
        done.put(offsetof(Contact, offset), {offset.x, offset.y, turn.cos, turn.sin});
        return {{bits(m.touches), bits(m.touches & m.has_second)}, m.undone};
    }

private:
    template <int n>
    void store_points(const Meeting<n>& m, const Records<Contact>& to) const {
        const Quad old = contacts.row(offsetof(Contact, normal)),
                   then = contacts.row(offsetof(Contact, offset));
        const Vec2 old_normal = choose(old.z > 0.0f, Rot2{then.z, then.w}({old.x, old.y}), {old.x, old.y});
        const Mask keeps = dot(old_normal, m.normal) > same_way;
        const Quad forces = contacts.row(offsetof(Contact, normal_force));
        Quad carried{select(keeps, forces.x, 0.0f), select(keeps, forces.y, 0.0f),
                     select(keeps, forces.z, 0.0f), forces.w};
        Quad points[n];
        for (int i = 0; i < n; ++i) {
            const Vec2 on_a = m.on_a[i] - centre_a, on_b = turn.undo(m.on_b[i] - centre_a - offset);
            points[i] = {on_a.x, on_a.y, on_b.x, on_b.y};
        }
        if constexpr (n == 2) {
            const auto goes_to_second = [&](int i) {
                const Quad was = contacts.row(offsetof(Contact, points) + i * sizeof(Contact::Point));
                const Vec2 first{points[0].x - was.x, points[0].y - was.y},
                    second{points[1].x - was.x, points[1].y - was.y};
                return dot(second, second) < dot(first, first);
            };
            const Mask p = goes_to_second(0), q = goes_to_second(1);
            carried = {select(p, 0.0f, carried.x) + select(q, 0.0f, carried.y),
                       select(p, carried.x, 0.0f) + select(q, carried.y, 0.0f), carried.z, carried.w};
        }
        const Vec2 normal = choose(m.normal_on_b, turn.undo(m.normal), m.normal);
        to.put(offsetof(Contact, normal), {normal.x, normal.y, select(m.normal_on_b, 1.0f, 0.0f), 0.0f});
        to.put(offsetof(Contact, points), points[0]);
        to.put(offsetof(Contact, points) + sizeof(Contact::Point), points[n - 1]);
        to.put(offsetof(Contact, normal_force), carried);
    }
};

}  // namespace physplug::PHYSPLUG_ISA
