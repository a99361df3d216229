// What the narrow phase's kernels share in both dimensions.
#pragma once

#include "core/lanes.h"
#include "narrow_phase/kernel.h"
#include "world/scale.h"

namespace physplug::PHYSPLUG_ISA {

// The records of a block of contacts. Spare lanes repeat the last.
template <class Body, class Contact, class Convex>
struct PairRecords {
    using NarrowStep = BasicNarrowStep<Body, Contact>;

    Records<Contact> contacts;
    Records<const Body> a, b;
    Records<const Convex> convex_a, convex_b;

    PHYSPLUG_INLINE PairRecords(const NarrowStep& step, const int* ids, int count) {
        const Indices at(ids, count);
        const auto convex = [&](int piece) {
            return reinterpret_cast<const Convex*>(step.convexes + piece * step.piece_size);
        };
        for (int i = 0; i < width; ++i) {
            const Contact& contact = *(contacts.lane[i] = step.contacts + at.lane[i]);
            a.lane[i] = step.bodies + contact.body_a;
            b.lane[i] = step.bodies + contact.body_b;
            convex_a.lane[i] = convex(contact.piece_a);
            convex_b.lane[i] = convex(contact.piece_b);
        }
    }
};

template <class Body>
PHYSPLUG_INLINE unsigned grounds(const Records<const Body>& bodies) {
    return bodies.where([](const Body& body) { return body.kind != BodyKind::dynamic; });
}

// `pair_scale`, from the bodies' sizes.
PHYSPLUG_INLINE Real scale_of_sizes(Real a, Real b) { return min(10.0f * min(a, b), 1.0f); }

// `only_grazes`.
template <class Vec>
PHYSPLUG_INLINE Mask grazes(Mask curved, Vec normal, Real separation, Real radii, Vec travel, Real graze) {
    travel = 2.0f * travel;
    const Mask crosses = curved & (separation > graze) & (-dot(normal, travel) > separation);
    if (!any(crosses)) return crosses;
    const Vec between = (separation + radii) * normal,
              nearest = between + min(-dot(between, travel) / dot(travel, travel), 1.0f) * travel;
    return crosses & (sqrt(dot(nearest, nearest)) > radii - graze);
}

// What a block of contacts has come to: a bit a lane for each point, and for those that are left undone.
struct Tally {
    unsigned points[4]{}, undone = 0;
};

template <class Pairs>
PHYSPLUG_FLATTEN int screen(const void* erased, const int* ids, int count, int known, int* stale) {
    const auto step = *static_cast<const typename Pairs::NarrowStep*>(erased);
    constexpr int lead = 32;
    int found = 0;
    for (int first = 0; first < count; first += width) {
        for (int i = first + lead; i < first + lead + width && i < known; ++i)
            fetch_lines(step.contacts[ids[i]], 0, 64);
        const unsigned fresh = bits(Pairs::is_fresh({step, ids + first, count - first}));
        if (fresh == (1u << width) - 1) continue;
        for (int i = 0; i < width && first + i < count; ++i) {
            stale[found] = ids[first + i];
            found += ~fresh >> i & 1;
        }
    }
    return found;
}

template <class Pairs, Tally (*collide)(const Pairs&)>
PHYSPLUG_FLATTEN void collide_all(const void* erased, const int* ids, int count, std::int8_t* points) {
    const auto step = *static_cast<const typename Pairs::NarrowStep*>(erased);
    for (int first = 0; first < count; first += width) {
        const Tally tally = collide(Pairs(step, ids + first, count - first));
        for (int i = 0; i < width && first + i < count; ++i) {
            int sum = 0;
            for (unsigned lanes : tally.points) sum += lanes >> i & 1;
            points[first + i] = std::int8_t(sum | -int(tally.undone >> i & 1));
        }
    }
}

}  // namespace physplug::PHYSPLUG_ISA
