// The methods of collision/, in lanes, for the commonest pairings. Compiled once for each instruction set.
#include "spatial/narrow_phase/boxes.h"
#include "spatial/narrow_phase/hull_sides.h"

namespace physplug::PHYSPLUG_ISA {
namespace in_space {
namespace {

// Between the nearest points of cores. Those that touch or cross are left undone.
template <int n>
Meeting<n> through(const SpatialPairs& pairs, Vec3 between, Vec3 on_b) {
    Meeting<n> m;
    m.separation = norm(between);
    m.normal = (1.0f / m.separation) * between;
    m.curved = pairs.are_near(m.separation);
    m.spots[0] = {on_b, m.separation, m.curved};
    m.undone = ~bits(m.separation > 1e-3f * pairs.of_b.inner_radius);
    return m;
}

Tally collide_balls(const SpatialPairs& pairs) {
    const Vec3 centre = pairs.core_b.origin;
    return pairs.store<false, false>(through<1>(pairs, centre - pairs.of_a.local.origin, centre));
}

// B may be a ball.
Tally collide_capsules(const SpatialPairs& pairs) {
    const Vec3 along_a = pairs.of_a.local.rotation.y, along_b = pairs.core_b.rotation.y;
    const Vec3 apart = pairs.core_b.origin - pairs.of_a.local.origin, square_on = cross(along_a, along_b);
    const Real half_a = pairs.of_a.half_length, half_b = pairs.of_b.half_length,
               square = dot(square_on, square_on);
    const Real first = select(square > 0.0f, dot(cross(apart, along_b), square_on) / square, 0.0f);
    const Vec3 on_b =
        clamp(dot(clamp(first, -half_a, half_a) * along_a - apart, along_b), -half_b, half_b) * along_b;
    const Vec3 on_a = clamp(dot(apart + on_b, along_a), -half_a, half_a) * along_a;
    Meeting<1> m = through<1>(pairs, apart + (on_b - on_a), pairs.core_b.origin + on_b);
    m.undone |=
        bits(m.curved & (half_b > 0.0f) & (magnitude(dot(along_a, along_b)) > along_each_other - 1e-5f));
    return pairs.store<false, false>(m);
}

// In the box's frame.
template <int n>
void leave_seams(const Records<const Body>& bodies, const Boxes& box, Vec3 normal, Vec3 rider,
                 Meeting<n>& m) {
    if (const unsigned on_ground = grounds(bodies) & bits(m.spots[0].exists))
        m.undone |= on_ground & bits(box.may_have_seam(normal, rider));
}

Tally collide_box_and_ball(const SpatialPairs& pairs) {
    const Boxes box{pairs.of_a.half_size};
    const Vec3 centre = pairs.of_a.local.undo(pairs.core_b.origin);
    Meeting<1> m = through<1>(pairs, box.way_to(centre), pairs.core_b.origin);
    leave_seams(pairs.a, box, m.normal, centre, m);
    m.normal = pairs.of_a.local.rotation(m.normal);
    return pairs.store<false, false>(m);
}

Real point_size(const SpatialPairs& pairs) {
    return pairs.of_b.inner_radius + pairs.of_a.skin + pairs.of_b.skin;
}

Tally collide_plane_and_round(const SpatialPairs& pairs) {
    const Vec3 up = pairs.of_a.local.rotation.y, middle = pairs.core_b.origin, axis = pairs.core_b.rotation.y;
    const Real half_length = pairs.of_b.half_length, height = dot(middle - pairs.of_a.local.origin, up);
    const Vec3 half = select(dot(axis, up) > 0.0f, half_length, -half_length) * axis;
    const Real lower = height - dot(half, up), upper = height + dot(half, up);
    const Mask near = pairs.are_near(lower),
               has_two = near & (upper < pairs.farthest_gap) & (half_length > 0.005f * point_size(pairs));
    return pairs.store<false, false>(
        Meeting<2>{up, lower, {{middle - half, lower, near}, {middle + half, upper, has_two}}});
}

// The nearest point counts where clipping has missed it.
void add_nearest(const SpatialPairs& pairs, const Spot& nearest, Candidates& found) {
    found.add({nearest.on_b, nearest.gap,
               nearest.exists & (found.least_gap() > nearest.gap + 0.002f * pairs.of_b.inner_radius)});
}

Tally collide_box_and_capsule(const SpatialPairs& pairs) {
    const Boxes box{pairs.of_a.half_size};
    const Vec3 middle = pairs.of_a.local.undo(pairs.core_b.origin),
               half = pairs.of_b.half_length * pairs.of_a.local.rotation.undo(pairs.core_b.rotation.y);
    const Vec3 start = middle - half, delta = half + half, nearest = box.nearest_on(start, delta);
    Meeting<3> m = through<3>(pairs, box.way_to(nearest), nearest);
    m.spots[1] = m.spots[2] = m.spots[0];
    if (const Mask near = m.curved; any(near)) {
        const Quadrangle side = box.side_towards(m.normal);
        Stretch stretch;
        for (int i = 0; i < 4; ++i) {
            // A capsule that lies along an edge must not lose its ends to rounding.
            const Vec3 outward = side.outward(i, m.normal);
            const Real height =
                dot(outward, start - side.corners[i]) - 0.01f * pairs.of_b.radius * norm(outward);
            stretch.clip(height, height + dot(outward, delta));
        }
        const Vec3 slope = (1.0f / dot(m.normal, side.normal)) * side.normal;
        Candidates found;
        for (const Real t : {stretch.enter, stretch.leave}) {
            const Vec3 point = start + t * delta;
            const Real gap = max(dot(point - side.corners[0], slope), m.separation);
            found.add({point, gap, near & (gap < pairs.farthest_gap) & !stretch.is_empty()});
        }
        add_nearest(pairs, m.spots[0], found);
        keep_widest(found, middle, point_size(pairs), m);
        m.curved = near & !m.spots[1].exists;
        leave_seams(pairs.a, box, m.normal, middle, m);
    }
    m.move_by(pairs.of_a.local);
    return pairs.store<false, false>(m);
}

// Finds the points of flat pieces, in the frame of A's core. B's side is in its own.
void meet_sides(const SpatialPairs& pairs, const Pose3& pose, const Quadrangle& of_a, Quadrangle of_b,
                const Spot& nearest, Meeting<4>& m) {
    const Mask near = pairs.are_near(m.separation);
    const Vec3 place = magnitudes(pose.origin);
    const Real rounding = 1e-4f * pairs.of_b.inner_radius + 4e-7f * (place.x + place.y + place.z);
    of_b.move_by(pose);
    Candidates found;
    const Mask edge_on = clip_sides(of_a, of_b, m.normal, near, pairs.farthest_gap, rounding, found);
    add_nearest(pairs, {nearest.on_b, nearest.gap, nearest.exists & near}, found);
    keep_widest(found, of_b.corners[0], point_size(pairs), m);
    const Mask is_lost = (m.separation < pairs.radii) & !m.spots[0].exists;
    m.undone |= bits(edge_on | is_lost);
}

Meeting<4> without_points() {
    Meeting<4> m;
    for (Spot& spot : m.spots) spot = {zero(), 0.0f, Mask{}};
    return m;
}

Tally collide_boxes(const SpatialPairs& pairs) {
    const Boxes a{pairs.of_a.half_size}, b{pairs.of_b.half_size};
    const Pose3 pose = pairs.of_a.local.undo(pairs.core_b);
    const Real size = pairs.of_b.inner_radius;
    Meeting<4> m = without_points();
    find_axis(a, b, pose, clamp(axis_preference, least_preference * size, most_preference * size), m.normal,
              m.separation);
    if (any(pairs.are_near(m.separation))) {
        const Vec3 back = -pose.rotation.undo(m.normal);
        meet_sides(pairs, pose, a.side_towards(m.normal), b.side_towards(back), {zero(), 0.0f, Mask{}}, m);
        leave_seams(pairs.a, a, m.normal, pose.origin, m);
        leave_seams(pairs.b, b, back, pose.undo(zero()), m);
    }
    m.move_by(pairs.of_a.local);
    return pairs.store<true, false>(m);
}

Tally collide_hulls(const SpatialPairs& pairs) {
    const Pose3 pose = pairs.of_a.local.undo(pairs.core_b);
    const Real limit = pairs.margin + pairs.radii;
    HullPair each[width];
    store(quad(pose.origin, limit), each, offsetof(HullPair, origin));
    store(quad(pose.rotation.x, limit + 1.5f * pairs.pace), each, offsetof(HullPair, x));
    store(quad(pose.rotation.y), each, offsetof(HullPair, y));
    store(quad(pose.rotation.z), each, offsetof(HullPair, z));
    Meeting<4> m = without_points();
    for (int i = 0; i < width; ++i) {
        if (i > 0 && pairs.contacts.lane[i] == pairs.contacts.lane[i - 1]) {
            each[i] = each[i - 1];
            m.undone |= (m.undone >> (i - 1) & 1) << i;
        } else if (!find_sides(*pairs.contacts.lane[i], *pairs.a.lane[i], *pairs.b.lane[i],
                               *pairs.convex_a.lane[i], *pairs.convex_b.lane[i], each[i])) {
            m.undone |= 1u << i;
        }
    }
    const Quad axis = load(each, offsetof(HullPair, axis));
    m.normal = xyz(axis);
    m.separation = axis.w;
    if (any(pairs.are_near(m.separation))) {
        const auto side = [&](int which) {
            const auto row = [&](int i) {
                return xyz(load(each, offsetof(HullPair, sides) + (5 * which + i) * sizeof(HullRow)));
            };
            return Quadrangle{{row(0), row(1), row(2), row(3)}, row(4)};
        };
        const Quad nearest = load(each, offsetof(HullPair, nearest));
        meet_sides(pairs, pose, side(0), side(1), {xyz(nearest), m.separation, nearest.w > 0.0f}, m);
    }
    m.move_by(pairs.of_a.local);
    return pairs.store<true, true>(m);
}

// In the order of Pairing.
constexpr NarrowKernels::Collide colliders[] = {
    collide_all<SpatialPairs, collide_balls>,          collide_all<SpatialPairs, collide_capsules>,
    collide_all<SpatialPairs, collide_box_and_ball>,   collide_all<SpatialPairs, collide_box_and_capsule>,
    collide_all<SpatialPairs, collide_boxes>,          collide_all<SpatialPairs, collide_hulls>,
    collide_all<SpatialPairs, collide_plane_and_round>};

}  // namespace
}  // namespace in_space

extern const NarrowKernels spatial_narrow_phase;
constinit const NarrowKernels spatial_narrow_phase = {screen<in_space::SpatialPairs>, in_space::colliders};

}  // namespace physplug::PHYSPLUG_ISA
