// How the narrow phase calls the code that is compiled per lane width.
//
// The commonest pairings of pieces are collided a register's width at a time. A kernel does what
// `find_points` does in the plain case, and leaves that any pair with more to it, such as a seam.
#pragma once

#include <cstddef>
#include <cstdint>

namespace physplug {

// Points between flat pieces are reused until the pieces have moved this far against each other.
inline constexpr float reuse_distance = 0.002f, reuse_per_thickness = 0.02f;
// A rolling piece must not be held by a point that it has left behind.
inline constexpr float reuse_per_radius = 2e-4f;
// A contact keeps its forces while the cosine between its old normal and its new is more than this.
inline constexpr float same_way = 0.7f;

// In place of a count of points: the kernel has not changed the contact.
inline constexpr int left_undone = -1;

template <class Body, class Contact>
struct BasicNarrowStep {
    const Body* bodies;
    Contact* contacts;
    const char* convexes;  // that of the first piece
    std::size_t piece_size;
    float dt, least_margin;
};

struct NarrowKernels {
    // Finds the contacts' points, and gives their counts. Those that are not new have a tolerance of 0 or
    // more.
    using Collide = void (*)(const void* step, const int* ids, int count, std::int8_t* points);

    // Lists the contacts that have drifted beyond their tolerance, and tells how many. It fetches ahead
    // among the first `known` ids.
    int (*screen)(const void* step, const int* ids, int count, int known, int* stale);
    const Collide* collide;  // by pairing
};

}  // namespace physplug
