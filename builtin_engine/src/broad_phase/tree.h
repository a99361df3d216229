// A bounding volume hierarchy over items that move.
//
// Changes are only noted, and `refresh` applies them together: it refits the ancestors of what moved,
// rotating as it goes (Kopta et al., "Fast, effective BVH updates for animated scenes", 2012), and
// builds anew when many items arrive or much has moved. No result depends on the tree's shape.
#pragma once

#include <cstdint>
#include <vector>

#include "broad_phase/bounds.h"
#include "core/pool.h"

namespace physplug {

template <int N>
class Tree {
public:
    using Box = Bounds<N>;
    static constexpr int max_height = 96;

    struct Node {
        Box box;
        int child[2];  // a leaf has `none` and its item
        int parent;
        std::int16_t height;
        bool moved;  // something below has changed since `forget_moves`
        bool stale;  // the box awaits `refresh`

        bool is_leaf() const { return child[0] == none; }
        int item() const { return child[1]; }
    };

    void insert(int item, const Box& box);
    void remove(int item);
    void move(int item, const Box& box);
    void refresh() {
        if (!arrivals_.empty() || (root_ != none && nodes_[root_].stale)) apply_changes();
    }
    void forget_moves() {
        if (has_moves()) forget_moves(root_);
    }

    // Checks the links, and the boxes and heights of all that is not awaiting `refresh`.
    void validate() const;

    bool has_moves() const { return root_ != none && nodes_[root_].moved; }
    int root() const { return root_; }
    const Node& operator[](int node) const { return nodes_[node]; }
    const Box& box_of(int item) const { return nodes_[leaves_[item].node].box; }
    void transfer(Archive& archive) { archive(nodes_, leaves_, arrivals_, root_, count_, wear_); }

    // Whether `test(item)` holds for some item whose box overlaps `box`.
    template <class Test>
    bool any(const Box& box, Test test) const {
        int stack[max_height + 2], size = 0;
        const auto offer = [&](int node) {  // without a branch that is hard to foresee
            stack[size] = node;
            size += nodes_[node].box.overlaps(box);
        };
        if (root_ != none) offer(root_);
        while (size > 0) {
            const Node& node = nodes_[stack[--size]];
            if (node.is_leaf()) {
                if (test(node.item())) return true;
            } else {
                offer(node.child[0]);
                offer(node.child[1]);
            }
        }
        return false;
    }
    // Calls `visit(item)` for each of those.
    template <class Visit>
    void query(const Box& box, Visit visit) const {
        any(box, [&](int item) { return visit(item), false; });
    }

    // Calls `visit(item)` along a ray, nearer boxes first, up to the fraction `limit`, which it may lower.
    template <class Visit>
    void cast(const typename Box::Point& origin, const typename Box::Point& delta, const float& limit,
              Visit visit) const {
        typename Box::Point inverse;
        for (int i = 0; i < N; ++i) inverse[i] = std::abs(delta[i]) > 1e-20f ? 1 / delta[i] : 1e20f;
        search([&](const Box& box) { return box.entry(origin, inverse, limit); }, limit, visit);
    }

    // The same by any measure, of which `bound(box)` is the least for what is in a box.
    template <class Bound, class Visit>
    void search(Bound bound, const float& limit, Visit visit) const {
        struct Entry {
            int node;
            float fraction;
        } stack[max_height + 2];
        int size = 0;
        const auto entry = [&](int node) { return Entry{node, bound(nodes_[node].box)}; };
        if (root_ != none) stack[size++] = entry(root_);
        while (size > 0) {
            const Entry top = stack[--size];
            if (top.fraction > limit * 1.000001f) continue;
            const Node& node = nodes_[top.node];
            if (node.is_leaf()) {
                visit(node.item());
            } else {
                const Entry a = entry(node.child[0]), b = entry(node.child[1]);
                stack[size++] = a.fraction < b.fraction ? b : a;
                stack[size++] = a.fraction < b.fraction ? a : b;
            }
        }
    }

private:
    struct Leaf {
        int node = none;
        int arrival = none;  // its place in `arrivals_` until it is attached
    };
    struct Seed {
        Box box;
        int item;
        bool moved;
    };

    void apply_changes();
    void mark_ancestors(int node);
    void attach(int leaf);
    void replace_child(int parent, int old_child, int new_child);
    void refit(int node);
    void summarise(int node);
    void rotate(int node);
    void rebuild();
    int build(Seed* first, Seed* end, int depth);
    void forget_moves(int node);
    int count_leaves_checked(int node) const;

    Pool<Node> nodes_;
    std::vector<Leaf> leaves_;   // by item
    std::vector<int> arrivals_;  // items
    int root_ = none;
    int count_ = 0;
    std::int64_t wear_ = 0;  // moves and insertions since the last build
};

}  // namespace physplug
