// What the direct solver's rows ask of a kick. Over a move of h, a row with value C asks for
//     lock           C(x + h v) = C(x)
//     limit, normal  C(x + h v) >= min(C(x), 0)
//     motor          J v = speed, within its effort
//     friction       J v = 0, within Coulomb's cone
// Each is linear in v but for its `curvature`, which is measured at the last v and solved for again (SHAKE;
// Ryckaert, Ciccotti and Berendsen, 1977).
#pragma once

#include "direct/island_rows.h"

namespace physplug {

// A carried impulse that is no longer needed shows as a speed, which may be at most this share of the bodies'
// size in a second, or a tenth of what gravity adds in a move. Letting it fade keeps a loop with a joint too
// many from winding itself up.
inline constexpr double most_carried_speed = 0.002, carried_share = 0.95;
// A motor with no bound on its effort gives at most this many times what would take its whole island to
// speed.
inline constexpr double most_motor_impulse = 100;
// As a share of the bodies' size.
inline constexpr double touch_tolerance = 1e-4;

template <class Space>
void IslandSolver<Space>::aim_rows(const Kick& kick) {
    for (int i = 0; i < int(uses_.size()); ++i) {
        Use& use = uses_[i];
        Row& row = newton_.rows[i];
        const double room = use.coordinate.value;
        use.curvature = 0;
        switch (use.kind) {
            case Kind::lock:
                set_row(i, 0, -infinity, infinity);
                break;
            case Kind::limit:
            case Kind::normal: {
                const bool touches = use.force > 0 || room < touch_tolerance * use.size;
                const double jumped = is_elastic_ ? newton_.speed_of(row, scratch_) : 0;
                // One that is yet to bounce must not be slowed, or it would arrive too slowly to.
                const bool acts = (kick.moves || touches) && !use.awaits_bounce;
                set_row(i, kick.moves ? (std::max(room, 0.0) + jumped) / kick.h : 0, 0, acts ? infinity : 0);
                if (use.kind == Kind::normal && touches)
                    row.bias += dot(carried_curvature(contacts_[use.owner], kick), use.coordinate.n);
                const double speed = row.prescribed + newton_.speed_of(row, velocities_) + row.bias;
                const bool will_push = use.force > 0 || speed < touch_tolerance * use.size / kick.h;
                if (row.high > 0 && will_push) row.state = State::free;
                break;
            }
            case Kind::motor:
            case Kind::steering:
                aim_motor(i, kick);
                continue;
            case Kind::spring:
                aim_spring(i, kick);
                continue;
            case Kind::rotor:
            case Kind::brake:
            case Kind::actuator:
            case Kind::governor:
                aim_servo(i, kick);
                continue;
            default:
                set_row(i, 0, 0, 0);
                continue;
        }
        if (row.state != State::free) continue;
        row.impulse = kick.duration * use.force;
        const double most = row.stiffness * std::max(most_carried_speed * use.size,
                                                     0.1 * kick.h * length(world_->settings_.gravity));
        row.carried = std::clamp(carried_share * row.impulse, -most, most);
    }
    for (auto& cone : newton_.cones) aim_cone(cone, kick);
}

template <class Space>
void IslandSolver<Space>::aim_motor(int index, const Kick& kick) {
    const Use& use = uses_[index];
    const Drive& drive = *use.drive;
    const bool turns = use.coordinate.is_angle;
    const double position = use.coordinate.value;
    double speed = drive.speed, most = kick.duration * drive.max_effort;
    if (use.kind == Kind::steering)
        speed = joints_[use.owner].joint->linear.correction * world_->step_.inverse_dt *
                (drive.target - position);
    const double enough =
        most_motor_impulse *
        (speeding_impulse(drive, turns) +
         kick.duration * (applied_torque_ + applied_force_ * (turns ? std::sqrt(inertia_ / mass_) : 1)));
    if (use.kind == Kind::steering) {
        most = std::min(most, enough * (1 + std::abs(speed)));
    } else if (is_unbounded(drive, turns)) {  // it must stop itself at a limit
        most = std::min(most, enough);
        speed = std::clamp(speed, std::min((drive.lower - position) / kick.h, 0.0),
                           std::max((drive.upper - position) / kick.h, 0.0));
    }
    set_row(index, -speed, -most, most);
    Row& row = newton_.rows[index];
    row.impulse = row.carried = std::clamp(kick.duration * use.force, row.low, row.high);
    if (row.state == State::free && std::abs(row.carried) > 0.999 * most)
        row.state = row.carried > 0 ? State::high : State::low;
}

// p = -duration (k (C + theta h v) + c v). A spring that the move resolves is explicit, and so keeps its
// energy. One that it does not is implicit, and so is stable.
template <class Space>
void IslandSolver<Space>::aim_spring(int index, const Kick& kick) {
    const Use& use = uses_[index];
    Row& row = newton_.rows[index];
    const double k = use.drive->stiffness, swing = kick.h * kick.h * k;
    const double theta = swing > 0 ? swing / (swing + row.mass) : 0,
                 resistance = use.drive->damping + theta * kick.h * k;
    if (!(resistance > 0)) return set_row(index, 0, 0, 0);
    set_row(index, k * (use.coordinate.value - use.drive->target) / resistance, -infinity, infinity);
    row.stiffness = std::min(kick.duration * resistance, most_rigidity * row.mass);
    row.impulse = kick.duration * use.force;
}

// Bodies that turn together keep their places on each other only if the line between them turns too. Returns
// the velocity by which that curve leaves its tangent over a move.
template <class Space>
auto IslandSolver<Space>::carried_curvature(const ContactState& state, const Kick& kick) const -> Point {
    const Frame &a = nodes_[state.a].frame, &b = nodes_[state.b].frame;
    const Twist &of_a = velocities_[state.a], &of_b = velocities_[state.b];
    if (!kick.moves || Rigid::spin_size(of_a) == 0) return {};
    const Turn spin = a.angular(of_a);
    if (!(length(Rigid::narrowed(b.angular(of_b) - spin)) < 0.25 * Rigid::spin_size(of_a))) return {};
    const Point parting = b.linear(of_b) - a.linear(of_a);
    const double later = kick.duration - kick.h / 6;  // than the velocities, a third into the move
    return -0.5 * kick.h * cross(spin, parting + later * cross(spin, parting));
}

// Friction, or a tether:  speed + rate * error + compliance * impulse = 0,  as in the soft solver.
template <class Space>
void IslandSolver<Space>::aim_cone(typename Newton::Cone& cone, const Kick& kick) {
    const Use& first = uses_[cone.first_row];
    const std::span rows = std::span(newton_.rows).subspan(cone.first_row, cone.row_count);
    double stiffness = 0, rate = 0, resistance = 0, size = 0;
    for (int i = 0; i < cone.row_count; ++i)
        stiffness =
            std::max(stiffness, uses_[cone.first_row + i].coordinate.is_angle == first.coordinate.is_angle
                                    ? rigidity(rows[i], first)
                                    : 0);
    Point bend{};
    if (first.kind == Kind::pull) {
        const Drive& drive = *first.drive;
        resistance = drive.damping + kick.h * drive.stiffness;
        rate =
            (resistance > 0 ? drive.stiffness / resistance : 0) + drive.correction * world_->step_.inverse_dt;
        if (resistance > 0) stiffness = std::min(stiffness, kick.duration * resistance);
        cone.radius = kick.duration * drive.max_effort;
    } else {
        cone.radius = 0;
        for (int i = 0; i < cone.load_count; ++i)
            cone.radius += cone.friction * newton_.rows[cone.first_load + i].impulse;
        bend = carried_curvature(contacts_[first.owner], kick);
    }
    for (int i = 0; i < cone.row_count; ++i) {
        const Use& use = uses_[cone.first_row + i];
        rows[i].state = State::in_cone;
        rows[i].stiffness = stiffness;
        rows[i].is_spring = resistance > 0;
        rows[i].bias = rate * use.coordinate.value + dot(bend, use.coordinate.n);
        rows[i].impulse = kick.duration * use.force;
        size += rows[i].impulse * rows[i].impulse;
    }
    if (stiffness == 0) cone.radius = cone.friction = 0;
    size = std::sqrt(size);
    cone.slides = !(size < 0.99 * cone.radius);
    cone.yield = 0;
    double slip = 0;
    for (int i = 0; i < cone.row_count; ++i) {
        rows[i].carried =
            resistance > 0 ? 0 : rows[i].impulse * (size > cone.radius ? cone.radius / size : 1);
        if (!cone.slides || !(size > 0)) continue;
        cone.direction[i] = rows[i].impulse / size;
        slip -=
            cone.direction[i] * (rows[i].prescribed + newton_.speed_of(rows[i], velocities_) + rows[i].bias);
    }
    if (cone.slides && cone.row_count > 1 && cone.radius > 0)
        cone.yield = cone.radius / (cone.radius + stiffness * std::max(slip, 0.0));
}

}  // namespace physplug
