#include "broad_phase/broad_phase.h"

#include <bit>
#include <span>

namespace physplug {

template <int N>
void BroadPhase<N>::insert(int item, const Box& box, bool is_static) {
    Proxy& proxy = grown_to(proxies_, item);
    proxy = {box.sanitised(), Box::empty(), is_static, proxy.is_changed};
    tree_of(item).insert(item, proxy.box);
    note_change(item);
}

template <int N>
void BroadPhase<N>::remove(int item) {
    tree_of(item).remove(item);
}

template <int N>
void BroadPhase<N>::move(int item, const Box& box) {
    const Box old_box = std::exchange(proxies_[item].box, box.sanitised());
    Tree<N>& tree = tree_of(item);
    if (old_box.grown(8 * old_box.mean_side()).overlaps(box)) {
        tree.move(item, proxies_[item].box);
    } else {  // refitting after a leap would stretch its ancestors across the world
        tree.remove(item);
        tree.insert(item, proxies_[item].box);
    }
    note_change(item);
}

template <int N>
void BroadPhase<N>::revisit(int item) {
    proxies_[item].searched_box = Box::empty();
    move(item, proxies_[item].box);
}

template <int N>
void BroadPhase<N>::note_change(int item) {
    if (!std::exchange(proxies_[item].is_changed, std::int16_t{1})) changed_.push_back(item);
}

template <int N>
auto BroadPhase<N>::find_new_pairs(Team& team) -> const std::vector<Pair>& {
    pairs_.reset(team);
    refresh();
    if (changed_.empty()) return pairs_.sorted();
    searches_.clear();
    // Small searches stay in the cache, and share out evenly.
    if (moving_.root() != none) divide(moving_.root(), std::bit_width(changed_.size() / 128));
    frontiers_.resize(team.size());
    team.share(int(searches_.size()), 2, [&](int first, int end, int member) {
        for (int i = first; i < end; ++i) run(searches_[i], member);
    });
    for (int item : changed_) {
        proxies_[item].searched_box = proxies_[item].box;
        proxies_[item].is_changed = 0;
    }
    changed_.clear();
    moving_.forget_moves();
    static_.forget_moves();
    return pairs_.sorted();
}

// Lists independent searches that together cover the subtree at `node`.
template <int N>
void BroadPhase<N>::divide(int id, int depth) {
    const auto& node = moving_[id];
    if (depth == 0 || node.is_leaf()) {
        searches_.push_back({id, none, nullptr});
        if (static_.root() != none) searches_.push_back({id, static_.root(), &static_});
        return;
    }
    divide(node.child[0], depth - 1);
    searches_.push_back({node.child[0], node.child[1], &moving_});
    divide(node.child[1], depth - 1);
}

// Lists the two children of each node in a subtree, where something has moved.
template <int N>
void BroadPhase<N>::list_siblings(int root, Frontier& frontier) const {
    frontier.nodes.assign(1, root);
    for (std::size_t i = 0; i < frontier.nodes.size(); ++i) {
        const auto& node = moving_[frontier.nodes[i]];
        if (node.is_leaf() || !node.moved) continue;
        frontier.nodes.push_back(node.child[0]);
        frontier.nodes.push_back(node.child[1]);
        frontier.current.push_back({node.child[0], node.child[1]});
    }
}

// Descends a level at a time and without branches: each pair of nodes is written down whether or not it
// is kept. That is several times as fast as recursion, whose every turn is a surprise to the processor.
template <int N>
void BroadPhase<N>::run(const Search& search, int member) {
    Frontier& frontier = frontiers_[member];
    frontier.current.clear();
    if (search.other == nullptr) {
        list_siblings(search.node, frontier);
    } else {
        frontier.current.push_back({search.node, search.other_node});
    }
    const auto *ours = &moving_[0], *theirs = search.other ? &(*search.other)[0] : ours;
    const auto worth_entering = [&](int i, int j) {
        return (ours[i].moved | theirs[j].moved) & ours[i].box.overlaps(theirs[j].box);
    };
    std::size_t count = 0;
    for (const NodePair pair : frontier.current) {
        frontier.current[count] = pair;
        count += worth_entering(pair.ours, pair.theirs);
    }

    while (count > 0) {
        if (frontier.next.size() < 2 * count) frontier.next.resize(2 * count);
        if (frontier.leaves.size() < count) frontier.leaves.resize(count);
        NodePair *current = frontier.current.data(), *next = frontier.next.data(),
                 *leaves = frontier.leaves.data();
        NodePair* inner = current;
        for (const NodePair pair : std::span(current, count)) {
            const bool are_leaves = (ours[pair.ours].height | theirs[pair.theirs].height) == 0;
            *leaves = *inner = pair;
            leaves += are_leaves;
            inner += !are_leaves;
        }
        for (const auto [i, j] : std::span(current, inner)) {
            const int open_ours = -int(ours[i].height >= theirs[j].height);
            for (int k = 0; k < 2; ++k) {
                *next = {i ^ ((i ^ ours[i].child[k]) & open_ours),
                         j ^ ((j ^ theirs[j].child[k]) & ~open_ours)};
                next += worth_entering(next->ours, next->theirs);
            }
        }
        for (const auto [i, j] : std::span(frontier.leaves.data(), leaves)) {
            const int a = ours[i].item(), b = theirs[j].item();
            if (!proxies_[a].searched_box.overlaps(proxies_[b].searched_box))
                pairs_.add(member, {std::min(a, b), std::max(a, b)});
        }
        count = std::size_t(next - frontier.next.data());
        std::swap(frontier.current, frontier.next);
    }
}

template class BroadPhase<2>;
template class BroadPhase<3>;

}  // namespace physplug
