// What the direct solver is given, and what it gives back.
#pragma once

#include <vector>

#include "core/pool.h"

namespace physplug {

// An island's limits. An update is one product of two blocks in a factoring.
inline constexpr int max_direct_bodies = 512, max_direct_contacts = 256;
// Of bodies that merely touch a jointed or mildly strained one.
inline constexpr int max_bystanders = 64;
inline constexpr int max_updates_per_body = 20, least_max_updates = 1000;
// While the mildly strained islands have no more bodies than this, all are solved directly, and else none.
inline constexpr int direct_budget = 256;
// What was found too crowded is tried again only every so many steps.
inline constexpr int crowded_steps = 8;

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
    std::vector<BasicPush<typename Space::Vec>> pushes;
};

}  // namespace physplug
