// Finds new pairs from nothing, which is cheaper than keeping a tree when much has moved.
//
// Space is cut into columns along one axis. In each, the boxes are in order along that axis, and each is
// tested, in lanes, against those that begin before it ends. The columns wrap round, so a stray costs
// nothing.
#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "broad_phase/bounds.h"
#include "core/thread_pool.h"

namespace physplug {

template <int N>
class SweepAndPrune {
public:
    using Box = Bounds<N>;
    using Pairs = Findings<std::pair<int, int>>;

    // Adds the pairs that overlap `now` and did not `before`. It gives up, having added some, if the boxes
    // are too unlike or too crowded for its columns.
    bool find_new_pairs(std::span<const Box> now, std::span<const Box> before, Team& team, Pairs& pairs);

private:
    struct Entry {
        std::uint32_t key;
        int item;
    };
    // Of one of the axes across the columns.
    struct Ruler {
        int axis, bits;
        float origin, per_width;

        int cell(float x) const { return int(std::clamp((x - origin) * per_width, -1e9f, 1e9f)); }
    };
    struct alignas(64) Scratch {
        std::vector<float> numbers;
    };

    bool lay_out_columns(std::span<const Box> boxes);
    std::uint32_t column_at(const int (&cells)[N - 1]) const;
    void distribute(int shift, int bits);
    void sort_along_axis(std::span<const Box> boxes);
    bool fill_columns(std::span<const Box> boxes);
    bool search(int column, std::span<const Box> now, std::span<const Box> before, int member, Pairs& pairs);

    int axis_ = 0, column_bits_ = 0;
    Ruler rulers_[N - 1]{};
    std::size_t count_ = 0;  // of `entries_`
    std::vector<Entry> entries_, spare_;
    std::vector<int> starts_;  // by key, after `distribute`
    std::vector<Scratch> scratch_;
};

}  // namespace physplug
