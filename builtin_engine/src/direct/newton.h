// Finds the velocities v of an island at which momentum balances:
//     M v = momentum + J^T p,    p = project(y),    y = carried - D (J v + bias).
// A row projects y onto its bounds, and a cone its rows' y onto a ball. With a large D this is a rigid
// constraint, and `carried`, the last impulse, takes away what it would still give (the method of
// multipliers; Hestenes, 1969). The balance is the minimum of a convex function of v, which Newton's method
// finds, as in MuJoCo (Todorov, "Convex and analytically-invertible dynamics with contacts and constraints",
// 2014).
//
// The rows' states are a guess, usually right, so a few full steps come first. Where they do not settle, as
// in a heap that shifts, the alternating direction method of multipliers takes over (Boyd et al., 2011). That
// needs no states, and is near the answer wherever it is stopped.
#pragma once

#include <cmath>
#include <limits>

#include "direct/block_matrix.h"

namespace physplug {

template <int N>
class NewtonSolver {
public:
    using Vector = Column<N>;
    using Entry = typename BlockMatrix<N>::Entry;
    enum class State : char { free, low, high, in_cone };

    struct Row {
        int first_entry, entry_count;
        double prescribed;  // the part of its speed that no impulse can change
        double mass;        // as if its bodies were loose
        double tolerance;   // a speed that does not matter
        double stiffness = 0, bias = 0, low = 0, high = 0, carried = 0;
        bool is_spring = false;  // else its stiffness stands for a rigid one
        State state = State::low;
        double speed = 0, trial = 0, impulse = 0;           // J v, y and p
        double multiplier = 0, penalty = 0, gap_speed = 0;  // see `alternate`
    };
    // Up to three rows of one stiffness and the same bodies. With `friction`, the radius follows the load of
    // some other rows, which is Coulomb's law.
    struct Cone {
        int first_row, row_count;
        double radius = 0, friction = 0;
        int first_load = 0, load_count = 0;
        bool slides = true;
        // While it slides, p = radius * direction + yield * (the part of y across that).
        double direction[3]{1, 0, 0}, yield = 0;
    };

    BlockMatrix<N> matrix;
    std::vector<Vector> masses, momenta, velocities;  // by body. The velocities are also the first guess
    std::vector<Entry> entries;
    std::vector<Row> rows;
    std::vector<Cone> cones;
    double typical_speed = 1;  // that an impulse takes from the mass that it holds up

    double speed_of(const Row& row, std::span<const Vector> at) const {
        double speed = 0;
        for (const Entry& entry : entries_of(row)) speed += dot(entry.jacobian, at[entry.body]);
        return speed;
    }
    std::span<const Entry> entries_of(const Row& row) const {
        return {entries.data() + row.first_entry, std::size_t(row.entry_count)};
    }

    // To be called when anything but momenta and biases has changed.
    void discard_factors() { is_factored_ = is_alternating_ = false; }

    // Each row's impulse is also its first guess.
    void solve() {
        if (!is_alternating_) {
            kept_velocities_ = velocities;
            kept_cones_ = cones;
            for (Row& row : rows) row.multiplier = row.impulse;
            if (take_full_steps()) return;
            velocities = kept_velocities_;
            cones = kept_cones_;
        }
        alternate();
    }

private:
    static constexpr int max_full_steps = 10, max_rounds = 5, turns_per_round = 6;
    static constexpr double radius_tolerance = 0.003, direction_tolerance = 0.02, leniency_factor = 2.5;
    // A row's first and least penalty, as multiples of its mass, and the most that it changes by from one
    // round to the next.
    static constexpr double first_penalty = 3, least_penalty = 0.2, penalty_factor = 6;
    // In rows' tolerances.
    static constexpr double settled_speed = 100;

    bool take_full_steps() {
        measure();
        leniency_ = 1;
        int last = std::numeric_limits<int>::max();
        for (int i = 0; i < max_full_steps; ++i) {
            take_step();
            changes_ = 0;
            if (revise_states()) return true;
            if (i >= 2 && changes_ > last) break;
            last = changes_ + 1;
            // Radii settle slowly where friction jams, and go on settling in the next solve.
            leniency_ *= leniency_factor;
        }
        return false;
    }

    std::span<Row> rows_of(const Cone& cone) {
        return {rows.data() + cone.first_row, std::size_t(cone.row_count)};
    }

    void measure() {
        for (Row& row : rows) {
            row.speed = row.prescribed + speed_of(row, velocities);
            row.trial = row.carried - row.stiffness * (row.speed + row.bias);
        }
    }

    // The impulses as the present states have them, which is linear in v.
    void find_impulses() {
        for (Row& row : rows)
            row.impulse = row.state == State::low ? row.low : row.state == State::high ? row.high : row.trial;
        for (const Cone& cone : cones) {
            if (!cone.slides) continue;
            const double along = cone.radius - cone.yield * trial_along(cone);
            for (int i = 0; Row& row : rows_of(cone))
                row.impulse = along * cone.direction[i++] + cone.yield * row.trial;
        }
    }

    double trial_along(const Cone& cone) {
        double along = 0;
        for (int i = 0; const Row& row : rows_of(cone)) along += cone.direction[i++] * row.trial;
        return along;
    }

    double trial_size(const Cone& cone) {
        double square = 0;
        for (const Row& row : rows_of(cone)) square += row.trial * row.trial;
        return std::sqrt(square);
    }

    void factor() {
        matrix.reset(masses);
        for (const Row& row : rows) {
            if (row.state == State::free) matrix.add(row.stiffness, entries_of(row));
        }
        for (const Cone& cone : cones) {
            const double stiffness = rows[cone.first_row].stiffness * (cone.slides ? cone.yield : 1);
            if (stiffness == 0) continue;
            if (!cone.slides) {
                for (const Row& row : rows_of(cone)) matrix.add(stiffness, entries_of(row));
                continue;
            }
            // The projection across the direction is its own square, so each row is projected and added.
            Entry along[2], across[2];
            const int count = rows[cone.first_row].entry_count;
            PHYSPLUG_ASSERT(count <= 2);
            for (int k = 0; k < count; ++k) {
                along[k].jacobian = {};
                for (int i = 0; const Row& row : rows_of(cone))
                    along[k].jacobian.add(cone.direction[i++], entries_of(row)[k].jacobian);
            }
            for (int i = 0; i < cone.row_count; ++i) {
                for (int k = 0; k < count; ++k) {
                    across[k] = entries_of(rows[cone.first_row + i])[k];
                    across[k].jacobian.add(-cone.direction[i], along[k].jacobian);
                }
                matrix.add(stiffness, {across, std::size_t(count)});
            }
        }
        matrix.factor();
        is_factored_ = true;
    }

    void take_step() {
        if (!is_factored_) factor();
        find_impulses();
        respond();
        measure();
        find_impulses();
    }

    // Moves the velocities to where the factored rows balance the momentum.
    void respond() {
        step_.resize(masses.size());
        for (std::size_t body = 0; body < masses.size(); ++body) {
            for (int k = 0; k < N; ++k)
                step_[body][k] = momenta[body][k] - masses[body][k] * velocities[body][k];
        }
        for (const Row& row : rows) {
            if (row.impulse == 0) continue;
            for (const Entry& entry : entries_of(row)) step_[entry.body].add(row.impulse, entry.jacobian);
        }
        matrix.solve(step_);
        for (std::size_t body = 0; body < masses.size(); ++body) velocities[body].add(1, step_[body]);
    }

    void change_state(Row& row, State state) {
        ++changes_;
        is_factored_ &= (row.state == State::free) == (state == State::free);
        row.state = state;
    }

    // Aims a sliding cone along its y.
    void let_slide(Cone& cone) {
        const double size = trial_size(cone);
        is_factored_ &= cone.slides && cone.row_count == 1;
        cone.slides = true;
        cone.yield = cone.row_count > 1 && size > 0 ? std::min(cone.radius / size, 1.0) : 0;
        if (!(size > 0)) return;
        for (int i = 0; const Row& row : rows_of(cone)) cone.direction[i++] = row.trial / size;
    }

    void let_stick(Cone& cone) {
        ++changes_;
        is_factored_ &= !cone.slides;
        cone.slides = false;
    }

    double radius_now(const Cone& cone) const {
        if (cone.load_count == 0) return cone.radius;
        double load = 0;
        for (const Row& row : std::span(rows).subspan(cone.first_load, cone.load_count)) load += row.impulse;
        return cone.friction * std::max(load, 0.0);
    }

    bool differs(const Cone& cone, double radius) const {
        const Row& row = rows[cone.first_row];
        return std::abs(radius - cone.radius) >
               leniency_ * radius_tolerance * radius + row.mass * row.tolerance;
    }

    // After a full step. Tells if all the states were right. Nothing goes from one bound straight to the
    // other, as that is how full steps most often circle.
    bool revise_states() {
        bool right = true;
        for (Row& row : rows) {
            if (row.state == State::in_cone || row.low == row.high) continue;
            const State before = row.state;
            if (before == State::free) {
                const double slack = row.mass * row.tolerance;
                if (row.trial < row.low - slack) change_state(row, State::low);
                if (row.trial > row.high + slack) change_state(row, State::high);
            } else {
                const double inside = before == State::low ? row.trial - row.low : row.high - row.trial;
                if (inside > row.stiffness * row.tolerance) change_state(row, State::free);
            }
            right &= row.state == before;
        }
        for (Cone& cone : cones) right &= revise_state(cone);
        return right;
    }

    bool revise_state(Cone& cone) {
        const Row& first = rows[cone.first_row];
        const double radius = radius_now(cone), size = trial_size(cone), slack = first.mass * first.tolerance;
        const bool was_open = cone.slides && cone.radius == 0, keeps_radius = !differs(cone, radius);
        if (was_open && keeps_radius) return true;
        cone.radius = radius;
        if (!cone.slides) {
            if (size <= radius * (1 + leniency_ * radius_tolerance) + slack) return true;
            let_slide(cone);
            return false;
        }
        if (radius == 0) {
            if (cone.yield > 0) let_slide(cone);
            return keeps_radius;
        }
        const double along = trial_along(cone);
        if (was_open ? size * first.mass < radius * first.stiffness
                     : along < radius - first.stiffness * first.tolerance) {
            let_stick(cone);
            return false;
        }
        const double across = std::sqrt(std::max(size * size - along * along, 0.0));
        const bool is_aimed =
            size > 0 ? across * std::abs(cone.yield - radius / size) + radius * (1 - along / size) <=
                           leniency_ * direction_tolerance * radius + slack
                     : true;
        if (was_open || !is_aimed) let_slide(cone);
        return !was_open && is_aimed && keeps_radius;
    }

    static bool is_bounded(const Row& row) {
        return row.state == State::in_cone ? row.stiffness > 0 : row.low > -INFINITY && row.low < row.high;
    }

    // A bounded row gets a multiplier m, a penalty r, and a speed w that it is allowed. Each turn solves with
    // the linear impulses  m - r (J v + bias - w),  and then projects:  y = m - r (J v + bias),  m =
    // project(y), w = (m - y) / r.  Between rounds, r goes towards |m| / |w|, and so up where a row holds and
    // down where not.
    void alternate() {
        const int rounds = is_alternating_ ? 1 : max_rounds;
        measure();
        if (!is_alternating_) {
            for (Row& row : rows)
                row.penalty = std::min(first_penalty * row.mass + std::abs(row.multiplier) / typical_speed,
                                       row.stiffness);
            share_penalties();
            project();
        }
        for (int round = 0; round < rounds; ++round) {
            if (round > 0) adapt_penalties();
            if (round > 0 || !is_alternating_) factor_with_penalties();
            bool is_settled = false;
            for (int turn = 0; turn < turns_per_round && !is_settled; ++turn) {
                for (Row& row : rows) {
                    row.impulse = is_bounded(row)
                                      ? row.multiplier - row.penalty * (row.speed + row.bias - row.gap_speed)
                                  : row.state == State::free ? row.trial
                                                             : 0;
                }
                respond();
                measure();
                is_settled = project();
            }
            if (is_settled) break;
        }
        for (Row& row : rows) {
            if (row.state == State::free && !is_bounded(row)) row.impulse = row.trial;
            if (row.state == State::in_cone || !is_bounded(row)) continue;
            row.state = row.impulse == row.low    ? State::low
                        : row.impulse == row.high ? State::high
                                                  : State::free;
        }
        is_alternating_ = true;
        is_factored_ = false;
    }

    void share_penalties() {
        for (const Cone& cone : cones) {
            for (Row& row : rows_of(cone)) row.penalty = rows[cone.first_row].penalty;
        }
    }

    void factor_with_penalties() {
        matrix.reset(masses);
        for (const Row& row : rows) {
            if (is_bounded(row) || row.state == State::free)
                matrix.add(is_bounded(row) ? row.penalty : row.stiffness, entries_of(row));
        }
        matrix.factor();
    }

    // Tells if next to nothing changed.
    bool project() {
        bool is_settled = true;
        const auto aim = [](Row& row) {
            row.trial = row.multiplier - row.penalty * (row.speed + row.bias);
            // A spring's own compliance acts beside the penalty.
            return row.is_spring ? row.trial * row.stiffness / (row.stiffness + row.penalty) : row.trial;
        };
        const auto take = [&](Row& row, double impulse) {
            const double gap_speed = row.penalty > 0 ? (impulse - row.trial) / row.penalty : 0,
                         most = settled_speed * row.tolerance;
            is_settled &= std::abs(impulse - row.multiplier) <= most * row.penalty &&
                          std::abs(gap_speed - row.gap_speed) <= most;
            row.impulse = row.multiplier = impulse;
            row.gap_speed = gap_speed;
        };
        for (Row& row : rows) {
            if (row.state != State::in_cone && is_bounded(row))
                take(row, std::clamp(aim(row), row.low, row.high));
        }
        for (Cone& cone : cones) {
            double wanted[3], square = 0;
            for (int i = 0; Row& row : rows_of(cone)) {
                wanted[i] = aim(row);
                square += wanted[i] * wanted[i];
                ++i;
            }
            cone.radius = radius_now(cone);
            const double share = square > cone.radius * cone.radius ? cone.radius / std::sqrt(square) : 1;
            for (int i = 0; Row& row : rows_of(cone)) take(row, share * wanted[i++]);
        }
        return is_settled;
    }

    void adapt_penalties() {
        const auto adapt = [](std::span<Row> run) {
            double impulse = 0, speed = 0;
            for (const Row& row : run) {
                impulse += std::abs(row.multiplier);
                speed += std::abs(row.gap_speed);
            }
            Row& row = run[0];
            const double f = penalty_factor, wanted = speed > 0 ? impulse / speed : INFINITY;
            row.penalty = std::min(
                std::max(std::clamp(wanted, row.penalty / f, row.penalty * f), least_penalty * row.mass),
                row.stiffness);
        };
        for (Row& row : rows) {
            if (row.state != State::in_cone && is_bounded(row)) adapt({&row, 1});
        }
        for (const Cone& cone : cones) adapt(rows_of(cone));
        share_penalties();
    }

    std::vector<Vector> step_, kept_velocities_;
    std::vector<Cone> kept_cones_;
    double leniency_ = 1;
    int changes_ = 0;
    bool is_factored_ = false, is_alternating_ = false;
};

}  // namespace physplug
