// How the points of a contact share its load: the impulses >= 0 at which no point closes.
#pragma once

#include "spatial/soft/body_pair.h"

namespace physplug::PHYSPLUG_ISA::in_space {

template <int n>
struct Loads {
    using Each = Real[n];

    // K, the speed at one point from a unit impulse at another.
    Real own[n], mutual[n * (n - 1) / 2 + (n == 1)];
    Real mass[n];  // 0 for a spare point
    // K + compliance * diag(K) as L D L^T, with D inverted. Four points in a plane would leave K itself
    // singular.
    Real lower[n * (n - 1) / 2 + (n == 1)], pivot[n];

    static constexpr int at(int i, int j) { return i > j ? i * (i - 1) / 2 + j : j * (j - 1) / 2 + i; }

    void factorise(const Each& exists, Real compliance) {
        for (int i = 0; i < n; ++i) {
            Real diagonal = own[i] + compliance * own[i], scaled[n];
            for (int j = 0; j < i; ++j) {
                scaled[j] = mutual[at(i, j)];
                for (int m = 0; m < j; ++m) scaled[j] -= scaled[m] * lower[at(j, m)];
                lower[at(i, j)] = scaled[j] * pivot[j];
                diagonal -= scaled[j] * lower[at(i, j)];
            }
            pivot[i] = exists[i] * reciprocal_or_zero(diagonal);
            mass[i] = exists[i] * reciprocal_or_zero(own[i]);
        }
    }

    // Goes towards the solution in which all the points push, until one would have to pull. On a face that
    // lies flat, that is the answer, where a sweep would favour its first corner.
    template <bool soft>
    void level(Real compliance, Each& impulse, Each& speed) const {
        if constexpr (n == 1) return;
        Real change[n], share = 1.0f;
        for (int i = 0; i < n; ++i) {
            change[i] = speed[i];
            for (int j = 0; j < i; ++j) change[i] -= lower[at(i, j)] * change[j];
        }
        for (int i = n - 1; i >= 0; --i) {
            change[i] = pivot[i] * change[i];
            for (int j = n - 1; j > i; --j) change[i] -= lower[at(i, j)] * change[j];
            share = min(share, select(change[i] > impulse[i], impulse[i] / change[i], 1.0f));
        }
        for (int i = 0; i < n; ++i) {
            impulse[i] -= share * change[i];
            speed[i] -= share * (soft ? speed[i] : speed[i] - compliance * own[i] * change[i]);
        }
    }

    // Gauss-Seidel.
    template <bool soft>
    void sweep(Real scale, Each& impulse, Each& speed) const {
        for (int i = 0; i < n; ++i) {
            const Real added = max(-impulse[i], (soft ? -scale * mass[i] : -mass[i]) * speed[i]);
            impulse[i] += added;
            for (int j = 0; j < n; ++j) speed[j] += (i == j ? own[i] : mutual[at(i, j)]) * added;
        }
    }
};

}  // namespace physplug::PHYSPLUG_ISA::in_space
