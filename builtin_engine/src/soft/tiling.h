// Puts the constraints in order of their bodies' slots, so that a large world can take all the passes of
// a step a part at a time, while that part is in the cache.
//
// It pays when bodies that touch have near slots, which `order_slots` sees to. Each body
// still sees the same operations in the same order, so the result does not change.
#pragma once

#include <vector>

#include "graph/constraint_graph.h"

namespace physplug {

// A multiple of every lane width.
inline constexpr int slots_per_bucket = 16;

// A range of slots, ends included. Static bodies have none.
struct Reach {
    int low, high;

    bool overlaps(Reach other) const { return low <= other.high && other.low <= high; }
};

// One group of constraints, sorted by the bucket of each one's lower slot.
struct alignas(64) Strip {
    std::vector<int> ids;
    std::vector<int> starts;    // by bucket: where it begins in `ids`
    std::vector<int> farthest;  // by bucket: the highest slot that its constraints reach
    std::vector<Reach> blocks;  // `low` covers all later blocks too

    void lay_out_bodies(const std::vector<int>& bodies, int lanes);
    void lay_out(const ConstraintGraph& graph, const ConstraintSet& set, const ConstraintSet::Group& group,
                 int lanes);
};

}  // namespace physplug
