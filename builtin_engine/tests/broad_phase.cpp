// The trees and the sweep report the pairs that testing each against each would.
#include "broad_phase/broad_phase.h"

#include <set>

#include "broad_phase/pair_set.h"
#include "check.h"

namespace physplug {
namespace {

using namespace testing;
using Pairs = std::set<std::pair<int, int>>;

// Some are long or vast, some are strays, and some only just touch, on a grid.
template <int N>
Bounds<N> random_box(Random& random, float scale) {
    const float sort = random.uniform(0, 1), span = sort < 0.02f ? 1e5f : N == 2 ? 12 : 5;
    Bounds<N> box;
    for (int i = 0; i < N; ++i) {
        const float low = random.uniform(-span, span), side = random.uniform(0.2f, sort > 0.98f ? 40 : 1.2f);
        box.low[i] = scale * (sort < 0.3f ? std::round(low) : low);
        box.high[i] = scale * (sort < 0.3f ? std::round(low) + 1 : low + side);
    }
    return box;
}

template <int N>
Pairs overlapping(const std::vector<Bounds<N>>& boxes) {
    Pairs pairs;
    for (int j = 0; j < int(boxes.size()); ++j) {
        for (int i = 0; i < j; ++i) {
            if (boxes[i].overlaps(boxes[j])) pairs.insert({i, j});
        }
    }
    return pairs;
}

template <int N>
void check_sweep(float scale) {
    Random random(N);
    std::vector<Bounds<N>> before(500, Bounds<N>::empty()), now = before;
    SweepAndPrune<N> sweep;
    for (int threads : {1, 2, 1}) {
        for (Bounds<N>& box : now) box = random.uniform(0, 1) < 0.6f ? random_box<N>(random, scale) : box;
        Team team(threads);
        typename SweepAndPrune<N>::Pairs found;
        found.reset(team);
        check(sweep.find_new_pairs(now, before, team, found));
        Pairs expected = overlapping(now);
        for (const auto& pair : overlapping(before)) expected.erase(pair);
        check(expected.size() > 100 && std::ranges::equal(found.sorted(), expected));
        std::ranges::copy(now, before.begin());
    }
}

TEST(a_sweep_finds_each_new_pair_once) {
    check_sweep<2>(scale);
    check_sweep<3>(scale);
}

template <int N>
void check_changing_ways(float scale) {
    Random random(N);
    const auto kind_of = [](int item) {
        return item % 7 == 0 ? BodyKind::fixed : item % 7 == 1 ? BodyKind::movable : BodyKind::dynamic;
    };
    std::vector<Bounds<N>> boxes(400);
    BroadPhase<N> broad_phase;
    for (int item = 0; item < int(boxes.size()); ++item)
        broad_phase.insert(item, boxes[item] = random_box<N>(random, scale), kind_of(item));
    Pairs known;
    for (float share : {0.0f, 0.02f, 0.9f, 0.5f, 0.01f, 0.03f, 1.0f, 0.02f}) {
        for (int item = 0; item < int(boxes.size()); ++item) {
            if (random.uniform(0, 1) < share)
                broad_phase.move(item, boxes[item] = random_box<N>(random, scale));
        }
        Pairs expected = overlapping(boxes);
        for (const auto& pair : std::exchange(known, expected)) expected.erase(pair);
        std::erase_if(expected, [&](const auto& pair) {
            return kind_of(pair.first) == BodyKind::fixed && kind_of(pair.second) == BodyKind::fixed;
        });
        Team team(1);
        check(std::ranges::equal(broad_phase.find_new_pairs(team), expected));
    }
}

TEST(the_pairs_are_the_same_whether_much_or_little_moves) {
    check_changing_ways<2>(scale);
    check_changing_ways<3>(scale);
}

TEST(a_pair_set_keeps_what_was_not_erased) {
    Random random(1);
    PairSet set;
    Pairs kept;
    for (int i = 0; i < 5000; ++i) {
        const int a = int(random.uniform(0, 20)), b = 20 + int(random.uniform(0, 20));
        const bool is_new = kept.insert({a, b}).second;
        check(set.insert(b, a) == is_new);
        if (is_new) continue;
        kept.erase({a, b});
        set.erase(a, b);
    }
}

}  // namespace
}  // namespace physplug
