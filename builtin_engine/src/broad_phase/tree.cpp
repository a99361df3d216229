#include "broad_phase/tree.h"

#include "core/checks.h"

namespace physplug {
namespace {

// A build costs about as much as this many refits of every leaf.
constexpr int moves_per_build = 16;

}  // namespace

template <int N>
void Tree<N>::insert(int item, const Box& box) {
    grown_to(leaves_, item) = {nodes_.add({box, {none, item}, none, 0, true, false}), int(arrivals_.size())};
    arrivals_.push_back(item);
    ++count_;
}

template <int N>
void Tree<N>::remove(int item) {
    const auto [leaf, arrival] = leaves_[item];
    if (arrival != none) {
        arrivals_[arrival] = arrivals_.back();
        leaves_[arrivals_.back()].arrival = arrival;
        arrivals_.pop_back();
    } else if (const int parent = nodes_[leaf].parent; parent != none) {
        const int sibling = nodes_[parent].child[nodes_[parent].child[0] == leaf];
        replace_child(nodes_[parent].parent, parent, sibling);
        mark_ancestors(sibling);
        nodes_.remove(parent);
    } else {
        root_ = none;
    }
    nodes_.remove(leaf);
    leaves_[item] = {};
    --count_;
}

template <int N>
void Tree<N>::move(int item, const Box& box) {
    const int leaf = leaves_[item].node;
    nodes_[leaf].box = box;
    nodes_[leaf].moved = true;
    mark_ancestors(leaf);
    ++wear_;
}

template <int N>
void Tree<N>::mark_ancestors(int node) {
    while ((node = nodes_[node].parent) != none && !nodes_[node].stale) nodes_[node].stale = true;
}

template <int N>
void Tree<N>::apply_changes() {
    wear_ += moves_per_build * std::int64_t(arrivals_.size());
    if (int(arrivals_.size()) > count_ / 4 || wear_ > moves_per_build * std::int64_t(count_ + 16))
        return rebuild();
    if (root_ != none) refit(root_);
    for (int item : arrivals_) {
        if (root_ != none && nodes_[root_].height >= max_height) break;
        attach(leaves_[item].node);
        leaves_[item].arrival = none;
    }
    arrivals_.clear();
    if (root_ != none && nodes_[root_].height >= max_height) rebuild();
}

// Walks down towards the child that would grow least, and pairs the leaf with the node it ends at.
template <int N>
void Tree<N>::attach(int leaf) {
    if (root_ == none) {
        root_ = leaf;
        return;
    }
    const Box box = nodes_[leaf].box;
    const auto price = [&](int node) {
        return 2 * nodes_[node].box.merged(box).cost() - nodes_[node].box.cost();
    };
    int sibling = root_;
    while (!nodes_[sibling].is_leaf()) {
        const int* child = nodes_[sibling].child;
        sibling = child[price(child[1]) < price(child[0])];
    }
    const int parent = nodes_.add({box, {sibling, leaf}, none, 0, true, false});
    replace_child(nodes_[sibling].parent, sibling, parent);
    nodes_[sibling].parent = nodes_[leaf].parent = parent;
    for (int node = parent; node != none; node = nodes_[node].parent) {
        rotate(node);
        summarise(node);
    }
}

template <int N>
void Tree<N>::replace_child(int parent, int old_child, int new_child) {
    nodes_[new_child].parent = parent;
    (parent == none ? root_ : nodes_[parent].child[nodes_[parent].child[1] == old_child]) = new_child;
}

template <int N>
void Tree<N>::refit(int node) {
    if (!nodes_[node].stale) return;
    for (int child : nodes_[node].child) refit(child);
    rotate(node);
    summarise(node);
}

template <int N>
void Tree<N>::summarise(int id) {
    Node& node = nodes_[id];
    const Node &a = nodes_[node.child[0]], &b = nodes_[node.child[1]];
    node.box = a.box.merged(b.box);
    node.height = std::int16_t(1 + std::max(a.height, b.height));
    node.moved = a.moved | b.moved;
    node.stale = false;
}

// Swaps a child with one of its sibling's children, if that makes the sibling smaller.
template <int N>
void Tree<N>::rotate(int id) {
    Node& node = nodes_[id];
    float best_gain = 0;
    int best = none;
    for (int side = 0; side < 2; ++side) {
        const Node &uncle = nodes_[node.child[side]], &parent = nodes_[node.child[1 - side]];
        if (parent.is_leaf()) continue;
        for (int k = 0; k < 2; ++k) {
            const float gain = parent.box.cost() - uncle.box.merged(nodes_[parent.child[1 - k]].box).cost();
            if (gain > best_gain) {
                best_gain = gain;
                best = 2 * side + k;
            }
        }
    }
    if (best == none) return;
    const int parent = node.child[1 - best / 2];
    int &uncle = node.child[best / 2], &nephew = nodes_[parent].child[best % 2];
    std::swap(uncle, nephew);
    nodes_[uncle].parent = id;
    nodes_[nephew].parent = parent;
    summarise(parent);
}

template <int N>
void Tree<N>::rebuild() {
    std::vector<Seed> seeds;
    seeds.reserve(count_);
    for (int item = 0; item < int(leaves_.size()); ++item) {
        if (const int leaf = leaves_[item].node; leaf != none)
            seeds.push_back({nodes_[leaf].box, item, nodes_[leaf].moved});
    }
    nodes_.clear();
    arrivals_.clear();
    wear_ = 0;
    root_ = seeds.empty() ? none : build(seeds.data(), seeds.data() + seeds.size(), 0);
}

// Splits at the middle of the centres' longest axis; or in equal halves where that fails or runs deep.
template <int N>
int Tree<N>::build(Seed* first, Seed* end, int depth) {
    const int id = nodes_.add({first->box, {none, first->item}, none, 0, first->moved, false});
    if (end - first == 1) {
        leaves_[first->item] = {id, none};
        return id;
    }
    Box centres = Box::empty();  // doubled
    for (const Seed* seed = first; seed != end; ++seed) {
        Box centre;
        for (int i = 0; i < N; ++i) centre.low[i] = centre.high[i] = seed->box.low[i] + seed->box.high[i];
        centres = centres.merged(centre);
    }
    int axis = 0;
    for (int i = 1; i < N; ++i) {
        if (centres.high[i] - centres.low[i] > centres.high[axis] - centres.low[axis]) axis = i;
    }
    const float pivot = (centres.low[axis] + centres.high[axis]) / 2;
    Seed* middle = first;
    for (Seed* seed = first; seed != end; ++seed) {  // std::partition without its unpredictable branch
        const bool below = seed->box.low[axis] + seed->box.high[axis] < pivot;
        std::swap(*seed, *middle);
        middle += below;
    }
    if (middle == first || middle == end || depth > max_height / 2) middle = first + (end - first) / 2;
    const int a = build(first, middle, depth + 1), b = build(middle, end, depth + 1);
    nodes_[id].child[0] = a;
    nodes_[id].child[1] = b;
    nodes_[a].parent = nodes_[b].parent = id;
    summarise(id);
    return id;
}

template <int N>
void Tree<N>::forget_moves(int id) {
    Node& node = nodes_[id];
    node.moved = false;
    if (node.is_leaf()) return;
    for (int child : node.child) {
        if (nodes_[child].moved) forget_moves(child);
    }
}

template <int N>
void Tree<N>::validate() const {
    PHYSPLUG_ASSERT(root_ == none || nodes_[root_].parent == none);
    PHYSPLUG_ASSERT((root_ == none ? 0 : count_leaves_checked(root_)) + int(arrivals_.size()) == count_);
}

template <int N>
int Tree<N>::count_leaves_checked(int id) const {
    const Node& node = nodes_[id];
    if (node.is_leaf()) {
        PHYSPLUG_ASSERT(leaves_[node.item()].node == id && leaves_[node.item()].arrival == none &&
                        node.height == 0);
        return 1;
    }
    const Node &a = nodes_[node.child[0]], &b = nodes_[node.child[1]];
    PHYSPLUG_ASSERT(a.parent == id && b.parent == id);
    if (!node.stale) {
        const Box both = a.box.merged(b.box);
        PHYSPLUG_ASSERT(!a.stale && !b.stale && node.box.low == both.low && node.box.high == both.high);
        PHYSPLUG_ASSERT(node.height == 1 + std::max(a.height, b.height) && node.height <= max_height);
    }
    return count_leaves_checked(node.child[0]) + count_leaves_checked(node.child[1]);
}

template class Tree<2>;
template class Tree<3>;

}  // namespace physplug
