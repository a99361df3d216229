#include "graph/constraint_set.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "core/checks.h"

namespace physplug {

void ConstraintSet::add(int id, int body_a, int body_b, int kind) {
    ++size_;
    Edge& edge = grown_to(edges_, id) = {.body = {body_a, body_b}, .kind = std::uint8_t(kind)};
    for (int side = 0; side < 2; ++side) {
        Node& node = nodes_[edge.body[side]];
        const int next = edge.next[side] = std::exchange(node.first, 2 * id + side);
        if (next != none) edges_[next / 2].previous[next % 2] = node.first;
        ++node.degree;
    }
}

void ConstraintSet::remove(int id) {
    --size_;
    uncolour(id);
    set_awake(id, false);
    Edge& edge = edges_[id];
    for (int side = 0; side < 2; ++side) {
        Node& node = nodes_[edge.body[side]];
        const int next = edge.next[side], previous = edge.previous[side];
        (previous == none ? node.first : edges_[previous / 2].next[previous % 2]) = next;
        if (next != none) edges_[next / 2].previous[next % 2] = previous;
        --node.degree;
    }
    edge = {};
}

void ConstraintSet::set_awake(int id, bool awake) {
    int& index = edges_[id].awake_index;
    if (awake == (index != none)) return;
    if (awake) {
        index = int(awake_.size());
        awake_.push_back(id);
    } else {
        edges_[awake_[index] = awake_.back()].awake_index = index;
        awake_.pop_back();
        index = none;
    }
}

void ConstraintSet::colour(int id, bool a_is_static, bool b_is_static) {
    Edge& edge = edges_[id];
    if (edge.group_index != none) return;
    std::uint32_t &at_a = nodes_[edge.body[0]].colours, &at_b = nodes_[edge.body[1]].colours;
    const std::uint32_t free = ~(at_a | at_b) & ((1u << colour_count) - 2);
    if (free == 0 || edge.kind >= first_serial_kind_) {
        edge.colour = overflow;
    } else {
        // What is solved last wins, and a pile must not be pushed through the ground.
        const bool last = ground_last_ && (a_is_static || b_is_static);
        edge.colour = std::uint8_t(last ? 31 - std::countl_zero(free) : std::countr_zero(free));
        if (!a_is_static) at_a |= 1u << edge.colour;
        if (!b_is_static) at_b |= 1u << edge.colour;
    }
    std::vector<int>& ids = group_to_change(edge);
    edge.group_index = int(ids.size());
    for (int body : edge.body) ++nodes_[body].grouped;
    ids.push_back(id);
}

void ConstraintSet::uncolour(int id) {
    Edge& edge = edges_[id];
    if (edge.group_index == none) return;
    for (int body : edge.body) {
        nodes_[body].colours &= ~(1u << edge.colour);
        --nodes_[body].grouped;
    }
    std::vector<int>& ids = group_to_change(edge);
    edges_[ids[edge.group_index] = ids.back()].group_index = edge.group_index;
    ids.pop_back();
    edge.group_index = none;
}

void ConstraintSet::validate(const std::function<bool(int body)>& moves) const {
    for (int i = 0; i < int(awake_.size()); ++i) PHYSPLUG_ASSERT(edges_[awake_[i]].awake_index == i);
    std::vector<std::uint32_t> colours(nodes_.size());
    for (const Group& group : groups_) {
        for (int i = 0; i < int(group.ids.size()); ++i) {
            const Edge& edge = edges_[group.ids[i]];
            PHYSPLUG_ASSERT(edge.group_index == i && edge.colour == group.colour && edge.kind == group.kind);
            for (int body : edge.body) {
                if (group.colour == overflow || !moves(body)) continue;
                PHYSPLUG_ASSERT((colours[body] >> group.colour & 1) == 0);
                colours[body] |= 1u << group.colour;
            }
        }
    }
    for (int body = 0; body < int(nodes_.size()); ++body) {
        int degree = 0;
        for_each_on(body, [&](int id, int) {
            const Edge& edge = edges_[id];
            PHYSPLUG_ASSERT(edge.body[0] == body || edge.body[1] == body);
            PHYSPLUG_ASSERT((edge.group_index != none) == (is_active(id) && !edge.is_direct));
            ++degree;
        });
        PHYSPLUG_ASSERT(degree == nodes_[body].degree && colours[body] == nodes_[body].colours);
    }
}

std::vector<int>& ConstraintSet::group_to_change(const Edge& edge) {
    ++revision_;
    const auto key = std::pair<int, int>(edge.colour, edge.kind);
    auto group = std::partition_point(groups_.begin(), groups_.end(),
                                      [&](const Group& g) { return std::pair(g.colour, g.kind) < key; });
    if (group == groups_.end() || std::pair(group->colour, group->kind) != key) {
        group = groups_.insert(group, {edge.colour, edge.kind, {}});
    }
    return group->ids;
}

}  // namespace physplug
