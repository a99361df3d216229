#include "broad_phase/broad_phase.h"

#include <bit>
#include <span>

namespace physplug {
namespace {

// A sweep pays from when one item in so many has moved, and goes on until fewer than one in so many do.
constexpr std::size_t sweep_from = 10, sweep_until = 16, least_to_sweep = 64;
constexpr int searches_after_failure = 32;

}  // namespace

template <int N>
void BroadPhase<N>::insert(int item, const Box& box, BodyKind kind) {
    if (std::size_t(item) >= boxes_.size()) {
        boxes_.resize(item + 1, Box::empty());
        searched_boxes_.resize(item + 1);
        proxies_.resize(item + 1);
    }
    boxes_[item] = box.sanitised();
    searched_boxes_[item] = Box::empty();
    proxies_[item].kind = kind;
    proxies_[item].exists = true;
    (kind == BodyKind::fixed ? static_ : moving_).insert(item, boxes_[item]);
    if (kind == BodyKind::movable) movable_.insert(item, boxes_[item]);
    note_change(item);
}

template <int N>
void BroadPhase<N>::remove(int item) {
    (proxies_[item].kind == BodyKind::fixed ? static_ : moving_).remove(item);
    if (proxies_[item].kind == BodyKind::movable) movable_.remove(item);
    proxies_[item].exists = false;
    boxes_[item] = Box::empty();
}

template <int N>
void BroadPhase<N>::move(int item, const Box& box) {
    boxes_[item] = box.sanitised();
    Proxy& proxy = proxies_[item];
    if (proxy.kind != BodyKind::dynamic) move_leaf(proxy.kind == BodyKind::fixed ? static_ : movable_, item);
    if (proxy.kind != BodyKind::fixed && !std::exchange(proxy.is_stale, true)) stale_.push_back(item);
    note_change(item);
}

template <int N>
void BroadPhase<N>::revisit(int item) {
    searched_boxes_[item] = Box::empty();
    move(item, boxes_[item]);
}

template <int N>
void BroadPhase<N>::note_change(int item) {
    if (!std::exchange(proxies_[item].is_changed, true)) changed_.push_back(item);
}

template <int N>
void BroadPhase<N>::move_leaf(Tree<N>& tree, int item) {
    const Box& old_box = tree.box_of(item);
    if (old_box.grown(8 * old_box.mean_side()).overlaps(boxes_[item])) return tree.move(item, boxes_[item]);
    // Refitting after a leap would stretch its ancestors across the world.
    tree.remove(item);
    tree.insert(item, boxes_[item]);
}

template <int N>
void BroadPhase<N>::move_stale_leaves() {
    for (int item : stale_) {
        Proxy& proxy = proxies_[item];
        proxy.is_stale = false;
        if (proxy.exists && proxy.kind != BodyKind::fixed) move_leaf(moving_, item);
    }
    stale_.clear();
}

template <int N>
auto BroadPhase<N>::find_new_pairs(Team& team) -> const std::vector<Pair>& {
    pairs_.reset(team);
    movable_.refresh();
    static_.refresh();
    if (changed_.empty()) return pairs_.sorted();
    if (!(is_sweeping_ = sweep(team))) walk_trees(team);
    static_.forget_moves();
    for (int item : changed_) {
        searched_boxes_[item] = boxes_[item];
        proxies_[item].is_changed = false;
    }
    changed_.clear();
    return pairs_.sorted();
}

// Tells if it has found the pairs. They are the same that the trees would give.
template <int N>
bool BroadPhase<N>::sweep(Team& team) {
    if (changed_.size() < least_to_sweep ||
        changed_.size() * (is_sweeping_ ? sweep_until : sweep_from) < boxes_.size())
        return false;
    if (searches_without_sweep_ > 0) {
        --searches_without_sweep_;
        return false;
    }
    if (!sweep_.find_new_pairs(boxes_, searched_boxes_, team, pairs_)) {
        searches_without_sweep_ = searches_after_failure;
        pairs_.reset(team);
        return false;
    }
    std::erase_if(pairs_.in_any_order(), [&](const Pair& pair) {
        return proxies_[pair.first].kind == BodyKind::fixed && proxies_[pair.second].kind == BodyKind::fixed;
    });
    return true;
}

template <int N>
void BroadPhase<N>::walk_trees(Team& team) {
    refresh();
    searches_.clear();
    // Small searches stay in the cache, and share out evenly.
    if (moving_.root() != none) divide(moving_.root(), std::bit_width(changed_.size() / 128));
    frontiers_.resize(team.size());
    team.share(int(searches_.size()), 2, [&](int first, int end, int member) {
        for (int i = first; i < end; ++i) run(searches_[i], member);
    });
    moving_.forget_moves();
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
            if (!searched_boxes_[a].overlaps(searched_boxes_[b]))
                pairs_.add(member, {std::min(a, b), std::max(a, b)});
        }
        count = std::size_t(next - frontier.next.data());
        std::swap(frontier.current, frontier.next);
    }
}

template class BroadPhase<2>;
template class BroadPhase<3>;

}  // namespace physplug
