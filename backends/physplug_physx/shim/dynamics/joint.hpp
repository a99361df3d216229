// PhysX's part of a joint. Its core is a D6 joint, or the joint of an articulation's link.
#pragma once

#include <memory>

#include "dynamics/constraint.hpp"
#include "linkage.hpp"

namespace shim {

struct Joint : Linkage {
    std::vector<Body*> bodies;  // The two, and a gear's carriers.
    px::Handle core_constraint = nullptr;
    bool articulated = false;
    bool reversed = false;  // The first body is the child.
    double armature = 0;    // Of the link's joint.
    // What the articulation put on the second body: a force, and a torque about the anchor.
    Jacobian::Part articulated_load;

    // The core's frames in the two bodies. A D6 joint's x is the axis, or in 2D the normal of the plane.
    std::array<Pose, 2> core_frames() const;
    void lock(px::Handle d6);
    void dismantle();

    // Gives PhysX the rows for the next sub-step.
    void aim(const Solver& solver, Body& ground, const Timing& timing);
    void read_load(const Solver& solver, double step_time);

    // A row has two bodies, so a gear's carriers are pushed a sub-step late. This is how much of each push
    // comes back in the next, which must die away.
    double echo(Body& ground) const;

private:
    struct Term {
        Body* body;
        Jacobian::Part part;
    };

    bool acts() const;
    const RuleRow* aim_link();
    double link_effort(double step_time) const;
    void lock_turning();
    void find_locks();
    Load core_load(const Solver& solver);
    void add_lock(const Freedom& freedom);
    Jacobian within_locks(const Freedom& freedom) const;
    std::pair<Jacobian, std::vector<Term>> coupled_row(const std::array<Reading, 2>& sides) const;
    void aim_coupling(Constraint& constraint, const Solver& solver, Body& ground, const Timing& timing);

    // Each reports only its sum, so the motor and the drive have their own.
    std::unique_ptr<Constraint> passive_, actuated_;
    std::vector<RuleRow> rows_;
    const RuleRow* on_link_ = nullptr;  // The one of them that the link's own drive carries.
    std::vector<Jacobian> locks_;       // Each of response 1, and 0 to the others.
    Jacobian measured_;                 // The actuators' or the coupling's row.
};

}  // namespace shim
