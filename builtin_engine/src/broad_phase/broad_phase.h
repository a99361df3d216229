// Finds the pairs of items whose boxes have begun to overlap.
//
// Each item remembers the box it had at the last search. A pair that overlaps now and did not then is
// new, so no set of known pairs is kept. The trees are walked against themselves and each other, entering
// only where something moved.
#pragma once

#include <utility>

#include "broad_phase/tree.h"
#include "core/thread_pool.h"

namespace physplug {

template <int N>
class BroadPhase {
public:
    using Box = Bounds<N>;
    using Pair = std::pair<int, int>;

    void insert(int item, const Box& box, bool is_static);
    void remove(int item);
    void move(int item, const Box& box);
    // Has the next search report all the pairs of this item, new or not.
    void revisit(int item);
    void refresh() {
        moving_.refresh();
        static_.refresh();
    }
    // Sorted, with the lower item first.
    const std::vector<Pair>& find_new_pairs(Team& team);

    const Box& box_of(int item) const { return proxies_[item].box; }
    const Tree<N>& static_tree() const { return static_; }
    const Tree<N>& moving_tree() const { return moving_; }
    void transfer(Archive& archive) { archive(moving_, static_, proxies_, changed_); }

private:
    struct Proxy {
        Box box, searched_box;
        std::int16_t is_static, is_changed;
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

    Tree<N>& tree_of(int item) { return proxies_[item].is_static ? static_ : moving_; }
    void note_change(int item);
    void divide(int node, int depth);
    void list_siblings(int root, Frontier& frontier) const;
    void run(const Search& search, int member);

    Tree<N> moving_, static_;
    Table<Proxy> proxies_;
    std::vector<int> changed_;
    std::vector<Search> searches_;
    std::vector<Frontier> frontiers_;
    Findings<Pair> pairs_;
};

}  // namespace physplug
