// What the direct solver is given, and what it gives back.
#pragma once

#include <vector>

#include "core/pool.h"
#include "direct/stats.h"

namespace physplug {

// An island's limits. An update is one product of two blocks in a factoring.
inline constexpr int max_direct_bodies = 512, max_direct_contacts = 400;
inline constexpr int max_updates_per_body = 20, least_max_updates = 1000;
// While a world's awake jointed bodies are no more than this, all of them are solved directly, and so it is
// with its mildly strained ones. Beyond it, only the severely strained are.
inline constexpr int direct_budget = 512;

// Dynamic bodies, and the constraints that are solved with them.
struct Island {
    std::vector<int> bodies, joints, contacts;
    bool is_coupled = false;  // it also has contacts that the soft solver keeps

    void clear() {
        bodies.clear();
        joints.clear();
        contacts.clear();
    }
};

template <class Space>
struct Outcome {
    struct Move {
        int id;
        typename Space::Body body;
        typename Space::Vec moved;
        typename Space::Spin turned;
    };

    std::vector<Move> moves;
    // Of the contacts that pushed, though they had no points when the step began.
    std::vector<std::pair<int, typename Space::Touch>> late_touches;
};

}  // namespace physplug
