#include "core/tiling.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <numeric>

namespace physplug {

void Strip::lay_out(const ConstraintGraph& graph, const ConstraintSet& set, const ConstraintSet::Group& group,
                    int lanes) {
    constexpr int slots_per_bucket = 32, fetch_ahead = 16;
    thread_local std::vector<Reach> reaches;
    thread_local std::vector<int> starts;
    const int count = int(group.ids.size());
    reaches.resize(count);
    starts.assign(graph.awake_bodies().size() / slots_per_bucket + 2, 0);
    // A counting sort. The overflow's order matters, so it all goes in one bucket.
    const int keep = group.colour == ConstraintSet::overflow ? 0 : ~0;
    const auto bucket = [&](int i) { return reaches[i].low / slots_per_bucket & keep; };
    for (int i = 0; i < count; ++i) {
        if (i + fetch_ahead < count) prefetch(&set[group.ids[i + fetch_ahead]]);
        const int* bodies = set[group.ids[i]].body;
        const int a = graph.slot_of(bodies[0]), b = graph.slot_of(bodies[1]);
        reaches[i] = {int(std::min(unsigned(a), unsigned(b))), std::max(a, b)};  // `none` loses both
        ++starts[bucket(i) + 1];
    }
    std::partial_sum(starts.begin(), starts.end(), starts.begin());

    ids.resize(count);
    blocks.assign((count + lanes - 1) / lanes, {std::numeric_limits<int>::max(), 0});
    const int shift = std::countr_zero(unsigned(lanes));
    for (int i = 0; i < count; ++i) {
        const int place = starts[bucket(i)]++;
        Reach& block = blocks[place >> shift];
        ids[place] = group.ids[i];
        block = {std::min(block.low, reaches[i].low), std::max(block.high, reaches[i].high)};
    }
    for (int i = int(blocks.size()) - 1; i > 0; --i)
        blocks[i - 1].low = std::min(blocks[i - 1].low, blocks[i].low);
}

}  // namespace physplug
