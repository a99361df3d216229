// A servo's rows in the direct solver. Over a kick of length t, with u the joint's speed before it:
//     rotor     p = -armature (v - u) - t damping v
//     brake     v = 0, within t friction
//     actuator  p = t (effort + stiffness (position - q) + gain (speed - v)), within its limits
//     governor  takes back as much of that as would push v beyond `max_speed`
#pragma once

#include "direct/island_rows.h"

namespace physplug {

// A rotor has not felt the impulses that its bodies were given since the last step.
template <class Space>
void IslandSolver<Space>::start_rotors(JointState& state) {
    int axis = 0;
    for_each_coordinate(state, &Node::frame, [&](const Coordinate& c, const Role* role, int a, int b) {
        if (!role || role->kind != Role::served) return;
        const auto speed_of = [&](const Node& node, Turn lever) {
            const auto kick = world_->kick_of(node.id);
            return dot(node.frame.twist(c.n, lever),
                       node.frame.twist((node.body.velocity - kick.velocity).template as<double>(),
                                        Rigid::widened(node.body.spin - kick.spin)));
        };
        state.speeds[axis++] = speed_of(nodes_[b], c.b) - speed_of(nodes_[a], c.a);
    });
}

template <class Space>
void IslandSolver<Space>::add_servo_rows(Use use, int a, int b) {
    Servo& servo = *joints_[use.owner].servo;
    const auto add = [&](Kind kind, float* force) {
        use.kind = kind;
        use.stored = force;
        use.force = force ? *force : 0;
        add_row(use, a, b);
    };
    if (servo.armature + servo.damping > 0) add(Kind::rotor, nullptr);
    if (servo.friction > 0) add(Kind::brake, servo.friction_force + use.axis);
    if (!servo.is_active()) return;
    add(Kind::actuator, &servo.actuator_force);
    if (servo.max_speed < infinity) add(Kind::governor, &servo.governor_force);
}

template <class Space>
void IslandSolver<Space>::aim_servo(int index, const Kick& kick) {
    const Use& use = uses_[index];
    Row& row = newton_.rows[index];
    const JointState& state = joints_[use.owner];
    const Servo& servo = *state.servo;
    const double t = kick.duration;
    const auto start_within = [&](double bias, double low, double high) {
        set_row(index, bias, low, high);
        row.impulse = std::clamp(t * use.force, row.low, row.high);
        const double slack = 1e-3 * std::min(row.high - row.low, std::abs(row.impulse));
        row.state = row.impulse <= row.low + slack    ? State::low
                    : row.impulse >= row.high - slack ? State::high
                                                      : State::free;
    };
    if (use.kind == Kind::rotor) {
        const double stiffness = servo.armature + t * servo.damping;
        set_row(index, -servo.armature * state.speeds[use.axis] / stiffness, -infinity, infinity);
        row.stiffness = std::min(stiffness, most_rigidity * row.mass);
        return;
    }
    if (use.kind == Kind::brake) {
        start_within(0, -t * servo.friction, t * servo.friction);
        row.carried = row.impulse;
        return;
    }

    // As for a spring, only a stiffness that the move does not resolve is implicit.
    const double swing = kick.h * kick.h * servo.stiffness, mass = row.mass + servo.armature;
    const double resistance =
        servo.gain + (swing > 0 ? swing / (swing + mass) * kick.h * servo.stiffness : 0);
    const double pull = servo.effort + servo.stiffness * (servo.position - use.coordinate.value);
    const auto effort_at = [&](double speed) {
        return std::clamp<double>(pull + resistance * (servo.speed - speed), servo.min_effort,
                                  servo.max_effort);
    };
    if (use.kind == Kind::governor) {
        const double speed = row.prescribed + newton_.speed_of(row, velocities_), most = servo.max_speed;
        const double forward = effort_at(std::max(speed, most)), back = effort_at(std::min(speed, -most));
        if (forward > 0) return start_within(-most, -t * forward, 0);
        return start_within(most, 0, t * std::max(-back, 0.0));
    }
    // A bare effort is a damper too weak to matter, towards a speed that is out of reach.
    const double least = 1e-9 * row.mass / t, slope = std::max(resistance, least);
    if (!(slope > 0)) return set_row(index, 0, 0, 0);
    if (resistance > least) {
        start_within(-pull / slope - servo.speed, t * servo.min_effort, t * servo.max_effort);
    } else {
        start_within(-effort_at(0) / slope, -infinity, infinity);
    }
    row.stiffness = std::min(t * slope, most_rigidity * row.mass);
    row.is_spring = true;
}

}  // namespace physplug
