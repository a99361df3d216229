// One line of ODE's constraint system, put there by an ODE joint that lasts for one solve.
#pragma once

#include <deque>
#include <optional>

#include "dynamics/body.hpp"

namespace shim {

// One way in which the second body moves against the first: about `axis`, or along it at `point`.
struct Freedom {
    Body* first = nullptr;
    Body* second = nullptr;
    Vec3 axis;
    std::optional<Vec3> point;

    double speed(Motion Body::* when) const;
    double inverse_mass() const;
    // Adds a force along the freedom to the ODE bodies that are being solved.
    void push(double force) const;
    Freedom reversed() const { return {first, second, -axis, point}; }
};

// ODE finds the force for which: speed along the freedom + softness * force = `speed`.
struct Row {
    Freedom freedom;
    double speed = 0;
    double softness = 0;
    double max_force = infinity;
    bool pushes_only = false;
};

struct Friction {
    double coefficient = 0;
    Vec3 tangent;
    Vec3 velocity;  // Of the second body against the first, which friction works towards.
    bool planar = false;
    // If above 0, friction is bounded by this in place of the normal force that ODE finds.
    double normal_force = 0;
};

class Rows {
public:
    explicit Rows(ode::Handle world) : world_(world), group_(ode::dJointGroupCreate(0)) {}

    // Each returns the index to ask `force` with.
    size_t add(const Row& row);
    size_t add_contact(const Row& row, const Friction& friction);
    double force(size_t index) const;
    Vec3 force_on_second(size_t index) const;

    void clear();
    void destroy() { ode::dJointGroupDestroy(group_); }

    // Softness as a share of each row's own inverse mass per second. The exact stepper needs some
    // to get past rows that repeat each other.
    double give() const { return !exact ? 0 : ode::single_precision ? 1e-4 : 1e-6; }

    bool exact = false;
    double step_time = 0;

private:
    struct Entry {
        Freedom freedom;
        ode::Feedback feedback;
    };

    double softness_of(const Row& row) const;
    double tie_break() const;
    size_t attach(ode::Handle joint, const Freedom& freedom);
    size_t add_angular(const Row& row);
    size_t add_linear(const Row& row);

    ode::Handle world_, group_;
    std::deque<Entry> entries_;  // ODE keeps pointers into these.
    size_t count_ = 0;
};

}  // namespace shim
