// Restitution in the direct solver, by Newton's law: a point that arrives at a speed u leaves at e u.
//
// The impacts of a move are taken one moment at a time, in order, each with the joints and the inelastic
// contacts but without the other elastic ones. A blow thus passes along a row of balls, and a box that lands
// flat comes straight back.
#pragma once

#include "direct/island.h"

namespace physplug {

// Beyond this many in a move, and two for each body, what still approaches is stopped.
inline constexpr int max_impacts = 64;
// Points that are within this share of their bodies' size of arriving do so together.
inline constexpr double simultaneous_gap = 1e-3;

// Whether a row is a point that would bounce if it arrived now.
template <class Space>
bool IslandSolver<Space>::is_lively(int index) const {
    if (!is_elastic_ || !has_bounced_all_ || uses_[index].kind != Kind::normal) return false;
    const Row& row = newton_.rows[index];
    const double approach = -(row.prescribed + newton_.speed_of(row, velocities_));
    return world_->contacts_[contacts_[uses_[index].owner].id].restitution > 0 && row.mass > 0 &&
           approach > std::max<double>(world_->settings_.restitution_threshold, 1000 * row.tolerance);
}

template <class Space>
void IslandSolver<Space>::note_awaited_bounces() {
    for (int i = 0; is_elastic_ && i < int(uses_.size()); ++i) uses_[i].awaits_bounce = is_lively(i);
}

// A pile's warm start presses a body into what carries it. That is no blow, and to bounce it would add
// energy.
template <class Space>
void IslandSolver<Space>::bounce(const Kick& kick) {
    for (int i = 0; is_coupled_ && i < dynamic_count_; ++i) velocities_[i].add(-1, guesses_[i]);
    take_impacts(kick);
    note_awaited_bounces();
    for (int i = 0; is_coupled_ && i < dynamic_count_; ++i) velocities_[i].add(1, guesses_[i]);
}

// Changes the velocities. An impact at time t changes the move by -t dv, which goes in `scratch_` and `jump`.
template <class Space>
void IslandSolver<Space>::take_impacts(const Kick& kick) {
    scratch_.assign(nodes_.size(), {});
    has_bounced_all_ = true;
    // A body in free flight is timed exactly. For the others, the last velocity is near enough.
    accelerations_.assign(nodes_.size(), {});
    for (int i = 0; i < dynamic_count_ && !is_coupled_; ++i) {
        const Point gravity =
            double(nodes_[i].body.gravity_scale) * world_->settings_.gravity.template as<double>();
        accelerations_[i] = nodes_[i].frame.twist(gravity, {});
    }
    for (std::size_t i = 0; i < uses_.size(); ++i) {
        if (uses_[i].force == 0) continue;
        for (const auto& entry : newton_.entries_of(newton_.rows[i])) accelerations_[entry.body] = {};
    }

    double time = 0;
    for (int round = 0; round < max_impacts + 2 * dynamic_count_; ++round) {
        double first = kick.h;
        for (int i = 0; i < int(uses_.size()); ++i) {
            if (!is_lively(i)) continue;
            const Row& row = newton_.rows[i];
            const double approach = -(row.prescribed + newton_.speed_of(row, velocities_) +
                                      kick.duration * newton_.speed_of(row, accelerations_));
            const double gap = uses_[i].coordinate.value + newton_.speed_of(row, scratch_);
            if (approach > 0) first = std::min(first, std::max(gap / approach, time));
        }
        if (!(first < kick.h)) return;
        time = first;
        if (!take_impact(time, kick)) break;
    }
    has_bounced_all_ = false;
}

// Tells if it found an answer.
template <class Space>
bool IslandSolver<Space>::take_impact(double time, const Kick& kick) {
    const double elapsed = kick.duration - 0.5 * kick.h + time;  // since the velocities held
    apply_forces(0);
    for (int i = 0; i < dynamic_count_; ++i) {
        newton_.velocities[i].add(elapsed, accelerations_[i]);
        for (int k = 0; k < N; ++k) newton_.momenta[i][k] = nodes_[i].mass[k] * newton_.velocities[i][k];
    }
    thread_local std::vector<Twist> before;
    before = newton_.velocities;
    for (int i = 0; i < int(uses_.size()); ++i) {
        const Use& use = uses_[i];
        Row& row = newton_.rows[i];
        const double speed = row.prescribed + newton_.speed_of(row, before);
        if (use.kind == Kind::lock) {
            set_row(i, -speed, -infinity, infinity);
        } else if (use.kind == Kind::motor && is_unbounded(*use.drive, use.coordinate.is_angle)) {
            set_row(i, -speed, -infinity, infinity);
        } else if (use.kind == Kind::rotor) {
            set_row(i, -speed, -infinity, infinity);
            row.stiffness = std::max<double>(joints_[use.owner].servo->armature, 1e-12 * row.mass + 1e-300);
        } else if (use.kind == Kind::limit || use.kind == Kind::normal) {
            const double mean_speed = row.prescribed + newton_.speed_of(row, velocities_) +
                                      kick.duration * newton_.speed_of(row, accelerations_);
            const bool is_there = use.coordinate.value + newton_.speed_of(row, scratch_) + time * mean_speed <
                                  simultaneous_gap * use.size;
            const double restitution =
                use.kind == Kind::normal ? world_->contacts_[contacts_[use.owner].id].restitution : 0;
            const bool bounces = is_lively(i);
            const bool acts = is_there && (bounces || restitution == 0);
            set_row(i, bounces ? restitution * std::min(speed, 0.0) : std::max(-speed, 0.0), 0,
                    acts ? infinity : 0);
            if (row.high > 0 && (bounces || use.force > 0)) row.state = State::free;
            // What is carried takes away the little that a rigid row gives.
            if (row.high > 0 && bounces) row.carried = -(speed + row.bias) * row.mass;
        } else {
            set_row(i, 0, 0, 0);
        }
    }
    for (auto& cone : newton_.cones) {
        aim_cone(cone, {0, kick.h, false});
    }
    newton_.discard_factors();
    newton_.solve();

    // With friction, or unlike restitutions, Newton's law can add energy (Kane, 1984). The blow is then cut
    // short where the contacts' work comes to nothing.
    double work_before = 0, work_of_change = 0, share = 1;
    bool may_gain = false;
    for (int i = 0; i < int(uses_.size()); ++i) {
        const Row& row = newton_.rows[i];
        if (uses_[i].kind < Kind::normal || row.impulse == 0) continue;
        const double speed = row.prescribed + newton_.speed_of(row, before);
        work_before += row.impulse * speed;
        work_of_change += row.impulse * (row.speed - speed);
        may_gain |= world_->contacts_[contacts_[uses_[i].owner].id].restitution > 1;
    }
    if (!may_gain && work_of_change > -2 * work_before)
        share = std::max(-2 * work_before / work_of_change, 0.0);
    if (!(share > 0)) return false;
    for (Row& row : newton_.rows) row.impulse *= share;
    keep_forces(0);
    for (int i = 0; i < dynamic_count_; ++i) {
        Twist change = newton_.velocities[i];
        change.add(-1, before[i]);
        velocities_[i].add(share, change);
        if (is_coupled_) continue;
        scratch_[i].add(-time * share, change);
        nodes_[i].jump = scratch_[i];
    }
    return true;
}

}  // namespace physplug
