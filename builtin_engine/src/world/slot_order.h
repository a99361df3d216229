// Keeps bodies that touch in near slots, however they were made or stirred. The solver's tiles and threads
// then each have a slice of the world, and share few cache lines.
#pragma once

#include "world/basic_world.h"

namespace physplug {

// One thread gains only once the bodies outgrow the cache.
inline constexpr int least_to_order_for_threads = 2048, least_to_order_alone = 32768;
inline constexpr int steps_between_orders = 16;
// In a shuffled world, a contact spans a third of the slots.
inline constexpr int spans_in_ordered_world = 16;

template <class Space>
void BasicWorld<Space>::order_slots(const Team& team) {
    const std::vector<int>& awake = graph_.awake_bodies();
    const int count = int(awake.size());

    if (count < (team.size() > 1 ? least_to_order_for_threads : least_to_order_alone) ||
        step_count_ % steps_between_orders != 0)
        return;
    if (graph_.usual_span() * spans_in_ordered_world < count) return;

    // Along the axis of the greatest spread, slices are thinnest.
    std::array<double, dimensions> sum{}, squares{}, spread;
    const auto first = coordinates(bodies_[awake[0]].centre);
    for (int id : awake) {
        const auto place = coordinates(bodies_[id].centre);
        for (int k = 0; k < dimensions; ++k) {
            const double off = place[k] - first[k];
            sum[k] += off;
            squares[k] += off * off;
        }
    }
    for (int k = 0; k < dimensions; ++k) spread[k] = squares[k] - sum[k] * sum[k] / count;
    const auto axis = std::ranges::max_element(spread) - spread.begin();
    std::vector<std::pair<float, int>> order;
    order.reserve(count);
    for (int id : awake) {
        const float place = coordinates(bodies_[id].centre)[axis];
        order.emplace_back(std::isnan(place) ? 0 : place, id);
    }
    std::ranges::sort(order);
    std::vector<int> bodies(count);
    std::ranges::transform(order, bodies.begin(), &std::pair<float, int>::second);
    graph_.set_slots(std::move(bodies));
}

}  // namespace physplug
