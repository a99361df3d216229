#include "soft/tiling.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <numeric>

namespace physplug {

void Strip::lay_out_bodies(const std::vector<int>& bodies, int lanes) {
    const int count = int(bodies.size());
    starts.resize((count + slots_per_bucket - 1) / slots_per_bucket + 1);
    for (int i = 0; i < int(starts.size()); ++i) starts[i] = std::min(i * slots_per_bucket, count);
    blocks.resize((count + lanes - 1) / lanes);
    for (int i = 0; i < int(blocks.size()); ++i) blocks[i] = {i * lanes, i * lanes + lanes - 1};
}

void Strip::lay_out(const ConstraintGraph& graph, const ConstraintSet& set, const ConstraintSet::Group& group,
                    int lanes) {
    constexpr int fetch_ahead = 16;
    thread_local std::vector<Reach> scratch;
    std::vector<Reach>& reaches = scratch;
    const int count = int(group.ids.size());
    reaches.resize(count);
    farthest.assign((graph.bodies_by_slot().size() + slots_per_bucket - 1) / slots_per_bucket, 0);
    // A counting sort. The overflow's order matters, so it all goes in the first bucket.
    starts.assign(farthest.size() + 2, 0);
    const unsigned keep = group.colour == ConstraintSet::overflow ? 0 : ~0u;
    const auto bucket = [&](int i) { return unsigned(reaches[i].low) / slots_per_bucket & keep; };
    for (int i = 0; i < count; ++i) {
        if (i + fetch_ahead < count) prefetch(&set[group.ids[i + fetch_ahead]]);
        const int* bodies = set[group.ids[i]].body;
        const int a = graph.slot_of(bodies[0]), b = graph.slot_of(bodies[1]);
        reaches[i] = {int(std::min(unsigned(a), unsigned(b))), std::max(a, b)};  // `none` loses both
        farthest[bucket(i)] = std::max(farthest[bucket(i)], reaches[i].high);
        ++starts[bucket(i) + 2];
    }
    std::partial_sum(starts.begin(), starts.end(), starts.begin());

    ids.resize(count);
    blocks.assign((count + lanes - 1) / lanes, {std::numeric_limits<int>::max(), 0});
    const int shift = std::countr_zero(unsigned(lanes));
    for (int i = 0; i < count; ++i) {
        const int place = starts[bucket(i) + 1]++;
        Reach& block = blocks[place >> shift];
        ids[place] = group.ids[i];
        block = {std::min(block.low, reaches[i].low), std::max(block.high, reaches[i].high)};
    }
    for (int i = int(blocks.size()) - 1; i > 0; --i)
        blocks[i - 1].low = std::min(blocks[i - 1].low, blocks[i].low);
}

}  // namespace physplug
