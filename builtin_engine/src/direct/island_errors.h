// Closes joints and parts overlaps by moving the bodies, and gives them no speed. It is the direct solver
// from rest, over a time of 1, with each error for a speed: Newton's method on the positions.
#pragma once

#include "direct/island.h"

namespace physplug {

// Errors up to these shares of the bodies' size are left alone.
inline constexpr double joint_slop = 2e-5, contact_slop = 1e-4;
// The share of an overlap that goes in a step, and the most that a round mends of any error.
inline constexpr double parting_share = 0.4, most_mended = 0.5;
// Of a contact's usual stiffness. Where contacts and joints cannot both hold, the joints do.
inline constexpr double contact_share = 0.01;
// Of an island's heaviest body to the mass that a contact's friction would move.
inline constexpr double squeezing_ratio = 100;
inline constexpr int max_projections = 6;

// Returns the joints' worst error, as a multiple of their slop. If that is small, an overlap makes it 2.
template <class Space>
double IslandSolver<Space>::aim_at_errors(double parting) {
    double worst = 0;
    bool overlaps = false;
    for (int i = 0; i < int(uses_.size()); ++i) {
        const Use& use = uses_[i];
        Row& row = newton_.rows[i];
        const double value = use.coordinate.value, most = most_mended * use.size;
        row.prescribed = 0;
        if (use.kind == Kind::lock) {
            set_row(i, std::clamp(value, -most, most), -infinity, infinity);
        } else if (use.kind == Kind::limit) {
            set_row(i, std::max(value, -most), 0, infinity);
        } else if (use.kind == Kind::normal) {
            const double slop = contact_slop * use.size;
            set_row(i, value > 0 ? value : std::max(parting * std::min(value + 0.5 * slop, 0.0), -most), 0,
                    infinity);
            row.stiffness *= contact_share;
            overlaps |= parting > 0 && value < -slop && row.high > 0;
        } else {
            set_row(i, 0, 0, 0);
        }
        row.tolerance = 0.1 * joint_slop * use.size;
        if (row.high == 0) continue;
        if (row.bias <= row.tolerance) row.state = State::free;
        if (use.kind != Kind::normal)
            worst = std::max(worst,
                             (use.kind == Kind::lock ? std::abs(value) : -value) / (joint_slop * use.size));
    }
    // Without friction, a light body would be squeezed out from under a heavy one. Like ones part the
    // shortest way.
    double heaviest = 0;
    for (const Node& node : std::span(nodes_).first(dynamic_count_))
        heaviest = std::max(heaviest, node.mass[0]);
    for (auto& cone : newton_.cones) {
        if (heaviest < squeezing_ratio * newton_.rows[cone.first_row].mass) cone.friction = 0;
        aim_cone(cone, {0, 1, false});
        for (Row& row : std::span(newton_.rows).subspan(cone.first_row, cone.row_count))
            row.stiffness *= contact_share;
    }
    return std::max(worst, overlaps ? 2.0 : 0.0);
}

// The rows must be those of the present frames.
template <class Space>
void IslandSolver<Space>::project(double parting) {
    thread_local std::vector<Twist> kept;
    kept = velocities_;
    double last = infinity;
    for (int round = 0; round < max_projections; ++round) {
        const double error = aim_at_errors(round == 0 ? parting : 0);
        // Joints that do not fit each other never close.
        if (error <= 1 || (round > 1 && !(error < 0.99 * last))) break;
        last = error;
        velocities_.assign(nodes_.size(), {});
        apply_forces(0);
        newton_.discard_factors();
        newton_.solve();
        for (int i = 0; i < 3 && stiffen(1, true); ++i) newton_.solve();
        const double share = 1 / std::max(1.0, most_turn(1, newton_.velocities));
        for (int i = 0; i < dynamic_count_; ++i) {
            Twist move{};
            move.add(share, newton_.velocities[i]);
            Frame& frame = nodes_[i].frame;
            const Turn spin = frame.angular(kept[i]);
            frame.advance(move);
            // The spin stays as it is in the world, unless that is about a heavier axis.
            const Twist same = frame.twist(frame.linear(kept[i]), spin);
            double gain = 0;
            for (int k = linear_freedoms; k < N; ++k)
                gain += nodes_[i].mass[k] * (same[k] * same[k] - tolerated_gain * kept[i][k] * kept[i][k]);
            if (gain <= 0 || !nodes_[i].tumbles) kept[i] = same;
        }
        velocities_ = kept;
        follow_frames();
        // What a small move leaves is of the second order.
        if (error < 100 && share == 1) break;
        find_contacts(0);
        build_rows();
    }
}

template <class Space>
void IslandSolver<Space>::repair() {
    // What a sweep has stopped stays there, and the rest comes back to it.
    for (Node& node : std::span(nodes_).first(dynamic_count_)) {
        for (int k = 0; k < linear_freedoms && node.body.flags.was_stopped; ++k) {
            node.mass[k] = 100 * mass_;
            node.inverse_mass[k] = 1 / node.mass[k];
        }
    }
    for (ContactState& state : contacts_) state.impulse = world_->contacts_[state.id].impulse;
    follow_frames();
    find_contacts(0);
    build_rows();
    project(parting_share);
    for (const Node& node : std::span(nodes_).first(dynamic_count_)) {
        const auto rotation = world_->bodies_[node.id].rotation;
        world_->take_pose(node.id, node.body);
        World::keep_spin_energy(world_->bodies_[node.id], rotation);
    }
    for (const JointState& state : joints_) {
        if (state.is_solved) state.joint->angle = float(state.angle);
    }
    release_contacts();
}

}  // namespace physplug
