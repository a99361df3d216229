// The direct solver's kicks and moves.
#pragma once

#include "direct/island_aims.h"
#include "direct/island_errors.h"
#include "soft/damping.h"

namespace physplug {

inline constexpr int max_halvings = 5, max_chords = 8;
// As shares of the bodies' size, and of a body's spin.
inline constexpr double curve_tolerance = 1e-5, tumble_tolerance = 1e-4;
// The share of a raised inertia that has momentum. The rest damps, and with much less damping a whip gains
// energy.
inline constexpr double kept_share = 0.5;
// That momentum is a flywheel's, which a blow can take. So its energy is held to this share of the island's.
inline constexpr double most_lent_energy = 0.01;

// Sets the momenta, from the velocities and what acts on the bodies:
//     v <- v exp(-c t) + a (1 - exp(-c t)) / c.
template <class Space>
void IslandSolver<Space>::apply_forces(double duration) {
    newton_.masses.resize(dynamic_count_);
    newton_.momenta.resize(dynamic_count_);
    newton_.velocities.assign(velocities_.begin(), velocities_.begin() + dynamic_count_);
    for (int i = 0; i < dynamic_count_; ++i) {
        Node& node = nodes_[i];
        const Body& body = node.body;
        node.gyroscopic = node.next_gyroscopic = node.lent = {};
        newton_.masses[i] = node.mass;
        const Point weight =
            node.mass[0] * body.gravity_scale * world_->settings_.gravity.template as<double>();
        const Twist load =
            node.frame.twist(weight + body.force.template as<double>(), Rigid::widened(body.torque));
        for (int k = 0; k < N; ++k) {
            const double x =
                std::min(duration * (k < linear_freedoms ? body.linear_damping : body.angular_damping), 1e6);
            double momentum = node.mass[k] * velocities_[i][k];
            const double impulse = node.inverse_mass[k] > 0 ? duration * load[k] : 0;
            const double series = x > 0 ? exponential_series(x) : 1;
            newton_.momenta[i][k] =
                x > 0 ? (momentum + series * impulse) / (1 + x * series) : momentum + impulse;
        }
    }
}

// A loaded joint pulls its bodies into line as a spring would, and under a great load no move is short enough
// for that. So a body's inertia is raised to  h * sum of impulse * lever,  and a taut rod resists swaying
// (the geometric stiffness; Tournier et al., "Stable constrained dynamics", 2015). Tells if anything changed.
template <class Space>
bool IslandSolver<Space>::stiffen(double h, bool only_if_needed) {
    if (joints_.empty()) return false;
    const double slack = only_if_needed ? 1.5 : 1;
    std::vector<Twist>& needed = accelerations_;
    needed.assign(nodes_.size(), {});
    bool changed = false;
    for (const JointState& state : joints_) {
        double force = 0, torque = 0;
        for (int i = state.first_row; i < state.end_row; ++i) {
            Row& row = newton_.rows[i];
            const Use& use = uses_[i];
            if (use.kind != Kind::sway) {
                if (!use.coordinate.is_angle) force += row.impulse * row.impulse;
                if (use.coordinate.is_angle && use.kind == Kind::lock && N == 6)
                    torque += row.impulse * row.impulse;
                continue;
            }
            const double span =
                length(JointPlace<Point>(*state.joint, nodes_[state.a].frame, nodes_[state.b].frame).gap);
            const double wanted = 2 * h * std::sqrt(force) / std::max(span, 0.01 * state.size);
            const double present = 0.5 * row.mass + (row.state == State::free ? row.stiffness : 0);
            if (!(wanted > slack * present && row.mass > 0)) continue;
            set_row(i, -kept_share * (row.prescribed + newton_.speed_of(row, velocities_)), -infinity,
                    infinity);
            row.stiffness = wanted - 0.5 * row.mass;
            changed = true;
        }
        force = h * std::sqrt(force);
        torque = state.joint->kind == Space::gear ? 0 : h * std::sqrt(torque);
        for (const auto& [end, other, levers] :
             {std::tuple(state.a, state.b, state.levers_a), std::tuple(state.b, state.a, state.levers_b)}) {
            // A body that is pinned to the ground cannot turn without moving its mass.
            const double pinned =
                other >= dynamic_count_ && state.joint->kind < Space::slider ? 0.5 * nodes_[end].mass[0] : 0;
            for (int k = linear_freedoms; k < N; ++k)
                needed[end][k] += std::max(force * levers[k] + torque - pinned * levers[k] * levers[k], 0.0);
        }
    }
    for (int i = 0; i < dynamic_count_ && !changed; ++i) {
        for (int k = linear_freedoms; k < N; ++k)
            changed |= nodes_[i].inverse_mass[k] > 0 && needed[i][k] > slack * newton_.masses[i][k];
    }
    if (!changed) return false;
    raise_inertias(needed);
    return true;
}

template <class Space>
void IslandSolver<Space>::raise_inertias(std::span<const Twist> needed) {
    double own = 0, lent = 0;  // twice the energies
    for (int i = 0; i < dynamic_count_; ++i) {
        for (int k = 0; k < N; ++k) {
            if (!(nodes_[i].inverse_mass[k] > 0)) continue;
            const double mass = nodes_[i].mass[k], square = velocities_[i][k] * velocities_[i][k];
            newton_.masses[i][k] = std::max(newton_.masses[i][k], needed[i][k]);
            own += mass * square;
            lent += (newton_.masses[i][k] - mass) * square;
        }
    }
    const double share = lent > 0 ? std::min(kept_share, std::sqrt(most_lent_energy * own / lent)) : 0;
    for (int i = 0; i < dynamic_count_; ++i) {
        for (int k = linear_freedoms; k < N; ++k) {
            const double momentum = share * (newton_.masses[i][k] - nodes_[i].mass[k]) * velocities_[i][k];
            newton_.momenta[i][k] += momentum - std::exchange(nodes_[i].lent[k], momentum);
        }
    }
    newton_.discard_factors();
}

// Finds where the present velocities lead, and corrects the rows and the momenta for the curves on the way.
// Returns the largest correction, as a multiple of what is tolerated.
template <class Space>
double IslandSolver<Space>::follow_curves(double h) {
    double worst = 0;
    for (int i = 0; i < int(nodes_.size()); ++i) {
        Node& node = nodes_[i];
        const Twist& velocity = i < dynamic_count_ ? newton_.velocities[i] : velocities_[i];
        Twist move = node.jump;
        move.add(h, velocity);
        node.next = node.frame;
        node.next.advance(move);
        if (!node.tumbles) continue;
        const Twist term = Rigid::gyroscopic(node.mass, velocity, h);
        const double tolerated = tumble_tolerance * Rigid::spin_size(velocity) + 1e-9;
        node.next_gyroscopic = term;
        for (int k = linear_freedoms; k < N; ++k)
            worst =
                std::max(worst, std::abs(term[k] - node.gyroscopic[k]) * node.inverse_mass[k] / tolerated);
    }
    for (const JointState& state : joints_) {
        int i = state.first_row, index = 0;
        if (i == state.end_row) continue;
        for_each_coordinate(state, &Node::next, [&](const Coordinate& c, const Role* role, int, int) {
            for (; role && i < state.end_row && uses_[i].index == index; ++i) {
                Use& use = uses_[i];
                Row& row = newton_.rows[i];
                if (use.kind != Kind::lock && use.kind != Kind::limit) continue;
                const double zero = role->kind != Role::driven ? 0
                                    : use.sign > 0             ? use.drive->lower
                                                               : use.drive->upper;
                const double jumped =
                    is_elastic_ && use.kind == Kind::limit ? newton_.speed_of(row, scratch_) : 0;
                const double value = use.sign * (c.value - zero);
                const double curvature = (value - use.coordinate.value - jumped) / h - row.prescribed -
                                         newton_.speed_of(row, newton_.velocities);
                if (row.state == State::free || value < 0)
                    worst = std::max(worst,
                                     std::abs(curvature - use.curvature) * h / (curve_tolerance * use.size));
                row.bias += curvature - std::exchange(use.curvature, curvature);
            }
            index += role != nullptr;
        });
    }
    return worst;
}

// Tells if it could follow the curves.
template <class Space>
bool IslandSolver<Space>::solve(const Kick& kick, bool curved) {
    const auto take_gyroscopic = [&] {
        for (int i = 0; i < dynamic_count_; ++i) {
            Node& node = nodes_[i];
            if (!node.tumbles) continue;
            newton_.momenta[i].add(1, node.gyroscopic);
            newton_.momenta[i].add(-1, node.gyroscopic = node.next_gyroscopic);
        }
    };
    newton_.typical_speed = kick.duration * std::max(length(world_->settings_.gravity), 1.0f);
    aim_rows(kick);
    apply_forces(is_coupled_ ? 0 : kick.duration);
    stiffen(kick.h, false);
    newton_.discard_factors();
    if (curved) follow_curves(kick.h);
    double last = infinity;
    for (int chord = 0; chord < max_chords; ++chord) {
        if (curved) take_gyroscopic();
        newton_.solve();
        if (stiffen(kick.h, true)) continue;
        if (!curved) return true;
        const double error = follow_curves(kick.h);
        if (error <= 1) return true;
        if (!(error < last)) break;
        last = error;
    }
    return !curved || last < 30;
}

// The most that anything would turn in a move, as a multiple of what it may.
template <class Space>
double IslandSolver<Space>::most_turn(double h, std::span<const Twist> velocities) const {
    double most = 0;
    for (std::size_t i = 0; i < velocities.size(); ++i)
        most = std::max(most, h * Rigid::spin_size(velocities[i]) / nodes_[i].max_turn);
    return most;
}

// A kick and a move. If it refuses, as the move is too long, the bodies are as they were.
template <class Space>
bool IslandSolver<Space>::try_move(const Kick& kick, bool may_refuse) {
    thread_local std::vector<Twist> before, expected;
    before = velocities_;
    // An impact adds to the step's loads at once, so an attempt that is dropped must take that back.
    thread_local std::vector<JointState> joints_before;
    thread_local std::vector<std::tuple<double, Point, Point>> pushes_before;
    if (is_elastic_) {
        joints_before = joints_;
        pushes_before.clear();
        for (const ContactState& state : contacts_)
            pushes_before.emplace_back(state.impulse, state.push, state.friction);
    }
    const auto take_back = [&] {
        velocities_ = before;
        if (!is_elastic_) return;
        joints_ = joints_before;
        for (std::size_t i = 0; i < contacts_.size(); ++i)
            std::tie(contacts_[i].impulse, contacts_[i].push, contacts_[i].friction) = pushes_before[i];
    };
    find_contacts(kick.h);
    for (int attempt = 0;; ++attempt) {
        build_rows();
        for (Node& node : nodes_) node.jump = {};
        if (is_elastic_) bounce(kick);
        const bool is_slow = most_turn(kick.h, velocities_) < 2;
        bool curved = is_slow && solve(kick, true) && most_turn(kick.h, newton_.velocities) < 2;
        if (!curved && may_refuse) {
            take_back();
            return false;
        }
        // Straight lines lose energy, but always have an answer.
        if (!curved) solve(kick, false);
        // A motor or a blow may have sent something towards a contact that was out of its way.
        expected = velocities_;
        std::ranges::copy(newton_.velocities, expected.begin());
        bool found = false;
        for (ContactState& state : contacts_)
            found |= attempt < 2 && state.patch.count == 0 && look_ahead(state, kick.h, expected);
        if (found) {
            take_back();
            continue;
        }
        keep_forces(kick.duration);
        is_curved_ = curved;
        take_velocities(kick);
        return true;
    }
}

// Takes the solution, and moves by it.
template <class Space>
void IslandSolver<Space>::take_velocities(const Kick& kick) {
    for (int i = 0; i < int(nodes_.size()); ++i) {
        Node& node = nodes_[i];
        Twist& velocity = velocities_[i];
        if (i < dynamic_count_) velocity = newton_.velocities[i];
        if (!kick.moves || is_coupled_) continue;
        Twist move = node.jump;
        move.add(kick.h, velocity);
        node.frame.advance(move);
        if (!(node.tumbles && is_curved_)) continue;
        Twist momentum = node.gyroscopic;
        for (int k = 0; k < N; ++k) momentum[k] += node.mass[k] * velocity[k];
        momentum = Rigid::carried_over(momentum, move);
        for (int k = linear_freedoms; k < N; ++k) velocity[k] = momentum[k] * node.inverse_mass[k];
    }
    if (!is_coupled_) follow_frames();
}

// Brings the copies of the bodies, and the joints' angles, up to date.
template <class Space>
void IslandSolver<Space>::follow_frames() {
    for (std::size_t i = 0; i < nodes_.size(); ++i) {
        Node& node = nodes_[i];
        if (node.body.kind == BodyKind::fixed) continue;
        node.frame.place(node.body);
        node.body.velocity = node.frame.linear(velocities_[i]).template as<float>();
        node.body.spin = Rigid::narrowed(node.frame.angular(velocities_[i]));
    }
    for (JointState& state : joints_)
        state.angle = Joints::angle(*state.joint, nodes_[state.a].frame, nodes_[state.b].frame, state.angle);
}

template <class Space>
void IslandSolver<Space>::step(float dt, Outcome<Space>& outcome) {
    constexpr int longest = 1 << max_halvings;
    const std::int64_t ticks = std::int64_t(world_->settings_.substeps) * longest;
    const double tick = double(dt) / double(ticks);
    follow_frames();
    double last = 0;
    int stride = longest;
    for (std::int64_t done = 0; done < ticks;) {
        while (stride > 1 && most_turn(stride * tick, velocities_) > 1) stride /= 2;
        const double h = stride * tick;
        if (!try_move({0.5 * (last + h), h, true}, stride > 1)) {
            stride /= 2;
            continue;
        }
        last = h;
        done += stride;
        if (stride < longest && done % longest == 0) stride *= 2;
    }
    const Kick kick{0.5 * last, last, false};
    find_contacts(0);
    build_rows();
    scratch_.assign(nodes_.size(), {});
    has_bounced_all_ = true;
    note_awaited_bounces();
    solve(kick, false);
    keep_forces(kick.duration);
    take_velocities(kick);
    project(parting_share * std::min(1.0f, dt / world_->usual_dt_));
    finish(dt, outcome);
    for (const Node& node : std::span(nodes_).first(dynamic_count_))
        outcome.moves.push_back({node.id, node.body, between_centres(world_->bodies_[node.id], node.body),
                                 node.frame.turn_since(world_->bodies_[node.id])});
}

template <class Space>
void IslandSolver<Space>::take_part() {
    auto& step = world_->step_;
    guesses_.resize(nodes_.size());
    for (std::size_t i = 0; i < nodes_.size(); ++i) {
        Node& node = nodes_[i];
        const Body& body = world_->bodies_[node.id];
        if (body.slot == none) continue;
        const auto& velocity = step.velocities[body.slot];
        node.frame = Frame(body, step);
        velocities_[i] =
            node.frame.twist(velocity.linear.template as<double>(), Rigid::widened(velocity.spin));
        const auto& arrival = step.arrivals[body.slot];
        guesses_[i] = node.frame.twist((velocity.linear - arrival.linear).template as<double>(),
                                       Rigid::widened(velocity.spin - arrival.spin));
    }
    follow_frames();
    try_move({step.h, step.h, true}, false);
    for (int i = 0; i < dynamic_count_; ++i) {
        auto& velocity = step.velocities[world_->bodies_[nodes_[i].id].slot];
        // Adding 0 turns -0 into 0, as the soft solver needs.
        velocity.linear =
            nodes_[i].frame.linear(velocities_[i]).template as<float>() + decltype(velocity.linear){};
        velocity.spin = Rigid::narrowed(nodes_[i].frame.angular(velocities_[i])) + decltype(velocity.spin){};
    }
}

template <class Space>
void IslandSolver<Space>::finish(float dt, Outcome<Space>& outcome) {
    for (const JointState& state : joints_) {
        if (!state.is_solved) continue;
        Joint& joint = *state.joint;
        joint.angle = float(state.angle);
        joint.load.force = ((1.0 / dt) * state.force).template as<float>();
        joint.load.torque = Rigid::narrowed((1.0 / dt) * state.torque);
        joint.load.motor_effort = float(state.effort / dt);
    }
    release_contacts();
    outcome.moves.clear();
    outcome.late_touches.swap(late_touches_);
    for (ContactState& state : contacts_) {
        const double impulse = length(state.push);
        if (!(impulse > 0)) continue;
        state.first_touch.normal = ((1 / impulse) * state.push).template as<float>();
        state.first_touch.impulse = float(impulse);
        outcome.pushes.push_back({state.id, state.first_touch, state.friction.template as<float>()});
    }
}

}  // namespace physplug
