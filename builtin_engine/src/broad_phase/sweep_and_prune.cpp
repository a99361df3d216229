#include "broad_phase/sweep_and_prune.h"

#include <atomic>
#include <bit>
#include <numeric>

#include "core/lanes.h"

namespace physplug {
namespace {

constexpr int samples = 63;
constexpr float column_width = 3;  // in boxes of the median size
constexpr std::size_t most_entries_per_box = 6;
// Each box is tested against this many at a time, and on average so many times at most.
constexpr int stride = 8, most_strides = 16;

template <class Box>
bool is_empty(const Box& box) {
    return box.low[0] > box.high[0];
}

// In the order of the floats.
std::uint32_t sortable(float x) {
    const auto bits = std::bit_cast<std::uint32_t>(x);
    return bits ^ (0x80000000u | (0 - (bits >> 31)));
}

}  // namespace

template <int N>
bool SweepAndPrune<N>::find_new_pairs(std::span<const Box> now, std::span<const Box> before, Team& team,
                                      Pairs& pairs) {
    if (!lay_out_columns(now)) return false;
    sort_along_axis(now);
    if (!fill_columns(now)) return false;
    scratch_.resize(team.size());
    std::atomic<bool> is_crowded = false;
    team.share(1 << column_bits_, 4, [&](int first, int end, int member) {
        for (int column = first; column < end && !is_crowded; ++column) {
            if (!search(column, now, before, member, pairs)) is_crowded = true;
        }
    });
    return !is_crowded;
}

// From a sample. The columns lie along the axis on which the boxes are most spread out.
template <int N>
bool SweepAndPrune<N>::lay_out_columns(std::span<const Box> boxes) {
    float lows[N][samples], sides[N][samples];
    int count = 0;
    for (std::uint32_t i = 0; i < samples; ++i) {
        const Box& box = boxes[std::uint64_t(i * 0x9E3779B9u) * boxes.size() >> 32];
        if (is_empty(box)) continue;
        for (int axis = 0; axis < N; ++axis) {
            lows[axis][count] = box.low[axis];
            sides[axis][count] = box.high[axis] - box.low[axis];
        }
        ++count;
    }
    if (count == 0) return false;
    const auto ranked = [&](float* values, int rank) {
        std::nth_element(values, values + rank, values + count);
        return values[rank];
    };
    Ruler rulers[N];
    float spreads[N];
    for (int axis = 0; axis < N; ++axis) {
        const float width = column_width * std::max(ranked(sides[axis], count / 2), 1e-9f),
                    first = ranked(lows[axis], count / 16);
        spreads[axis] = (ranked(lows[axis], count - 1 - count / 16) - first) / width;
        const float most = N == 2 ? float(boxes.size()) / 16 : std::sqrt(float(boxes.size()) / 16);
        rulers[axis] = {axis, int(std::bit_width(unsigned(std::min(1.5f * spreads[axis] + 1, most)))),
                        first - 64 * width, 1 / width};
    }
    axis_ = int(std::max_element(spreads, spreads + N) - spreads);
    column_bits_ = 0;
    for (int i = 0; i < N - 1; ++i) column_bits_ += (rulers_[i] = rulers[(axis_ + 1 + i) % N]).bits;
    return true;
}

template <int N>
std::uint32_t SweepAndPrune<N>::column_at(const int (&cells)[N - 1]) const {
    std::uint32_t column = 0;
    for (int i = 0; i < N - 1; ++i)
        column = column << rulers_[i].bits | (cells[i] & ((1 << rulers_[i].bits) - 1));
    return column;
}

// A counting sort by some bits of the key.
template <int N>
void SweepAndPrune<N>::distribute(int shift, int bits) {
    const std::span entries(entries_.data(), count_);
    const std::uint32_t mask = (1u << bits) - 1;
    starts_.assign(mask + 3, 0);
    int* next = starts_.data() + 1;
    for (const Entry& entry : entries) ++next[(entry.key >> shift & mask) + 1];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    if (spare_.size() < count_) spare_.resize(count_);
    Entry* sorted = spare_.data();
    for (const Entry entry : entries) sorted[next[entry.key >> shift & mask]++] = entry;
    entries_.swap(spare_);
}

template <int N>
void SweepAndPrune<N>::sort_along_axis(std::span<const Box> boxes) {
    if (entries_.size() < boxes.size()) entries_.resize(boxes.size());
    Entry* end = entries_.data();
    for (std::size_t item = 0; item < boxes.size(); ++item) {
        *end = {sortable(boxes[item].low[axis_]), int(item)};
        end += !is_empty(boxes[item]);
    }
    count_ = std::size_t(end - entries_.data());
    // The lowest bits hardly matter to the order, and `search` allows for them.
    for (int shift : {8, 16, 24}) distribute(shift, 8);
}

// Enters each box in the columns that it reaches.
template <int N>
bool SweepAndPrune<N>::fill_columns(std::span<const Box> boxes) {
    const std::size_t columns = std::size_t(1) << column_bits_,
                      most = most_entries_per_box * count_ + 8 * columns;
    std::size_t filled = 0;
    for (const Entry entry : std::span(entries_.data(), count_)) {
        if (spare_.size() < filled + columns + 4) {
            if (filled > most) return false;
            spare_.resize(filled + filled / 4 + columns + 64);
        }
        const Box& box = boxes[entry.item];
        int first[2]{}, extra[2]{};
        for (int i = 0; i < N - 1; ++i) {
            const Ruler& ruler = rulers_[i];
            first[i] = ruler.cell(box.low[ruler.axis]);
            extra[i] = std::min(ruler.cell(box.high[ruler.axis]) - first[i], (1 << ruler.bits) - 1);
        }
        const auto enter = [&](int i, int j) {
            int cells[N - 1] = {first[0] + i};
            if constexpr (N == 3) cells[1] = first[1] + j;
            spare_[filled] = {column_at(cells), entry.item};
            filled += (i <= extra[0]) & (j <= extra[1]);
        };
        if ((extra[0] | extra[1]) <= 1) {  // without a branch that is hard to foresee
            for (int corner = 0; corner < 1 << (N - 1); ++corner) enter(corner & 1, corner >> 1);
            continue;
        }
        for (int i = 0; i <= extra[0]; ++i) {
            for (int j = 0; j <= extra[1]; ++j) enter(i, j);
        }
    }
    entries_.swap(spare_);
    count_ = filled;
    distribute(0, column_bits_);
    return true;
}

template <int N>
bool SweepAndPrune<N>::search(int column, std::span<const Box> now, std::span<const Box> before, int member,
                              Pairs& pairs) {
    using baseline::Real;
    const Entry* entries = entries_.data() + starts_[column];
    const int count = starts_[column + 1] - starts_[column];
    if (count < 2) return true;

    // A row for each side of the boxes now, and then of those before.
    const std::size_t length = count + stride;
    std::vector<float>& numbers = scratch_[member].numbers;
    if (numbers.size() < 4 * N * length) numbers.resize(4 * N * length);
    float *low[2 * N], *high[2 * N];
    for (int row = 0; row < 2 * N; ++row) high[row] = (low[row] = &numbers[2 * row * length]) + length;
    for (int i = 0; i < count; ++i) {
        const Box &box = now[entries[i].item], &old = before[entries[i].item];
        for (int axis = 0; axis < N; ++axis) {
            low[axis][i] = box.low[axis];
            high[axis][i] = box.high[axis];
            low[N + axis][i] = old.low[axis];
            high[N + axis][i] = old.high[axis];
        }
    }
    const float *begins = low[axis_], *ends = high[axis_];
    std::fill_n(low[axis_] + count, stride, INFINITY);

    std::int64_t strides = std::int64_t(most_strides) * count + 4096;
    for (int i = 0; i + 1 < count; ++i) {
        Real own_low[2 * N], own_high[2 * N];
        for (int row = 0; row < 2 * N; ++row) {
            own_low[row] = low[row][i];
            own_high[row] = high[row][i];
        }
        const auto are_apart = [&](int first_row, int j) {
            baseline::Mask apart{};
            for (int row = first_row; row < first_row + N; ++row) {
                Real other_low, other_high;
                std::memcpy(static_cast<void*>(&other_low), low[row] + j, sizeof(Real));
                std::memcpy(static_cast<void*>(&other_high), high[row] + j, sizeof(Real));
                apart = apart | (own_high[row] < other_low) | (other_high < own_low[row]);
            }
            return bits(apart);
        };
        const std::uint32_t last = (sortable(ends[i]) | 0xFF) + 0x100;
        int j = i + 1;
        do {
            unsigned found = 0;
            for (int k = 0; k < stride; k += baseline::width)
                found |= (are_apart(N, j + k) & ~are_apart(0, j + k)) << k;
            for (; found != 0; found &= found - 1) {
                const int k = j + std::countr_zero(found);
                // Two boxes may share several columns. Only that of their overlap's low corner counts.
                int cells[N - 1];
                for (int r = 0; r < N - 1; ++r)
                    cells[r] = rulers_[r].cell(std::max(low[rulers_[r].axis][i], low[rulers_[r].axis][k]));
                if (column_at(cells) == std::uint32_t(column))
                    pairs.add(member, std::minmax(entries[i].item, entries[k].item));
            }
            j += stride;
            if (--strides < 0) return false;
        } while (j < count && sortable(begins[j]) <= last);
    }
    return true;
}

template class SweepAndPrune<2>;
template class SweepAndPrune<3>;

}  // namespace physplug
