// The mass matrix of a tree, which couples a coordinate only to its ancestors. It is factored in place as
// L^T D L, with no fill (Featherstone, "Efficient factorization of the joint-space inertia matrix", 2005).
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "core/pool.h"

namespace physplug {

class TreeMatrix {
public:
    void clear() {
        rows_.clear();
        ancestors_.clear();
    }
    // Returns the new coordinate, whose parent may be `none`.
    int add(int parent) {
        const int index = size(), first = int(ancestors_.size()),
                  depth = parent == none ? 0 : rows_[parent].depth + 1;
        for (int d = 0; d < depth; ++d) ancestors_.push_back(ancestors_[rows_[parent].first + d]);
        ancestors_.push_back(index);
        rows_.push_back({first, depth, parent});
        if (values_.size() < ancestors_.size()) values_.resize(2 * ancestors_.size());
        return index;
    }
    int size() const { return int(rows_.size()); }
    int parent_of(int i) const { return rows_[i].parent; }
    // From the root down to itself.
    std::span<const int> path_to(int i) const {
        return {ancestors_.data() + rows_[i].first, std::size_t(rows_[i].depth + 1)};
    }
    // An entry for each of `path_to(i)`.
    double* row(int i) { return values_.data() + rows_[i].first; }
    double inverse_pivot(int i) const { return rows_[i].inverse_pivot; }

    void factor() {
        for (Row& row : rows_) row.inverse_pivot = least_pivot * values_[row.first + row.depth];
        for (int k = size() - 1; k >= 0; --k) {
            Row& own = rows_[k];
            double* __restrict values = row(k);
            const double inverse = own.inverse_pivot = 1 / std::max(values[own.depth], own.inverse_pivot);
            for (int d = own.depth - 1; d >= 0; --d) {
                double* __restrict above = row(ancestors_[own.first + d]);
                const double share = values[d] * inverse;
                for (int e = 0; e <= d; ++e) above[e] -= share * values[e];
                values[d] = share;
            }
        }
    }

    // One step of x <- L^-T x, to be taken from the leaves up.
    void pass_up(int k, double* x) const {
        const Row& own = rows_[k];
        const double value = x[k];
        for (int d = 0; d < own.depth; ++d) x[ancestors_[own.first + d]] -= values_[own.first + d] * value;
    }
    // x <- D^-1 L^-T x, the first half of a solve.
    void reduce(double* x) const {
        for (int k = size() - 1; k >= 0; --k) {
            pass_up(k, x);
            x[k] *= rows_[k].inverse_pivot;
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
        int first, depth, parent;
        double inverse_pivot = 0;
    };
    std::vector<Row> rows_;
    std::vector<int> ancestors_;
    std::vector<double> values_;
};

}  // namespace physplug
