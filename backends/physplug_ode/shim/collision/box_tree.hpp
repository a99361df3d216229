// A tree of boxes that is built once.
#pragma once

#include <vector>

#include "algebra.hpp"

namespace shim {

template <class Item>
class BoxTree {
public:
    struct Leaf {
        Box box;
        Item item;
    };

    explicit BoxTree(std::vector<Leaf> leaves) {
        if (!leaves.empty()) add_nodes(leaves.data(), leaves.data() + leaves.size());
    }

    const Box& box() const { return nodes_.at(0).box; }

    template <class Visit>
    void each_near(const Box& box, Visit visit) const {
        for (size_t i = 0; i < nodes_.size();) {
            const Node& node = nodes_[i];
            bool meets = node.box.meets(box);
            if (meets && node.end == i + 1) visit(node.item);
            i = meets ? i + 1 : node.end;
        }
    }

private:
    // In depth-first order. A node's descendants stand before `end`.
    struct Node : Leaf {
        size_t end = 0;
    };

    void add_nodes(Leaf* first, Leaf* last) {
        Box all = first->box, middles{all.middle(), all.middle()};
        for (const Leaf* leaf = first; leaf != last; ++leaf) {
            all = all.with(leaf->box.lower).with(leaf->box.upper);
            middles = middles.with(leaf->box.middle());
        }
        size_t index = nodes_.size();
        nodes_.push_back({{all, first->item}});
        if (last - first > 1) {
            Vec3 size = middles.upper - middles.lower;
            auto longest = size.x >= std::max(size.y, size.z) ? &Vec3::x
                           : size.y >= size.z                 ? &Vec3::y
                                                              : &Vec3::z;
            Leaf* middle = first + (last - first) / 2;
            std::ranges::nth_element(first, middle, last, {},
                                     [&](const Leaf& leaf) { return leaf.box.middle().*longest; });
            add_nodes(first, middle);
            add_nodes(middle, last);
        }
        nodes_[index].end = nodes_.size();
    }

    std::vector<Node> nodes_;
};

}  // namespace shim
