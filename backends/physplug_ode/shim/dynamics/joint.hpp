// ODE's part of a joint: its core, and the rows of its rules.
#pragma once

#include "dynamics/row.hpp"
#include "linkage.hpp"

namespace shim {

struct Joint : Linkage {
    std::vector<Body*> bodies;  // The two, and a gear's carriers.

    ode::Handle handle = nullptr;
    // Stands for a body that is not dynamic. Were that attached, ODE would make one island of all that hangs
    // on it.
    ode::Handle mount = nullptr;
    ode::Feedback feedback;

    int settling = 0;  // Sub-steps left in which an error that was there from the start is closed.

    bool is_enabled() const;
    bool is_solving() const;
    double row_count() const;
    // Whether it is a robot's, which the iterative stepper would leave limp.
    bool needs_exact_stepper() const;
    // How far it is from what it holds rigidly.
    double error() const;

    void build_core(ode::Handle world);
    void destroy_core();

    void begin_solve(Rows& rows, const Timing& timing);
    void before_run(Body& ground) const;
    void end_solve(const Rows& rows);

private:
    // ODE bounds a row alike either way, so the middle of its range is a force from outside.
    struct Use {
        std::optional<size_t> row;
        double outer_force = 0;
    };

    std::vector<RuleRow> rule_rows_;
    std::vector<Use> uses_;
};

}  // namespace shim
