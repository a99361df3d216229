#include "dynamics/joint.hpp"

namespace shim {
namespace {

// The speed that closes a gap in one sub-step, or takes back a share of an overshoot.
double speed_to_stop(double gap, const Timing& timing) {
    return -(gap > 0 ? gap : timing.erp * gap) / timing.step_time;
}

// force = -stiffness * (error + theta * h * speed) - damping * speed, with the speed after the solve.
// ODE's own recipe has theta = 1, which damps any spring. At 0 none is damped but a stiff one blows up,
// so theta grows with the spring's rate, past the 1/2 that is always stable.
Row spring_row(const Rule& rule, const Freedom& freedom, double error, double h) {
    double theta = std::min(1.0, 2 * h * std::sqrt(rule.stiffness * freedom.inverse_mass()));
    double softness = 1 / (theta * h * rule.stiffness + rule.damping);
    return {freedom, -rule.stiffness * error * softness, softness, rule.max_force};
}

double servo_rate(const Rule& rule, const Timing& timing) {
    return (1 - std::pow(1 - rule.correction, timing.share)) / timing.step_time;
}

}  // namespace

bool Joint::is_enabled() const {
    return std::ranges::all_of(bodies, [](const Body* body) { return body->enabled; });
}

bool Joint::is_solving() const {
    return is_enabled() && std::ranges::any_of(bodies, [](const Body* body) { return body->solving; });
}

bool Joint::is_driving() const {
    return std::ranges::any_of(rules, [&](const Rule& rule) {
        if (rule.action != Action::motor || rule.target == 0 || rule.max_force <= 0) return false;
        return read(rule.measure, rule.axis).freedom.speed(&Body::now) / rule.target > 0.01;
    });
}

double Joint::row_count() const {
    double of_core = core == Core::none ? 0 : core == Core::rod ? 1 : core == Core::ball ? 3 : 6;
    return of_core + 2 * static_cast<double>(rules.size());
}

Quaternion Joint::deviation() const {
    return inverse(first->now.pose.rotation) * second->now.pose.rotation * inverse(reference);
}

Reading Joint::read(Measure measure, Vec3 along) const {
    auto turning = [&](double value, Vec3 about) {
        return Reading{value, {first, second, first->now.pose.rotation * direction(about, across(axis)), {}}};
    };
    switch (measure) {
        case Measure::angle:
            if (planar) return turning(angles[0], {0, 0, 1});
            return turning(angles[0], second_axis ? axis : axis + deviation() * axis);
        case Measure::second_angle:
            return turning(angles[1], deviation() * second_axis.value());
        case Measure::lean: {
            Vec3 axle = deviation() * second_axis.value();
            return turning(dot(axle, axis), cross(axle, axis));
        }
        case Measure::swing: {
            Vec3 swung = deviation() * axis, about = cross(axis, swung);
            return turning(std::atan2(shim::length(about), dot(axis, swung)), about);
        }
        case Measure::rotation: {
            Quaternion q = deviation();
            return turning(wrapped(2 * std::atan2(shim::length(q.v), q.w)), q.v);
        }
        case Measure::travel:
        case Measure::distance:
        case Measure::offset:
            break;
    }
    Vec3 point = second->origin() * second_anchor, offset = point - first->origin() * first_anchor;
    along = measure == Measure::travel ? first->now.pose.rotation * along : direction(offset);
    return {dot(offset, along), {first, second, along, point}};
}

std::array<Reading, 2> Joint::read_coupled(Body& ground) const {
    auto read_side = [&](size_t side, Body* body, Vec3 anchor) -> Reading {
        if (const Joint* joint = coupling->geared[side]) {
            return joint->read(joint->core == Core::slider ? Measure::travel : Measure::angle, joint->axis);
        }
        Vec3 point = body->origin() * anchor, rope = point - coupling->ground_anchors[side];
        return {shim::length(rope), {&ground, body, direction(rope), point}};
    };
    return {read_side(0, first, first_anchor), read_side(1, second, second_anchor)};
}

void Joint::follow_angles(bool after_move) {
    auto follow = [&](double& angle, Measure measure, double wrapped_angle) {
        if (after_move) angle += dot(read(measure, {}).freedom.axis, second->turn - first->turn);
        angle += wrapped(wrapped_angle - angle);
    };
    Quaternion q = deviation();
    if (second_axis) {
        // The deviation is a turn about the first axis after one about the second.
        auto between = [](Vec3 from, Vec3 to, Vec3 about) {
            return std::atan2(dot(cross(from, to), about), dot(from, to));
        };
        follow(angles[0], Measure::angle, between(*second_axis, q * *second_axis, axis));
        follow(angles[1], Measure::second_angle, between(inverse(q) * axis, axis, *second_axis));
    } else if (planar || core == Core::hinge) {
        follow(angles[0], Measure::angle, twist(q, planar ? Vec3{0, 0, 1} : axis));
    } else {
        angles[0] = twist(q, axis);
    }
}

double Joint::error() const {
    bool can_turn = first->turns() || second->turns();
    auto size_of = [&](Measure measure, Vec3 along = {}, double target = 0) {
        auto [value, freedom] = read(measure, along);
        return freedom.point || can_turn ? std::abs(value - target) : 0;
    };
    double apart = size_of(Measure::distance), worst = 0;
    switch (core) {
        case Core::none:
            break;
        case Core::ball:
            worst = apart;
            break;
        case Core::rod:
            worst = std::abs(apart - length);
            break;
        case Core::slider: {
            double travel = size_of(Measure::travel, axis);
            worst = std::sqrt(std::max(0.0, apart * apart - travel * travel)) + size_of(Measure::rotation);
            break;
        }
        case Core::fixed:
            worst = apart + size_of(Measure::rotation);
            break;
        case Core::hinge:
            worst = apart + size_of(Measure::swing);
            break;
        case Core::universal:
            worst = apart + size_of(Measure::lean);
    }
    for (const Rule& rule : rules) {
        if (rule.action != Action::lock && rule.action != Action::limit) continue;
        double value = read(rule.measure, rule.axis).value;
        double allowed =
            rule.action == Action::lock ? rule.target : std::clamp(value, rule.lower, rule.upper);
        worst = std::max(worst, size_of(rule.measure, rule.axis, allowed));
    }
    return worst;
}

void Joint::destroy_core() {
    if (handle) ode::dJointDestroy(handle);
    if (mount) ode::dBodyDestroy(mount);
    handle = mount = nullptr;
}

// ODE takes a joint's frames from how its bodies stand, so they are stood as the joint wants them.
void Joint::build_core(ode::Handle world) {
    using namespace ode;
    destroy_core();
    if (core == Core::none || !(first->is_dynamic() || second->is_dynamic())) return;
    auto handle_of = [&](const Body* body) {
        if (body->is_dynamic()) return body->handle;
        mount = dBodyCreate(world);
        dBodySetKinematic(mount);
        dBodyDisable(mount);
        return mount;
    };
    Handle a = handle_of(first), b = handle_of(second);
    place_body(a, {first->center - first_anchor, {}});
    place_body(b, {reference * (second->center - second_anchor), reference});
    auto create = [&](const Function<JointMaker>& make) {
        handle = make(world, nullptr);
        dJointAttach(handle, a, b);
        dJointSetFeedback(handle, feedback.bytes);
        dJointDisable(handle);
    };
    switch (core) {
        case Core::none:
            break;
        case Core::ball:
            create(dJointCreateBall);
            set(dJointSetBallAnchor, handle, {});
            break;
        case Core::rod:
            create(dJointCreateDBall);
            set(dJointSetDBallAnchor1, handle, {});
            set(dJointSetDBallAnchor2, handle, {});
            dJointSetDBallDistance(handle, length);
            break;
        case Core::slider:
            create(dJointCreateSlider);
            set(dJointSetSliderAxis, handle, axis);
            break;
        case Core::fixed:
            create(dJointCreateFixed);
            dJointSetFixed(handle);
            break;
        case Core::hinge:
            create(dJointCreateHinge);
            set(dJointSetHingeAnchor, handle, {});
            set(dJointSetHingeAxis, handle, axis);
            break;
        case Core::universal:
            create(dJointCreateUniversal);
            set(dJointSetUniversalAnchor, handle, {});
            set(dJointSetUniversalAxis1, handle, axis);
            set(dJointSetUniversalAxis2, handle, second_axis.value());
    }
    for (const Body* body : {first, second}) {
        if (in_range(body->now)) body->write(body->now);
    }
}

void Joint::add_rule(Rows& rows, const Rule& rule, const Reading& reading, const Timing& timing) {
    const auto& [value, freedom] = reading;
    if (freedom.inverse_mass() <= 0 || rule.max_force <= 0) return;
    double h = timing.step_time, error = value - rule.target;
    auto use = [&](const Row& row, double stalled_effort = 0) {
        uses_.push_back({rows.add(row), row.freedom, rule.action == Action::motor, stalled_effort});
    };
    switch (rule.action) {
        case Action::lock:
            use({freedom, -timing.erp * error / h});
            break;
        case Action::limit: {
            double near = 0.5 + 2 * h * std::abs(freedom.speed(&Body::next));
            for (auto [gap, away] : {std::pair{value - rule.lower, freedom},
                                     std::pair{rule.upper - value, freedom.reversed()}}) {
                if (gap < near)
                    use({.freedom = away, .speed = speed_to_stop(gap, timing), .pushes_only = true});
            }
            break;
        }
        case Action::spring:
            if (rule.stiffness > 0 || rule.damping > 0) use(spring_row(rule, freedom, error, h));
            break;
        case Action::motor: {
            // A strong motor and a limit would undo each other at every pass, so it is not driven past one.
            double speed = std::max(rule.target, speed_to_stop(value - rule.lower, timing));
            speed = std::min(speed, -speed_to_stop(rule.upper - value, timing));
            double gap = rule.target > 0 ? rule.upper - value : value - rule.lower;
            bool stalled = rule.target != 0 && gap < 0.1 * h * std::abs(rule.target);
            use({freedom, speed, 0, rule.max_force},
                stalled ? std::copysign(rule.max_force, rule.target) : 0);
            break;
        }
        case Action::servo:
            use({freedom, -servo_rate(rule, timing) * error, 0, rule.max_force});
    }
}

// ODE bounds each row alone. With the first row along the force that is needed, that bounds the vector.
void Joint::add_vector_rule(Rows& rows, const Rule& rule, const Timing& timing) {
    auto [size, whole] = read(rule.measure, {});
    double inverse_mass = whole.inverse_mass();
    if (inverse_mass <= 0) return;
    const auto& point = whole.point;
    Vec3 error = size * whole.axis;
    Vec3 velocity = point ? second->now.velocity_at(*point) - first->now.velocity_at(*point)
                          : second->now.spin - first->now.spin;
    Vec3 needed = rule.action == Action::spring ? -rule.stiffness * error - rule.damping * velocity
                                                : (point ? load.force : load.torque) -
                                                      (1 / (inverse_mass * timing.step_time)) *
                                                          (servo_rate(rule, timing) * error + velocity);
    Vec3 x = direction(needed), y = across(x);
    auto add = [&](Vec3 along) {
        add_rule(rows, rule, {dot(error, along), {first, second, along, point}}, timing);
    };
    add(x);
    add(y);
    if (!planar) add(cross(x, y));
}

void Joint::begin_solve(Rows& rows, const Timing& timing) {
    uses_.clear();
    for (const Rule& rule : rules) {
        if (rule.measure == Measure::offset || rule.measure == Measure::rotation) {
            add_vector_rule(rows, rule, timing);
        } else {
            add_rule(rows, rule, read(rule.measure, rule.axis), timing);
        }
    }
    if (!handle) return;
    ode::dJointEnable(handle);
    // These three keep their own copy of the world's two numbers.
    const auto* set = core == Core::ball    ? &ode::dJointSetBallParam
                      : core == Core::rod   ? &ode::dJointSetDBallParam
                      : core == Core::fixed ? &ode::dJointSetFixedParam
                                            : nullptr;
    if (!set) return;
    (*set)(handle, ode::erp, timing.erp);
    (*set)(handle, ode::cfm,
           rows.give() * timing.step_time * (first->inverse_mass() + second->inverse_mass()));
}

void Joint::before_run(Body& ground) const {
    if (mount) write(mount, (first->is_dynamic() ? second : first)->now);
    if (!coupling) return;
    auto sides = read_coupled(ground);
    sides[0].freedom.push(coupling->force);
    sides[1].freedom.push(coupling->force * coupling->ratio);
}

void Joint::add_load(const Freedom& freedom, double force) {
    (freedom.point ? load.force : load.torque) += force * freedom.axis;
}

void Joint::end_solve(const Rows& rows) {
    load = {};
    if (handle) {
        ode::dJointDisable(handle);
        if (mount) ode::dBodyDisable(mount);
        load.force = ode::vector_at(feedback.bytes, 8);
        Vec3 arm = second->now.pose.rotation * (second_anchor - second->center);
        load.torque = ode::vector_at(feedback.bytes, 12) - cross(arm, load.force);
    }
    for (const Use& use : uses_) {
        double force = rows.force(use.row);
        if (use.is_motor) {
            double effort = use.stalled_effort != 0 ? use.stalled_effort : force;
            load.motor_effort = effort;
            force -= effort;
        }
        add_load(use.freedom, force);
    }
}

}  // namespace shim
