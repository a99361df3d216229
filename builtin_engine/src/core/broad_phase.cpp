#include "core/broad_phase.h"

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
    if (old_box.grown(4 * old_box.cost()).overlaps(box)) {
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
    if (moving_.root() != none) divide(moving_.root(), team.size() > 1 && changed_.size() > 128 ? 5 : 0);
    team.share(int(searches_.size()), 2, [&](int first, int end, int member) {
        for (int i = first; i < end; ++i) {
            const Search& search = searches_[i];
            if (search.other == nullptr) {
                search_within(search.node, member);
            } else {
                search_between(search, member);
            }
        }
    });
    for (int item : changed_) proxies_[item].searched_box = proxies_[item].box, proxies_[item].is_changed = 0;
    changed_.clear();
    moving_.forget_moves(), static_.forget_moves();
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

template <int N>
void BroadPhase<N>::search_within(int id, int member) {
    const auto& node = moving_[id];
    if (node.is_leaf() || !node.moved) return;
    search_within(node.child[0], member);
    search_within(node.child[1], member);
    search_between({node.child[0], node.child[1], &moving_}, member);
}

template <int N>
void BroadPhase<N>::search_between(const Search& search, int member) {
    const Tree<N>& other = *search.other;
    struct {
        int a, b;
    } stack[2 * Tree<N>::max_height + 4];
    int size = 0;
    const auto consider = [&](int a, int b) {
        stack[size] = {a, b};
        size += (moving_[a].moved | other[b].moved) & moving_[a].box.overlaps(other[b].box);
    };
    consider(search.node, search.other_node);
    while (size > 0) {
        const auto [i, j] = stack[--size];
        const auto &a = moving_[i], &b = other[j];
        if (a.is_leaf() && b.is_leaf()) {
            if (!proxies_[a.item()].searched_box.overlaps(proxies_[b.item()].searched_box)) {
                pairs_.add(member, {std::min(a.item(), b.item()), std::max(a.item(), b.item())});
            }
        } else if (b.is_leaf() || (!a.is_leaf() && a.box.cost() > b.box.cost())) {
            consider(a.child[0], j), consider(a.child[1], j);
        } else {
            consider(i, b.child[0]), consider(i, b.child[1]);
        }
    }
}

template class BroadPhase<2>;

}  // namespace physplug
