// Which pairs of shapes have begun to touch, and which have parted. It is no part of a world's state.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

#include "core/ids.h"
#include "core/pool.h"
#include "world/specs.h"

namespace physplug {

template <class Touch>
class TouchTracker {
public:
    struct Pair {
        Touch touch;  // the lower id first, at the hardest point, with the vector sum of the impulses
        std::int64_t ticket;
    };

    // The id may come back as another shape.
    void note_removal(int shape) { grown_to(removed_in_, shape) = round_; }
    void note_step() { is_stale_ = true; }
    void forget() {
        pairs_.clear();
        is_stale_ = true;
    }

    // Does nothing if there has been no step since the last call.
    void update(const std::vector<Touch>& touches) {
        if (!std::exchange(is_stale_, false)) return;
        std::swap(pairs_, before_);
        merge(touches);
        begun_.clear();
        ended_.clear();
        auto old = before_.begin();
        for (Pair& pair : pairs_) {
            for (; old != before_.end() && key(old->touch) < key(pair.touch); ++old) ended_.push_back(*old);
            if (old != before_.end() && key(old->touch) == key(pair.touch) &&
                !was_removed(pair.touch.shape_a) && !was_removed(pair.touch.shape_b)) {
                pair.ticket = old++->ticket;
            } else {
                pair.ticket = tickets_++;
                begun_.push_back(pair);
            }
        }
        ended_.insert(ended_.end(), old, before_.end());
        ++round_;
    }

    const std::vector<Pair>& pairs() const { return pairs_; }
    const std::vector<Pair>& begun() const { return begun_; }
    const std::vector<Pair>& ended() const { return ended_; }

private:
    static std::pair<int, int> key(const Touch& touch) { return {touch.shape_a, touch.shape_b}; }
    bool was_removed(int shape) const { return holds(removed_in_, shape) && removed_in_[shape] == round_; }

    void merge(const std::vector<Touch>& touches) {
        sorted_ = touches;
        for (Touch& touch : sorted_) {
            if (touch.shape_a < touch.shape_b) continue;
            std::swap(touch.shape_a, touch.shape_b);
            touch.normal = -touch.normal;
        }
        std::ranges::stable_sort(sorted_, {}, key);
        pairs_.clear();
        for (const Touch& touch : sorted_) {
            if (pairs_.empty() || key(pairs_.back().touch) != key(touch)) {
                pairs_.push_back({touch, 0});
                continue;
            }
            Touch& all = pairs_.back().touch;
            const auto total = all.impulse * all.normal + touch.impulse * touch.normal;
            if (touch.impulse > all.impulse) {
                all.point = touch.point;
                all.normal = touch.normal;
            }
            all.approach_speed = std::max(all.approach_speed, touch.approach_speed);
            all.impulse = std::sqrt(dot(total, total));
            if (all.impulse > 1e-18f) all.normal = (1 / all.impulse) * total;
            all.separation = std::min(all.separation, touch.separation);
        }
    }

    std::vector<Touch> sorted_;
    std::vector<Pair> pairs_, before_, begun_, ended_;
    std::vector<std::int64_t> removed_in_;  // by shape
    std::int64_t round_ = 1, tickets_ = 0;
    bool is_stale_ = true;
};

}  // namespace physplug
