// The direct solver's linear algebra, against dense products and closed forms.
#include "check.h"
#include "direct/newton.h"

namespace physplug::testing {
namespace {

using Links = std::vector<Elimination::Link>;

Links random_tree(int count, Random& random) {
    Links links;
    for (int i = 1; i < count; ++i) links.emplace_back(int(random.uniform(0, float(i) - 0.01f)), i);
    return links;
}

TEST(a_tree_has_no_fill) {
    Random random(1);
    Elimination elimination;
    check(elimination.analyse(150, random_tree(150, random), 149));
    check(elimination.block_count() == 149);
}

TEST(a_ring_fills_one_block_a_body) {
    Links links;
    for (int i = 0; i < 70; ++i) links.emplace_back(i, (i + 1) % 70);
    Elimination elimination;
    check(elimination.analyse(70, links, 1000));
    check(elimination.block_count() == 2 * 70 - 3);
}

TEST(a_clique_takes_a_tetrahedral_number_of_updates) {
    Links links;
    for (int i = 0; i < 10; ++i) {
        for (int j = 0; j < i; ++j) links.emplace_back(i, j);
    }
    check(Elimination().analyse(10, links, 9 * 10 * 11 / 6));
    check(!Elimination().analyse(10, links, 9 * 10 * 11 / 6 - 1));
}

template <int N>
void check_solving(float scale) {
    constexpr int count = 80;
    Random random(N);
    Links links = random_tree(count, random);
    for (int i = 0; i < 30; ++i) links.emplace_back(i, count - 1 - i);
    const auto any = [&](float low, float high) {
        Column<N> column;
        for (double& part : column) part = random.uniform(low, high);
        return column;
    };
    BlockMatrix<N> matrix;
    check(matrix.pattern.analyse(count, links, 100000));
    std::vector<Column<N>> masses(count), x(count), product(count);
    for (int i = 0; i < count; ++i) {
        masses[i] = any(0.01f * scale, scale);
        x[i] = any(-1, 1);
        for (int k = 0; k < N; ++k) product[i][k] = masses[i][k] * x[i][k];
    }
    matrix.reset(masses);
    for (const auto& [a, b] : links) {
        for (int i = 0; i < N - 1; ++i) {
            const typename BlockMatrix<N>::Entry row[] = {{any(-1, 1), matrix.pattern.rank_of(a)},
                                                          {any(-1, 1), matrix.pattern.rank_of(b)}};
            const double stiffness = 1e7 * scale,
                         speed = dot(row[0].jacobian, x[row[0].body]) + dot(row[1].jacobian, x[row[1].body]);
            matrix.add(stiffness, row);
            for (const auto& entry : row) product[entry.body].add(stiffness * speed, entry.jacobian);
        }
    }
    matrix.factor();
    matrix.solve(product);
    for (int i = 0; i < count; ++i) {
        for (int k = 0; k < N; ++k) check_near(product[i][k], x[i][k], 1e-5);
    }
}

TEST(solving_undoes_the_product_in_the_plane) { check_solving<3>(scale); }
TEST(solving_undoes_the_product_in_space) { check_solving<6>(scale); }

// A particle strikes the ground at (slip, -1). Coulomb's law leaves it max(slip - friction, 0).
TEST(a_blow_with_friction_follows_coulombs_law) {
    using Solver = NewtonSolver<3>;
    for (double slip : {0.2, 0.5, 3.0}) {
        Solver solver;
        solver.matrix.pattern.analyse(1, {}, 0);
        solver.masses = {{scale, scale, scale}};
        solver.velocities = {{slip, -1, 0}};
        solver.momenta = {{scale * slip, -scale, 0}};
        solver.entries = {{{0, 1, 0}, 0}, {{1, 0, 0}, 0}};
        for (int i = 0; i < 2; ++i) solver.rows.push_back({i, 1, 0, scale, 1e-7, 1e6 * scale});
        solver.rows[0].high = INFINITY;
        solver.rows[1].state = Solver::State::in_cone;
        solver.cones.push_back({.first_row = 1, .row_count = 1, .friction = 0.4, .load_count = 1});
        solver.solve();
        check_near(solver.velocities[0][0], std::max(slip - 0.4, 0.0), 1e-4);
        check_near(solver.velocities[0][1], 0, 1e-4);
        check_near(solver.rows[0].impulse, scale, 1e-4 * scale);
    }
}

}  // namespace
}  // namespace physplug::testing
