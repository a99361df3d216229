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
    // Coulomb friction on two or three rows, bounded together by the load of some others.
    struct Cone {
        int row_count, first_load, load_count;
        double friction;
        Symmetric<double> response{};
        double yield = 0;  // the slip over the impulse, while it slides
    };

    std::vector<Row> rows;
    std::vector<Cone> cones;
    std::vector<double> z;

    void start(const TreeMatrix& matrix);
    // The row's Jacobian is `jacobian(i)` on the paths to two coordinates, either of which may be `none`.
    template <class Jacobian>
    int add_row(const Row& row, int tip_a, int tip_b, Jacobian jacobian) {
        const int first = int(entries_.size());
        while (tip_a != none || tip_b != none) {
            const int tip = std::max(tip_a, tip_b);
            scratch_[tip] = jacobian(tip, tip == tip_a, tip == tip_b);
            entries_.push_back({tip, 0, 0});
            if (tip_a == tip) tip_a = matrix_->parent_of(tip);
            if (tip_b == tip) tip_b = matrix_->parent_of(tip);
        }
        return finish_row(row, first);
    }
    // The cone is on the last rows.
    void add_cone(Cone cone);
    double gain_of(const Row& row) const {
        double gain = 0;
        for (const Entry& entry : entries_of(row)) gain += entry.y * z[entry.index];
        return gain;
    }
    // Until no row's speed is off by more than `tolerance`, or by a small share of the first error.
    void solve(double tolerance, int most_sweeps);

private:
    struct Entry {
        int index;
        double y, weighted;  // the second is y over the pivot
    };

    std::span<const Entry> entries_of(const Row& row) const {
        return {entries_.data() + row.first_entry, std::size_t(row.entry_count)};
    }
    void push(Row& row, double impulse) {
        const double change = row.change = impulse - row.impulse;
        if (change == 0) return;
        row.impulse = impulse;
        for (const Entry& entry : entries_of(row)) z[entry.index] += change * entry.weighted;
    }
    int finish_row(Row row, int first_entry);
    void relax(Row& row);
    void relax(Cone& cone, Row* first);

    const TreeMatrix* matrix_ = nullptr;
    std::vector<Entry> entries_;
    std::vector<double> scratch_, before_, direction_;
};

}  // namespace physplug::spatial
