// Finds the velocities v of an island at which momentum balances:
//     M v = momentum + J^T p,    p = project(y),    y = carried - D (J v + bias).
// A row projects y onto its bounds, and a cone its rows' y onto a ball. With a large D this is a rigid
// constraint, and `carried`, the last impulse, takes away what it would still give (the method of
// multipliers; Hestenes, 1969). The balance is the minimum of a convex function of v, which Newton's method
// finds, as in MuJoCo (Todorov, "Convex and analytically-invertible dynamics with contacts and constraints",
// 2014).
//
// The rows' states are a guess, usually right, so full steps come first. Should they go round in a circle, a
// line search takes over, which always descends.
#pragma once

#include <cmath>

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
        State state = State::low;
        double speed = 0, trial = 0, impulse = 0;  // J v, y and p
        double change = 0;                         // of y, over a full step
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

    double speed_of(const Row& row, std::span<const Vector> at) const {
        double speed = 0;
        for (const Entry& entry : entries_of(row)) speed += dot(entry.jacobian, at[entry.body]);
        return speed;
    }
    std::span<const Entry> entries_of(const Row& row) const {
        return {entries.data() + row.first_entry, std::size_t(row.entry_count)};
    }

    // To be called when anything but momenta and biases has changed.
    void discard_factors() { is_factored_ = false; }

    // Tells if it converged. The velocities are usable either way, and the impulses only then.
    bool solve() {
        measure();
        for (int i = 0; i < max_full_steps; ++i) {
            find_step();
            take_step(1);
            if (revise_states()) return true;
        }
        for (int i = 0; i < max_descents; ++i) {
            if (!descend()) return false;
            // Where friction jams, the radii would never settle.
            if (i + 1 == max_descents || revise_radii()) break;
        }
        return true;
    }

private:
    static constexpr int max_full_steps = 12, max_descents = 3, max_damped_steps = 40, max_trials = 24;
    static constexpr double radius_tolerance = 0.002, direction_tolerance = 0.01;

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

    double trial_size(const Cone& cone, double fraction = 0) {
        double square = 0;
        for (const Row& row : rows_of(cone)) {
            const double y = row.trial + fraction * row.change;
            square += y * y;
        }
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

    void find_step() {
        if (!is_factored_) factor();
        find_impulses();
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
    }

    void take_step(double fraction) {
        for (std::size_t body = 0; body < masses.size(); ++body) velocities[body].add(fraction, step_[body]);
        measure();
        find_impulses();
    }

    void change_state(Row& row, State state) {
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
        return std::abs(radius - cone.radius) > radius_tolerance * radius + row.mass * row.tolerance;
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
            if (size <= radius * (1 + radius_tolerance) + slack) return true;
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
                           direction_tolerance * radius + slack
                     : true;
        if (was_open || !is_aimed) let_slide(cone);
        return !was_open && is_aimed && keeps_radius;
    }

    bool revise_radii() {
        bool right = true;
        for (Cone& cone : cones) {
            const double radius = radius_now(cone);
            right &= !cone.slides || !differs(cone, radius);
            right &= cone.slides || trial_size(cone) <= radius;
            cone.radius = radius;
        }
        return right;
    }

    // Takes the states from the velocities.
    void classify() {
        for (Row& row : rows) {
            if (row.state == State::in_cone || row.low == row.high) continue;
            change_state(row, row.trial < row.low    ? State::low
                              : row.trial > row.high ? State::high
                                                     : State::free);
        }
        for (Cone& cone : cones) {
            if (trial_size(cone) < cone.radius) {
                let_stick(cone);
            } else {
                let_slide(cone);
            }
        }
    }

    // Newton's method with a line search, and the radii held.
    bool descend() {
        for (int i = 0; i < max_damped_steps; ++i) {
            classify();
            find_step();
            bool is_small = true;
            for (Row& row : rows) {
                const double speed = speed_of(row, step_);
                row.change = -row.stiffness * speed;
                is_small &= std::abs(speed) <= 10 * row.tolerance;
            }
            take_step(is_small ? 1 : best_fraction());
            if (is_small) return true;
        }
        return false;
    }

    // Where the function's slope along the step is zero, by false position and halving.
    double best_fraction() {
        double start = 0, growth = 0;
        for (std::size_t body = 0; body < masses.size(); ++body) {
            for (int k = 0; k < N; ++k) {
                start += (masses[body][k] * velocities[body][k] - momenta[body][k]) * step_[body][k];
                growth += masses[body][k] * step_[body][k] * step_[body][k];
            }
        }
        const auto slope = [&](double t) {
            double sum = start + t * growth;
            for (const Row& row : rows) {
                if (row.state != State::in_cone && row.change != 0)
                    sum += std::clamp(row.trial + t * row.change, row.low, row.high) * row.change /
                           row.stiffness;
            }
            for (const Cone& cone : cones) {
                const double size = trial_size(cone, t), share = size > cone.radius ? cone.radius / size : 1;
                for (const Row& row : rows_of(cone)) {
                    if (row.change != 0)
                        sum += share * (row.trial + t * row.change) * row.change / row.stiffness;
                }
            }
            return sum;
        };
        double low = 0, high = 1, at_low = slope(0), at_high = slope(1), t = 1;
        const double flat = -0.01 * at_low;
        if (!(at_low < 0 && at_high > flat)) return 1;
        for (int i = 0; i < max_trials; ++i) {
            // A stiff row makes a sharp bend, which halving finds sooner.
            t = i % 2 ? 0.5 * (low + high) : low + (high - low) * at_low / (at_low - at_high);
            const double here = slope(t);
            if (std::abs(here) <= flat) return t;
            (here < 0 ? low : high) = t;
            (here < 0 ? at_low : at_high) = here;
        }
        return high;  // past the bend, so that the row there joins the next step
    }

    std::vector<Vector> step_;
    bool is_factored_ = false;
};

}  // namespace physplug
