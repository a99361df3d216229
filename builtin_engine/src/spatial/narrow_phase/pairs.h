// Contacts in lanes: how their pieces stand to each other, and how their points are stored. contacts.cpp
// has the same for one pair.
#pragma once

#include "narrow_phase/pair_lanes.h"
#include "spatial/collision/proportions.h"
#include "spatial/soft/body_pair.h"

namespace physplug::PHYSPLUG_ISA::in_space {

struct Pose3 {
    Vec3 origin;
    Axes3 rotation;

    Vec3 operator()(Vec3 v) const { return origin + rotation(v); }
    Pose3 operator()(const Pose3& p) const { return {(*this)(p.origin), rotation(p.rotation)}; }
    Vec3 undo(Vec3 v) const { return rotation.undo(v - origin); }
    Pose3 undo(const Pose3& p) const { return {undo(p.origin), rotation.undo(p.rotation)}; }
};

// A point of B's core, and how far it is from A's along the normal.
struct Spot {
    Vec3 on_b;
    Real gap;
    Mask exists;
};

// A Manifold of the cores, with up to n points. Those that exist come first.
template <int n>
struct Meeting {
    Vec3 normal;
    Real separation;
    Spot spots[n];
    Mask curved{};
    unsigned undone = 0;

    void move_by(const Pose3& pose) {
        normal = pose.rotation(normal);
        for (Spot& spot : spots) spot.on_b = pose(spot.on_b);
    }
};

using SpatialRecords = PairRecords<Body, Contact, Proportions>;

// B's centre and rotation in A's frame.
struct Stance {
    Rot3 rotation_a, turn;
    Vec3 offset;

    explicit Stance(const SpatialRecords& of) : rotation_a(xyzw(of.a.row(offsetof(Body, rotation)))) {
        const auto between = [&](std::size_t field) { return xyz(of.b.row(field)) - xyz(of.a.row(field)); };
        turn = rotation_a.undo(xyzw(of.b.row(offsetof(Body, rotation))));
        offset = rotation_a.undo(between(offsetof(Body, centre)) + between(offsetof(Body, centre_low)));
    }
};

// The parts that a kernel does not use are never read, as all is inlined.
struct Pieces {
    Real radius, half_length, skin, inner_radius;
    Pose3 local;
    Vec3 half_size;

    explicit Pieces(const Records<const Proportions>& of) {
        const auto row = [&](int i) { return of.row(16 * i); };
        static_assert(offsetof(Proportions, skin) == 16 && offsetof(Proportions, local) == 24 &&
                      offsetof(Proportions, half_size) == 72 && sizeof(Proportions) == 88);
        const Quad p = row(0), q = row(1), r = row(2), s = row(3), t = row(4);
        radius = p.y;
        half_length = p.w;
        skin = q.x;
        inner_radius = q.y;
        local = {{q.z, q.w, r.x}, {{r.y, r.z, r.w}, {s.x, s.y, s.z}, {s.w, t.x, t.y}}};
        half_size = {t.z, t.w, of.row(offsetof(Proportions, half_size)).z};
    }

    Real rounding() const { return radius + skin; }
};

struct SpatialPairs : SpatialRecords, Stance {
    Pieces of_a, of_b;
    Quad head;
    Vec3 centre_a, travel;
    Pose3 core_b;  // in the frame of A's body
    Axes3 turn_axes;
    Real radii, scale, margin, pace, reach;
    Real farthest_gap;  // of the cores, at a point that is kept
    const NarrowStep& step;

    SpatialPairs(const NarrowStep& of_step, const int* ids, int count)
        : SpatialRecords(of_step, ids, count),
          Stance(static_cast<const SpatialRecords&>(*this)),
          of_a(convex_a),
          of_b(convex_b),
          head(contacts.row(offsetof(Contact, body_a))),
          centre_a(xyz(a.row(offsetof(Body, local_centre)))),
          turn_axes(turn),
          radii(of_a.rounding() + of_b.rounding()),
          step(of_step) {
        const Vec3 from_centre = of_b.local.origin - xyz(b.row(offsetof(Body, local_centre)));
        core_b = {centre_a + (offset + turn_axes(from_centre)), turn_axes(of_b.local.rotation)};
        const Real reach_b = b.row(offsetof(Body, inertia_off)).w;
        scale =
            scale_of_sizes(a.row(offsetof(Body, inertia_off)).w + a.row(offsetof(Body, inverse_moments)).w,
                           reach_b + b.row(offsetof(Body, inverse_moments)).w);
        margin = max(min(margin_per_scale * scale, contact_margin), step.least_margin);
        const auto relative = [&](std::size_t field) { return xyz(b.row(field)) - xyz(a.row(field)); };
        travel = step.dt * rotation_a.undo(relative(offsetof(Body, velocity)));
        pace = norm(travel);
        reach = max(head.w,
                    of_b.rounding() + reach_b);  // a static body has none, and its contact keeps its piece's
        farthest_gap = margin + radii + 2 * step.dt * norm(relative(offsetof(Body, spin))) * reach;
    }

    static Mask is_fresh(const SpatialRecords& of) {
        const Stance now(of);
        const Quad head = of.contacts.row(offsetof(Contact, body_a));
        const Rot3 then = xyzw(of.contacts.row(offsetof(Contact, turn))),
                   turned{now.turn.v - then.v, now.turn.w - then.w};
        return norm(now.offset - xyz(of.contacts.row(offsetof(Contact, offset)))) +
                   2.0f * sqrt(turned.norm()) * head.w <
               head.z;
    }

    Mask are_near(Real separation) const { return separation < margin + radii; }

    // Takes a meeting in the frame of A's body. Hulls that are apart keep its normal, to try it first.
    template <bool is_flat, bool keeps_normal, int n>
    Tally store(const Meeting<n>& m) const {
        const Real separation = m.separation - radii, graze = graze_depth * scale;
        const Mask touches =
            m.spots[0].exists & !grazes(m.curved, m.normal, separation, radii, travel, graze);
        const Mask will_meet = (pace > margin) & (separation > graze) & (-dot(m.normal, travel) > separation);
        // A new overlap may have to be eased apart.
        const Mask overlaps_anew = (head.z < 0.0f) & touches & (separation < 0.0f);
        Tally tally{.undone = m.undone | bits(will_meet | overlaps_anew)};
        for (int i = 0; i < n; ++i) tally.points[i] = bits(touches & m.spots[i].exists);

        alignas(Contact) std::byte memory[sizeof(Contact)];
        Contact* spare = reinterpret_cast<Contact*>(memory);
        const Records<Contact> done = contacts.only(~tally.undone, spare);
        if (const unsigned touching = bits(touches) & ~tally.undone)
            store_points(m, contacts.only(touching, spare));
        if constexpr (keeps_normal) done.put(offsetof(Contact, normal), quad(m.normal));
        const Real reuse = is_flat ? min(reuse_per_thickness * of_b.inner_radius, reuse_distance)
                                   : reuse_per_radius * of_b.inner_radius;
        done.put(offsetof(Contact, body_a),
                 {head.x, head.y, max(separation - margin - 1.5f * pace, reuse), reach});
        done.put(offsetof(Contact, offset), quad(offset, contacts.row(offsetof(Contact, offset)).w));
        done.put(offsetof(Contact, turn), quad(turn.v, turn.w));
        return tally;
    }

private:
    static constexpr std::size_t point_at(int i) {
        return offsetof(Contact, points) + i * sizeof(Contact::Point);
    }

    template <int n>
    void store_points(const Meeting<n>& m, const Records<Contact>& to) const {
        Vec3 on_a[n], on_b[n];
        for (int i = 0; i < n; ++i) {
            const Vec3 at = m.spots[i].on_b - centre_a;
            on_a[i] = at - (m.spots[i].gap - of_a.rounding()) * m.normal;
            on_b[i] = turn_axes.undo(at - offset - of_b.rounding() * m.normal);
            if (i == 0) continue;
            on_a[i] = choose(m.spots[i].exists, on_a[i], on_a[0]);
            on_b[i] = choose(m.spots[i].exists, on_b[i], on_b[0]);
        }
        carry_forces(dot(xyz(contacts.row(offsetof(Contact, normal))), m.normal) > same_way, on_a, to);
        to.put(offsetof(Contact, normal), quad(m.normal));
        for (int i = 0; i < max_points; ++i) {
            to.put(point_at(i),
                   quad(on_a[i < n ? i : 0], i < n ? select(m.spots[i % n].exists, 1.0f, 0.0f) : 0.0f));
            to.put(point_at(i) + offsetof(Contact::Point, on_b), quad(on_b[i < n ? i : 0]));
        }
    }

    // Hands each old point's force to the nearest new point.
    template <int n>
    void carry_forces(Mask keeps, const Vec3 (&on_a)[n], const Records<Contact>& to) const {
        const auto kept = [&](std::size_t field) {
            const Quad row = contacts.row(field);
            return Quad{select(keeps, row.x, 0.0f), select(keeps, row.y, 0.0f), select(keeps, row.z, 0.0f),
                        select(keeps, row.w, 0.0f)};
        };
        const Quad row = kept(offsetof(Contact, normal_force));
        const Real old[] = {row.x, row.y, row.z, row.w};
        Real forces[] = {0.0f, 0.0f, 0.0f, 0.0f};
        for (int i = 0; i < max_points; ++i) {
            if constexpr (n == 1) {
                forces[0] += old[i];
            } else if (any(old[i] > 0.0f)) {
                const Vec3 was = xyz(contacts.row(point_at(i)));
                Real squares[n], least = infinity, left = max(old[i], 0.0f);
                for (int j = 0; j < n; ++j)
                    least = min(squares[j] = dot(on_a[j] - was, on_a[j] - was), least);
                for (int j = 0; j < n; ++j) {
                    const Mask is_farther = squares[j] > least;
                    forces[j] += select(is_farther, 0.0f, left);
                    left = select(is_farther, left, 0.0f);
                }
            }
        }
        to.put(offsetof(Contact, friction_force), kept(offsetof(Contact, friction_force)));
        to.put(offsetof(Contact, normal_force), {forces[0], forces[1], forces[2], forces[3]});
    }
};

}  // namespace physplug::PHYSPLUG_ISA::in_space
