// Lets a large world take all the passes of a step while its data is still in the cache.
//
// A block of constraints is ready for a pass once its bodies have been through every earlier pass. With
// the blocks in order of their bodies' slots, the passes can follow each other closely along the slots,
// and each body still sees the same operations in the same order. It pays when bodies that touch have
// near slots, as when they were made or woken together. Otherwise the passes wait, and run one by one.
#pragma once

#include <vector>

#include "core/constraint_graph.h"

namespace physplug {

// A range of slots, ends included. Static bodies have none.
struct Reach {
    int low, high;
};

// One group of constraints, laid out for that.
struct Strip {
    std::vector<int> ids;
    std::vector<Reach> blocks;  // `low` covers all later blocks too

    void lay_out(const ConstraintGraph& graph, const ConstraintSet& set, const ConstraintSet::Group& group,
                 int lanes);
};

}  // namespace physplug
