// Finds the impulses p of a tree's constraints. With M = L^T D L, they change the velocities by L^-1 z, where
// z = D^-1 Y^T p and Y = J L^-1 is as sparse as J. So a row's speed costs one short sum.
//
// It is projected Gauss-Seidel, sped up by conjugate directions (Silcowitz-Hansen, Niebe and Erleben, "A
// nonsmooth nonlinear conjugate gradient method for interactive contact force problems", 2010).
#pragma once

#include "articulated/screws.h"
#include "articulated/tree_matrix.h"

namespace physplug::spatial {

class ImpulseSolver {
public:
    // It asks for  speed + Y z + compliance * impulse = 0,  with the impulse within its bounds.
    struct Row {
        double speed, low, high, impulse, compliance = 0;
        // If it is finite, the impulse falls to 0 rather than take Y z beyond these.
        double least_gain = -INFINITY, most_gain = INFINITY;
        int first_entry = 0, entry_count = 0;
        int cone = none;      // that it is the first row of
        double response = 0;  // the speed that a unit impulse gives it
        double mass = 0;      // 1 / (response + compliance)
        double change = 0, direction = 0;
    };
    // Two or three rows that are bounded together: by a radius, or by friction on the load of some others.
    struct Cone {
        int row_count, first_load = 0, load_count = 0;
        double friction = 0, radius = 0;
        // As a share of its response. It may have directions in which nothing can move, as across a planar
        // robot.
        double least_yield = 1e-9;
        Symmetric<double> response{};
        double yield = 0;  // the slip over the impulse, while it slides
    };

    std::vector<Row> rows;
    std::vector<Cone> cones;
    std::vector<double> z;

    void start(const TreeMatrix& matrix);
    // A row's Jacobian is the sum of parts on the paths to one or two coordinates. `fill(entries)` writes
    // one.
    void add_part(int tip, auto fill) {
        fill(path_);
        matrix_->add_reduced(tip, path_, scratch_.data());
    }
    // Takes the parts that were added since the last. Either tip may be `none`.
    int add_row(const Row& row, int tip_a, int tip_b);
    // The cone is on the last rows.
    void add_cone(Cone cone);
    double gain_of(const Row& row) const { return gains_of<1>(&row)[0]; }
    // Until no row's speed is off by more than `tolerance`, or by a small share of the first error.
    void solve(double tolerance, int most_sweeps);

private:
    // A block of a row of Y.
    struct Entry {
        Pair y[2], weighted[2];  // the second is y over the pivots
        int first;
    };
    static_assert(TreeMatrix::block == 4);

    std::span<const Entry> entries_of(const Row& row) const {
        return {entries_.data() + row.first_entry, std::size_t(row.entry_count)};
    }
    // This and the next are for rows that follow each other, and are on the same paths.
    template <int n>
    PHYSPLUG_INLINE std::array<double, n> gains_of(const Row* own) const {
        Pair sums[n]{};
        const int stride = own->entry_count;
        for (const Entry& entry : entries_of(*own)) {
            const Pair low = pair_at(&z[entry.first]), high = pair_at(&z[entry.first + 2]);
            for (int i = 0; i < n; ++i) {
                const Entry& its = (&entry)[i * stride];
                sums[i] = sums[i] + (its.y[0] * low + its.y[1] * high);
            }
        }
        std::array<double, n> gains;
        for (int i = 0; i < n; ++i) gains[i] = sum_of(sums[i]);
        return gains;
    }
    template <int n>
    PHYSPLUG_INLINE void push(Row* own, std::array<double, n> impulses) {
        double changes[n];
        bool is_same = true;
        for (int i = 0; i < n; ++i) {
            changes[i] = own[i].change = impulses[i] - std::exchange(own[i].impulse, impulses[i]);
            is_same &= changes[i] == 0;
        }
        if (is_same) return;
        double* all = z.data();
        const int stride = own->entry_count;
        for (const Entry& entry : entries_of(*own)) {
            double* to = all + entry.first;
            Pair low = pair_at(to), high = pair_at(to + 2);
            for (int i = 0; i < n; ++i) {
                low = low + changes[i] * (&entry)[i * stride].weighted[0];
                high = high + changes[i] * (&entry)[i * stride].weighted[1];
            }
            put_pair(to, low);
            put_pair(to + 2, high);
        }
    }
    double coupling(const Row& a, const Row& b) const;
    void relax(Row& row);
    template <int n>
    void relax(Cone& cone, Row* first);

    const TreeMatrix* matrix_ = nullptr;
    std::vector<Entry> entries_;
    int entry_count_ = 0;
    double path_[TreeMatrix::longest_path]{};
    std::vector<double> scratch_, before_, direction_;
};

}  // namespace physplug::spatial
