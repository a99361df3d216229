#include "linkage.hpp"

namespace shim {
namespace {

// The speed that closes a gap in one sub-step, or takes back a share of an overshoot.
double speed_to_stop(double gap, const Timing& timing) {
    return -(gap > 0 ? gap : timing.erp * gap) / timing.step_time;
}

// force = -stiffness * (error + theta * h * speed) - damping * speed, with the speed after the solve.
// The engines' own recipe has theta = 1, which damps any spring. At 0 none is damped but a stiff one blows
// up, so theta grows with the spring's rate, past the 1/2 that is always stable.
double resistance(const Rule& rule, const Freedom& freedom, double h) {
    double theta = std::min(1.0, 2 * h * std::sqrt(rule.stiffness * freedom.inverse_mass()));
    return theta * h * rule.stiffness + rule.damping;
}

// A drive's force falls with speed as a spring's does, until `max_speed` cuts it off.
Row drive_row(const Rule& rule, const Freedom& freedom, double error, double h) {
    double slope = resistance(rule, freedom, h);
    double at_rest = rule.force - rule.stiffness * error + rule.damping * rule.speed;
    auto force_at = [&](double speed) {
        return std::clamp(at_rest - slope * speed, rule.min_force, rule.max_force);
    };
    double speed = freedom.speed(&Rigid::now);
    for (double way : {1.0, -1.0}) {
        if (rule.max_speed == infinity) break;
        if (way * force_at(way * std::max(way * speed, rule.max_speed)) <= 0) continue;
        // It would still push at that speed, so it is a motor, as strong as it is now.
        double force = force_at(speed);
        return {freedom, way * rule.max_speed, 0, std::min(force, 0.0), std::max(force, 0.0)};
    }
    if (slope == 0) return {freedom, 0, 0, force_at(0), force_at(0)};
    return {freedom, at_rest / slope, 1 / slope, rule.min_force, rule.max_force};
}

double servo_rate(const Rule& rule, const Timing& timing) {
    return (1 - std::pow(1 - rule.correction, timing.share)) / timing.step_time;
}

void list_scalar_rows(const Rule& rule, const Reading& reading, const Timing& timing,
                      std::vector<RuleRow>& rows) {
    const auto& [value, freedom] = reading;
    if (freedom.inverse_mass() <= 0 || (rule.max_force <= 0 && rule.action != Action::drive)) return;
    double h = timing.step_time, error = value - rule.target, most = rule.max_force;
    auto use = [&](const Row& row, double stalled_effort = 0) {
        rows.push_back({row, rule.action, stalled_effort});
    };
    switch (rule.action) {
        case Action::lock: {
            double speed = -timing.erp * error / h;
            use({.freedom = freedom, .speed = speed, .correction = speed});
            break;
        }
        case Action::limit: {
            double near = 0.5 + 2 * h * std::abs(freedom.speed(&Rigid::next));
            for (auto [gap, away] : {std::pair{value - rule.lower, freedom},
                                     std::pair{rule.upper - value, freedom.reversed()}}) {
                double speed = speed_to_stop(gap, timing);
                if (gap < near) use({away, speed, 0, 0, infinity, std::max(speed, 0.0)});
            }
            break;
        }
        case Action::spring:
            if (double slope = resistance(rule, freedom, h); slope > 0)
                use({freedom, -rule.stiffness * error / slope, 1 / slope, -most, most});
            break;
        case Action::motor: {
            // A strong motor and a limit would undo each other at every pass, so it is not driven past one.
            double speed = std::max(rule.target, speed_to_stop(value - rule.lower, timing));
            speed = std::min(speed, -speed_to_stop(rule.upper - value, timing));
            double gap = rule.target > 0 ? rule.upper - value : value - rule.lower;
            bool stalled = rule.target != 0 && gap < 0.1 * h * std::abs(rule.target);
            use({freedom, speed, 0, -most, most}, stalled ? std::copysign(most, rule.target) : 0);
            break;
        }
        case Action::servo:
            use({freedom, -servo_rate(rule, timing) * error, 0, -most, most});
            break;
        case Action::rotor: {
            // Inertia is a damper of inertia / h towards the speed before the sub-step and its impulses.
            double before = freedom.speed(&Rigid::now) - freedom.speed(&Rigid::kick);
            double slope = rule.inertia / h + rule.damping;
            use({freedom, rule.inertia / h * before / slope, 1 / slope});
            break;
        }
        case Action::drive:
            use(drive_row(rule, freedom, error, h));
    }
}

}  // namespace

bool Linkage::is_driving() const {
    return std::ranges::any_of(rules, [&](const Rule& rule) {
        double wanted = rule.action == Action::motor && rule.max_force > 0 ? rule.target : rule.speed;
        if (wanted == 0 && rule.action != Action::drive) return false;
        double speed = read(rule.measure, rule.axis).freedom.speed(&Rigid::now);
        if (wanted != 0) return speed / wanted > 0.01;
        return (rule.stiffness > 0 || rule.force != 0) && std::abs(speed) > 1e-3;
    });
}

Quaternion Linkage::deviation() const {
    return inverse(first->now.pose.rotation) * second->now.pose.rotation * inverse(reference);
}

Reading Linkage::read(Measure measure, Vec3 along) const {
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
        case Measure::spin:
            return {0, {first, second, second->now.pose.rotation * along, {}}};
        case Measure::travel:
        case Measure::distance:
        case Measure::offset:
            break;
    }
    Vec3 point = second->origin() * second_anchor, offset = point - first->origin() * first_anchor;
    along = measure == Measure::travel ? first->now.pose.rotation * along : direction(offset);
    return {dot(offset, along), {first, second, along, point}};
}

std::array<Reading, 2> Linkage::read_coupled(Body& ground) const {
    auto read_side = [&](size_t side, Body* body, Vec3 anchor) -> Reading {
        if (const Linkage* joint = coupling->geared[side]) return joint->read_position();
        Vec3 point = body->origin() * anchor, rope = point - coupling->ground_anchors[side];
        return {shim::length(rope), {&ground, body, direction(rope), point}};
    };
    return {read_side(0, first, first_anchor), read_side(1, second, second_anchor)};
}

void Linkage::follow_angles(bool after_move) {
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
    } else {
        follow(angles[0], Measure::angle, twist(q, planar ? Vec3{0, 0, 1} : axis));
    }
}

// Each row is bounded alone. With the first along the force that is needed, that bounds the vector.
void Linkage::list_vector_rows(const Rule& rule, const Timing& timing, std::vector<RuleRow>& rows) const {
    auto [size, whole] = read(rule.measure, {});
    double inverse_mass = whole.inverse_mass();
    if (inverse_mass <= 0) return;
    const auto& point = whole.point;
    Vec3 error = size * whole.axis;
    Vec3 velocity = point ? second->now.velocity_at(*point) - first->now.velocity_at(*point)
                          : second->now.spin - first->now.spin;
    Vec3 needed = rule.action != Action::servo ? -rule.stiffness * error - rule.damping * velocity
                                               : (point ? load.force : load.torque) -
                                                     (1 / (inverse_mass * timing.step_time)) *
                                                         (servo_rate(rule, timing) * error + velocity);
    Vec3 x = direction(needed), y = across(x);
    auto add = [&](Vec3 along) {
        list_scalar_rows(rule, {dot(error, along), {first, second, along, point}}, timing, rows);
    };
    add(x);
    add(y);
    if (!planar) add(cross(x, y));
}

void Linkage::list_rows(const Timing& timing, std::vector<RuleRow>& rows) const {
    rows.clear();
    for (const Rule& rule : rules) {
        if (rule.measure == Measure::offset || rule.measure == Measure::rotation) {
            list_vector_rows(rule, timing, rows);
        } else {
            list_scalar_rows(rule, read(rule.measure, rule.axis), timing, rows);
        }
    }
}

}  // namespace shim
