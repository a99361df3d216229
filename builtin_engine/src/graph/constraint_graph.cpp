#include "graph/constraint_graph.h"

#include <utility>

#include "core/checks.h"

namespace physplug {

void ConstraintGraph::add_body(int body) {
    grown_to(nodes_, body) = {};
    contacts.add_body(body);
    joints.add_body(body);
}

void ConstraintGraph::set_static(int body, bool is_static) {
    if (is_awake(body)) set_awake(body, false);
    nodes_[body].is_static = is_static;
    update_constraints_on(body);
}

void ConstraintGraph::connect(ConstraintSet& set, int id, int body_a, int body_b, int kind) {
    set.add(id, body_a, body_b, kind);
    update(set, id, false);
}

void ConstraintGraph::set_binding(ConstraintSet& set, int id, bool binds) {
    update(set, id, binds);
    const auto [a, b] = set[id].body;
    if (binds && is_awake(a) != is_awake(b)) wake(is_awake(a) ? b : a);
}

void ConstraintGraph::set_direct(ConstraintSet& set, int id, bool is_direct) {
    if (std::exchange(set[id].is_direct, is_direct) != is_direct) update(set, id, set[id].binds);
}

void ConstraintGraph::remove_joint(int id) {
    joints.remove(id);
    ++joint_revision_;
}

// A constraint is awake if either body is, and coloured if it also binds and is the soft solver's.
void ConstraintGraph::update(ConstraintSet& set, int id, bool binds) {
    const auto [a, b] = set[id].body;
    const bool was_active = set.is_active(id), awake = is_awake(a) || is_awake(b), active = awake && binds;
    set[id].binds = binds;
    set.set_awake(id, awake);
    if (&set == &joints) joint_revision_ += active != was_active;
    if (&set == &contacts && active && !was_active) activated_contacts.push_back(id);
    if (active && !set[id].is_direct) {
        set.colour(id, nodes_[a].is_static, nodes_[b].is_static);
    } else {
        set.uncolour(id);
    }
}

void ConstraintGraph::update_constraints_on(int body) {
    for (ConstraintSet* set : {&contacts, &joints})
        set->for_each_on(body, [&](int id, int) { update(*set, id, (*set)[id].binds); });
}

void ConstraintGraph::set_awake(int body, bool awake) {
    ++revision_;
    const auto update_list = [&](std::vector<int>& list, int Node::* place) {
        int& index = nodes_[body].*place;
        if (awake) {
            index = int(list.size());
            list.push_back(body);
        } else {
            nodes_[list[index] = list.back()].*place = index;
            list.pop_back();
            index = none;
        }
    };
    update_list(awake_, &Node::awake_index);
    update_list(by_slot_, &Node::slot);
    if (awake) nodes_[body].rest_time = 0;
}

int ConstraintGraph::usual_span() const {
    constexpr std::size_t samples = 128;
    std::int64_t sum = 0, count = 0;
    for (const ConstraintSet* set : {&contacts, &joints}) {
        const std::vector<int>& ids = set->awake();
        const std::size_t stride = (contacts.awake().size() + joints.awake().size()) / samples + 1;
        for (std::size_t i = 0; i < ids.size(); i += stride) {
            const auto [a, b] = (*set)[ids[i]].body;
            if (!is_awake(a) || !is_awake(b)) continue;
            sum += std::abs(slot_of(a) - slot_of(b));
            ++count;
        }
    }
    return count > 0 ? int(sum / count) : 0;
}

void ConstraintGraph::set_slots(std::vector<int> bodies_by_slot) {
    ++revision_;
    by_slot_ = std::move(bodies_by_slot);
    for (int slot = 0; slot < int(by_slot_.size()); ++slot) nodes_[by_slot_[slot]].slot = slot;
}

void ConstraintGraph::wake_island(int seed) {
    std::size_t next = awake_.size();
    set_awake(seed, true);
    for (; next < awake_.size(); ++next) {
        for (ConstraintSet* set : {&contacts, &joints}) {
            set->for_each_on(awake_[next], [&](int id, int other) {
                if ((*set)[id].binds && !is_awake(other) && !nodes_[other].is_static) set_awake(other, true);
                update(*set, id, (*set)[id].binds);
            });
        }
    }
}

// Appends the island of `seed` to `traced_`, unless it meets something that has not rested for
// `rest_time`.
bool ConstraintGraph::trace_island(int seed, float rest_time, const JointTest& is_busy) {
    const std::size_t first = traced_.size();
    bool rested = true;
    const auto reach = [&](int body) {
        Node& node = nodes_[body];
        if (node.is_static || node.mark == Mark::traced) return;
        if (node.mark == Mark::restless || node.rest_time < rest_time) {
            rested = false;
        } else {
            node.mark = Mark::traced;
            traced_.push_back(body);
        }
    };
    reach(seed);
    for (std::size_t next = first; rested && next < traced_.size(); ++next) {
        for (const ConstraintSet* set : {&contacts, &joints}) {
            set->for_each_on(traced_[next], [&](int id, int other) {
                if (!(*set)[id].binds) return;
                if (set == &joints && is_busy(id)) rested = false;
                reach(other);
            });
        }
    }
    if (!rested) {
        for (std::size_t i = first; i < traced_.size(); ++i) nodes_[traced_[i]].mark = Mark::restless;
        traced_.resize(first);
    }
    return rested;
}

const std::vector<int>& ConstraintGraph::sleep_island(int body) {
    traced_.clear();
    if (is_awake(body)) trace_island(body, 0, [](int) { return false; });
    return sleep_traced();
}

const std::vector<int>& ConstraintGraph::sleep_rested_islands(float rest_time, const JointTest& is_busy) {
    traced_.clear();
    bool marked = false;
    for (int body : awake_) {
        if (nodes_[body].rest_time >= rest_time && nodes_[body].mark == Mark::unseen)
            marked |= !trace_island(body, rest_time, is_busy);
    }
    if (marked) {
        for (int body : awake_) nodes_[body].mark = Mark::unseen;
    }
    return sleep_traced();
}

void ConstraintGraph::validate() const {
    PHYSPLUG_ASSERT(by_slot_.size() == awake_.size());
    for (int i = 0; i < int(awake_.size()); ++i) {
        PHYSPLUG_ASSERT(nodes_[awake_[i]].awake_index == i && !nodes_[awake_[i]].is_static);
        PHYSPLUG_ASSERT(slot_of(by_slot_[i]) == i && is_awake(by_slot_[i]));
    }
    for (const ConstraintSet* set : {&contacts, &joints}) {
        set->validate([&](int body) { return !nodes_[body].is_static; });
        for (int body = 0; body < int(nodes_.size()); ++body) {
            PHYSPLUG_ASSERT(nodes_[body].mark == Mark::unseen);
            set->for_each_on(body, [&](int id, int other) {
                PHYSPLUG_ASSERT(((*set)[id].awake_index != none) == (is_awake(body) || is_awake(other)));
                // An island sleeps and wakes as a whole.
                PHYSPLUG_ASSERT(!((*set)[id].binds && is_awake(body)) || is_awake(other) ||
                                nodes_[other].is_static);
            });
        }
    }
}

const std::vector<int>& ConstraintGraph::sleep_traced() {
    for (int body : traced_) {
        set_awake(body, false);
        nodes_[body].mark = Mark::unseen;
    }
    for (int body : traced_) update_constraints_on(body);
    return traced_;
}

}  // namespace physplug
