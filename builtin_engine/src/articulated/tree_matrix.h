// The mass matrix of a tree, which couples a coordinate only to its ancestors. It is factored in place as
// L^T D L, with no fill (Featherstone, "Efficient factorization of the joint-space inertia matrix", 2005).
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "articulated/pair.h"
#include "core/pool.h"

namespace physplug {

class TreeMatrix {
public:
    // The work grows with the cube of a chain's length, and the direct solver's only in step with it.
    static constexpr int longest_path = 64;
    // Vectors are padded to whole blocks of so many coordinates.
    static constexpr int block = 4;

    void clear() {
        rows_.clear();
        ancestors_.clear();
        blocks_.clear();
    }
    // Returns the new coordinate, whose parent may be `none`.
    int add(int parent) {
        const int index = size();
        Row row{int(ancestors_.size()), 0, int(blocks_.size()), 0};
        if (parent != none) {
            const Row& above = rows_[parent];
            for (; row.depth <= above.depth; ++row.depth)
                ancestors_.push_back(ancestors_[above.first + row.depth]);
            for (int i = 0; i < above.block_count; ++i) blocks_.push_back(blocks_[above.first_block + i]);
        }
        ancestors_.insert(ancestors_.end(), 2 - row.depth % 2, index);  // a row has room for whole pairs
        if (parent == none || parent / block != index / block) blocks_.push_back(index / block * block);
        row.block_count = int(blocks_.size()) - row.first_block;
        rows_.push_back(row);
        values_.resize(ancestors_.size());
        inverse_pivots_.resize(padded_size());
        return index;
    }
    int size() const { return int(rows_.size()); }
    int padded_size() const { return (size() + block - 1) / block * block; }
    // From the root down to itself.
    std::span<const int> path_to(int i) const {
        return {ancestors_.data() + rows_[i].first, std::size_t(rows_[i].depth + 1)};
    }
    // Where the blocks begin that the path goes through.
    std::span<const int> blocks_to(int i) const {
        return i == none ? std::span<const int>{}
                         : std::span(blocks_.data() + rows_[i].first_block, rows_[i].block_count);
    }
    // An entry for each of `path_to(i)`.
    double* row(int i) { return values_.data() + rows_[i].first; }
    double& diagonal(int i) { return row(i)[rows_[i].depth]; }
    const double* inverse_pivots() const { return inverse_pivots_.data(); }

    void factor() {
        double *values = values_.data(), *inverses = inverse_pivots_.data();
        const Row* rows = rows_.data();
        std::fill(inverses + size(), inverses + padded_size(), 0);
        for (int k = 0; k < size(); ++k) inverses[k] = least_pivot * diagonal(k);
        for (int k = size() - 1; k >= 0; --k) {
            double* own = values + rows[k].first;
            const int* path = ancestors_.data() + rows[k].first;
            const double inverse = inverses[k] = 1 / std::max(own[rows[k].depth], inverses[k]);
            for (int d = 0, depth = rows[k].depth; d < depth; ++d)
                take_away(values + rows[path[d]].first, own[d] * inverse, own, d + 1);
            for (int d = 0, depth = rows[k].depth; d < depth; d += 2)
                put_pair(own + d, inverse * pair_at(own + d));
        }
    }

    // sum += L^-T x, where x has an entry for each of `path_to(tip)`, and is used up.
    void add_reduced(int tip, double* x, double* sum) const {
        const double* values = values_.data();
        const Row* rows = rows_.data();
        const int* path = ancestors_.data() + rows[tip].first;
        for (int d = rows[tip].depth; d >= 0; --d) {
            const double value = x[d];
            sum[path[d]] += value;
            take_away(x, value, values + rows[path[d]].first, d);
        }
    }
    // x <- D^-1 L^-T x, the first half of a solve.
    void reduce(double* x) const {
        for (int k = size() - 1; k >= 0; --k) {
            const Row& own = rows_[k];
            const double value = x[k];
            for (int d = 0; d < own.depth; ++d)
                x[ancestors_[own.first + d]] -= values_[own.first + d] * value;
            x[k] *= inverse_pivots_[k];
        }
    }
    // x <- L^-1 z, the second half.
    void expand(const double* z, double* x) const {
        for (int k = 0; const Row& own : rows_) {
            double value = z[k];
            for (int d = 0; d < own.depth; ++d)
                value -= values_[own.first + d] * x[ancestors_[own.first + d]];
            x[k++] = value;
        }
    }

private:
    // As a share of the diagonal. Hinges in gimbal lock would leave none.
    static constexpr double least_pivot = 1e-10;

    struct Row {
        int first, depth, first_block, block_count;
    };
    std::vector<Row> rows_;
    std::vector<int> ancestors_, blocks_;
    std::vector<double> values_, inverse_pivots_;
};

}  // namespace physplug
