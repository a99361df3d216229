// A joint is at most one lasting ODE joint, its core, and rules that become rows at each solve.
#pragma once

#include "dynamics/row.hpp"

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
};

enum class Action { lock, limit, spring, motor, servo };

struct Rule {
    Action action = Action::lock;
    Measure measure = Measure::angle;
    Vec3 axis;          // In the first body's frame.
    double target = 0;  // For a motor, the speed.
    double lower = -infinity, upper = infinity;
    double stiffness = 0, damping = 0;
    double correction = 0;  // The share of its error that a servo closes in a step.
    double max_force = infinity;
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

// first + ratio * second = constant, of two joints' readings or of two ropes' lengths.
struct Coupling {
    std::array<Joint*, 2> geared{};
    std::array<Vec3, 2> ground_anchors{};
    double ratio = 1, constant = 0;
    double force = 0;
};

struct Joint : Frames {
    Body* first = nullptr;
    Body* second = nullptr;
    std::vector<Body*> bodies;  // Those two, and a gear's carriers.
    bool collide = false;
    bool planar = false;
    std::vector<Rule> rules;
    std::optional<Coupling> coupling;

    ode::Handle handle = nullptr;
    // Stands for a body that is not dynamic. Were that attached, ODE would make one island of all that hangs
    // on it.
    ode::Handle mount = nullptr;
    ode::Feedback feedback;

    std::array<double, 2> angles{};  // About each axis, whole turns included.
    Load load;                       // Of the last solve.
    Load mean_load;                  // Over the last step.
    int settling = 0;  // Sub-steps left in which an error that was there from the start is closed.

    bool is_enabled() const;
    bool is_solving() const;
    bool is_driving() const;  // Its motor is turning it, however slowly.
    double row_count() const;

    Reading read(Measure measure, Vec3 along) const;
    std::array<Reading, 2> read_coupled(Body& ground) const;
    // Counts whole turns. After a move, there may have been more than half of one.
    void follow_angles(bool after_move);
    // How far it is from what it holds rigidly.
    double error() const;

    void build_core(ode::Handle world);
    void destroy_core();

    void begin_solve(Rows& rows, const Timing& timing);
    void before_run(Body& ground) const;
    void end_solve(const Rows& rows);
    void add_load(const Freedom& freedom, double force);

private:
    struct Use {
        size_t row;
        Freedom freedom;
        bool is_motor;
        double stalled_effort;  // Of a motor that is held by a limit, or 0.
    };

    void add_rule(Rows& rows, const Rule& rule, const Reading& reading, const Timing& timing);
    void add_vector_rule(Rows& rows, const Rule& rule, const Timing& timing);
    Quaternion deviation() const;

    std::vector<Use> uses_;
};

}  // namespace shim
