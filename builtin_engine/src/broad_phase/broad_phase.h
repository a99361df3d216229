// Finds the pairs of items whose boxes have begun to overlap.
//
// Each item remembers the box it had at the last search. A pair that overlaps now and did not then is
// new, so no set of known pairs is kept. The trees are walked against themselves and each other, entering
// only where something moved. When much has, a sweep takes their place, and the tree of moving items is left
// as it is until a `refresh`.
#pragma once

#include <utility>

#include "broad_phase/sweep_and_prune.h"
#include "broad_phase/tree.h"
#include "core/checks.h"
#include "core/thread_pool.h"
#include "world/records.h"

namespace physplug {

template <int N>
class BroadPhase {
public:
    using Box = Bounds<N>;
    using Pair = std::pair<int, int>;

    void insert(int item, const Box& box, BodyKind kind);
    void remove(int item);
    void move(int item, const Box& box);
    // Has the next search report all the pairs of this item, new or not.
    void revisit(int item);
    void refresh() {
        if (!stale_.empty()) move_stale_leaves();
        moving_.refresh();
        movable_.refresh();
        static_.refresh();
    }
    // Sorted, with the lower item first.
    const std::vector<Pair>& find_new_pairs(Team& team);

    const Box& box_of(int item) const { return boxes_[item]; }
    const Tree<N>& static_tree() const { return static_; }
    // Of dynamic and movable items. Only after `refresh`.
    const Tree<N>& moving_tree() const {
        PHYSPLUG_ASSERT(stale_.empty());
        return moving_;
    }
    const Tree<N>& movable_tree() const { return movable_; }
    void validate() const {
        for (const Tree<N>* tree : {&moving_, &movable_, &static_}) tree->validate();
    }
    void transfer(Archive& archive) {
        archive(moving_, movable_, static_, boxes_, searched_boxes_, proxies_, changed_, stale_);
    }

private:
    struct Proxy {
        BodyKind kind = BodyKind::fixed;
        bool exists = false;
        bool is_changed = false;  // since the last search
        bool is_stale = false;    // in the tree of moving items
    };
    // Two nodes whose leaves are to be paired: one of the moving tree, and one of `other`. Without
    // `other`, the leaves under `node` are paired with each other.
    struct Search {
        int node, other_node;
        const Tree<N>* other;
    };

    struct NodePair {
        int ours, theirs;
    };
    // One thread's scratch space.
    struct alignas(64) Frontier {
        std::vector<int> nodes;
        std::vector<NodePair> current, next, leaves;
    };

    void note_change(int item);
    void move_leaf(Tree<N>& tree, int item);
    void move_stale_leaves();
    bool sweep(Team& team);
    void walk_trees(Team& team);
    void divide(int node, int depth);
    void list_siblings(int root, Frontier& frontier) const;
    void run(const Search& search, int member);

    Tree<N> moving_, movable_, static_;
    Table<Box> boxes_, searched_boxes_;
    std::vector<Proxy> proxies_;
    std::vector<int> changed_, stale_;
    SweepAndPrune<N> sweep_;
    bool is_sweeping_ = false;
    int searches_without_sweep_ = 0;
    std::vector<Search> searches_;
    std::vector<Frontier> frontiers_;
    Findings<Pair> pairs_;
};

}  // namespace physplug
