// A sparse symmetric matrix  H = M + sum of D J^T J,  with M diagonal and a block of N x N for each body and
// each coupled pair. It is factored in place as U^T P^-1 U, with P the diagonal of U: a block Cholesky
// factoring without roots. Only the upper triangle is kept.
#pragma once

#include <algorithm>
#include <array>

#include "core/checks.h"
#include "core/inlining.h"
#include "direct/elimination.h"

namespace physplug {

template <int N>
struct Column : std::array<double, N> {
    // this += factor * other. The copy shows the compiler that the two are apart.
    PHYSPLUG_INLINE void add(double factor, const Column other) {
        for (int i = 0; i < N; ++i) (*this)[i] += factor * other[i];
    }
    friend PHYSPLUG_INLINE double dot(const Column& a, const Column& b) {
        if constexpr (N == 3) return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
        double even = a[0] * b[0], odd = a[1] * b[1];
        for (int i = 2; i + 1 < N; i += 2) {
            even += a[i] * b[i];
            odd += a[i + 1] * b[i + 1];
        }
        return even + odd;
    }
};

template <int N>
class BlockMatrix {
    static_assert(N == 3 || N % 2 == 0);

public:
    using Vector = Column<N>;
    // What a row of J has for one body.
    struct Entry {
        Vector jacobian;
        int body;
    };

    Elimination pattern;

    // Starts again from M.
    void reset(std::span<const Vector> masses) {
        PHYSPLUG_ASSERT(int(masses.size()) == pattern.size());
        diagonal_.assign(masses.size(), {});
        upper_.assign(pattern.block_count(), {});
        pivots_.assign(masses.begin(), masses.end());
        for (std::size_t body = 0; body < masses.size(); ++body) {
            for (int k = 0; k < N; ++k) diagonal_[body][k][k] = masses[body][k];
        }
    }

    // Adds D J^T J. A body may have several entries.
    void add(double stiffness, std::span<const Entry> row) {
        for (const Entry& p : row) {
            for (const Entry& q : row) {
                if (q.body < p.body) continue;
                Block& block =
                    p.body == q.body ? diagonal_[p.body] : upper_[pattern.block_at(p.body, q.body)];
                const Vector left = p.jacobian, right = q.jacobian;
                for (int k = 0; k < N; ++k) block[k].add(stiffness * left[k], right);
            }
        }
    }

    void factor() {
        for (int body = 0; body < pattern.size(); ++body) {
            Block& own = diagonal_[body];
            Vector& pivot = pivots_[body];
#pragma GCC unroll 6
            for (int k = 0; k < N; ++k) {
                // No pivot is truly less than its mass, but rounding might make it so.
                pivot[k] = 1 / std::max(own[k][k], pivot[k]);
                for (int j = k + 1; j < N; ++j) own[j].add(-own[k][j] * pivot[k], own[k]);
            }
            const int first = pattern.first_block(body), end = pattern.first_block(body + 1);
            for (Block& block : std::span(upper_).subspan(first, end - first)) {
#pragma GCC unroll 6
                for (int k = 0; k < N; ++k) {
                    for (int j = k + 1; j < N; ++j) block[j].add(-own[k][j] * pivot[k], block[k]);
                }
            }
            for (int p = first; p < end; ++p) {
                const int later = pattern.column_of(p);
                subtract(upper_[p], pivot, upper_[p], diagonal_[later]);
                for (int q = p + 1; q < end; ++q)
                    subtract(upper_[p], pivot, upper_[q],
                             upper_[pattern.block_at(later, pattern.column_of(q))]);
            }
        }
    }

    // x <- H^-1 x, once factored.
    void solve(std::span<Vector> x) const {
        for (int body = 0; body < pattern.size(); ++body) {
            Vector y = x[body], scaled;
#pragma GCC unroll 6
            for (int k = 0; k < N; ++k) {
                scaled[k] = y[k] * pivots_[body][k];
                for (int j = k + 1; j < N; ++j) y[j] -= scaled[k] * diagonal_[body][k][j];
            }
            x[body] = y;
            for (int p = pattern.first_block(body); p < pattern.first_block(body + 1); ++p) {
                Vector later = x[pattern.column_of(p)];
                for (int k = 0; k < N; ++k) later.add(-scaled[k], upper_[p][k]);
                x[pattern.column_of(p)] = later;
            }
        }
        for (int body = pattern.size() - 1; body >= 0; --body) {
            Vector y = x[body];
            for (int p = pattern.first_block(body); p < pattern.first_block(body + 1); ++p) {
                for (int k = 0; k < N; ++k) y[k] -= dot(upper_[p][k], x[pattern.column_of(p)]);
            }
#pragma GCC unroll 6
            for (int k = N - 1; k >= 0; --k) {
                for (int j = N - 1; j > k; --j) y[k] -= diagonal_[body][k][j] * y[j];
                y[k] *= pivots_[body][k];
            }
            x[body] = y;
        }
    }

private:
    using Block = std::array<Vector, N>;

    // target -= left^T diag(pivot) right
    static void subtract(const Block& left, const Vector& pivot, const Block& right, Block& target) {
        for (int j = 0; j < N; ++j) {
            Vector row = target[j];
            for (int k = 0; k < N; ++k) row.add(-left[k][j] * pivot[k], right[k]);
            target[j] = row;
        }
    }

    std::vector<Block> diagonal_, upper_;
    std::vector<Vector> pivots_;  // the masses, and once factored P^-1
};

}  // namespace physplug
