// A joint is at most one lasting joint of the engine's, its core, and rules that become rows at each solve.
// physplug/plugin/emulation/joint_rules.py says which each type has.
#pragma once

#include <vector>

#include "freedom.hpp"

namespace shim {

enum class Core { none, ball, rod, slider, fixed, hinge, universal };

// What a rule is about.
enum class Measure {
    angle,
    travel,
    distance,
    offset,  // The whole vector from the first anchor to the second.
    second_angle,
    lean,      // How far the second axis is from square to the first.
    swing,     // The angle between the axis as each body has it.
    rotation,  // The whole rotation from rest, as a vector.
    spin,      // About an axis of the second body. It has a speed, but no value.
};

enum class Action { lock, limit, spring, motor, servo, rotor, drive };

struct Rule {
    Action action = Action::lock;
    Measure measure = Measure::angle;
    Vec3 axis;          // In the first body's frame.
    double target = 0;  // For a motor, the speed.
    double lower = -infinity, upper = infinity;
    double stiffness = 0, damping = 0;
    double correction = 0;  // The share of its error that a servo closes in a step.
    double max_force = infinity;
    double inertia = 0;                                                        // Of a rotor.
    double speed = 0, force = 0, min_force = -infinity, max_speed = infinity;  // Of a drive.
};

struct Frames {
    Core core = Core::none;
    Vec3 first_anchor, second_anchor;
    Vec3 axis;                        // In the first body's frame.
    std::optional<Vec3> second_axis;  // Likewise, as it is at rest. It turns with the second body.
    Quaternion reference;             // The second body's rotation in the first's frame, at an angle of 0.
    double length = 0;
};

// A value, and the freedom along which it grows.
struct Reading {
    double value = 0;
    Freedom freedom;
};

struct Load {
    Vec3 force, torque;
    double motor_effort = 0;
};

// What one solve needs to know of the step.
struct Timing {
    double step_time = 0;  // Of the sub-step.
    double share = 1;      // Of the whole step.
    double erp = 0;        // The share of a rigid joint's error to close.
};

struct Linkage;

// first + ratio * second = constant, of two joints' readings or of two ropes' lengths.
struct Coupling {
    std::array<Linkage*, 2> geared{};
    std::array<Vec3, 2> ground_anchors{};
    double ratio = 1, constant = 0;
    double force = 0;
};

struct RuleRow : Row {
    Action action = Action::lock;
    double stalled_effort = 0;  // Of a motor that is held by a limit.

    bool is_actuator() const { return action == Action::motor || action == Action::drive; }
};

struct Linkage : Frames {
    Body* first = nullptr;
    Body* second = nullptr;
    bool collide = false;
    bool planar = false;
    std::vector<Rule> rules;
    std::optional<Coupling> coupling;

    std::array<double, 2> angles{};  // About each axis, whole turns included.
    Load load;                       // Of the last solve.
    Load mean_load;                  // Over the last step.

    bool is_driving() const;  // Its motor or drive is moving it, however slowly.

    Reading read(Measure measure, Vec3 along) const;
    Reading read_position() const {
        return read(core == Core::slider ? Measure::travel : Measure::angle, axis);
    }
    std::array<Reading, 2> read_coupled(Body& ground) const;
    // Counts whole turns. After a move, there may have been more than half of one.
    void follow_angles(bool after_move);

    // What its rules ask for as the bodies stand now.
    void list_rows(const Timing& timing, std::vector<RuleRow>& rows) const;

    void add_load(const Freedom& freedom, double force) {
        (freedom.point ? load.force : load.torque) += force * freedom.axis;
    }
    void average_load(double share) {
        mean_load.force += share * load.force;
        mean_load.torque += share * load.torque;
        mean_load.motor_effort += share * load.motor_effort;
    }

private:
    void list_vector_rows(const Rule& rule, const Timing& timing, std::vector<RuleRow>& rows) const;
    Quaternion deviation() const;
};

}  // namespace shim
