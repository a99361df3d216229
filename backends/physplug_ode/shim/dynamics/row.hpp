// One line of ODE's constraint system, put there by an ODE joint that lasts for one solve.
#pragma once

#include <deque>
#include <optional>

#include "dynamics/body.hpp"
#include "freedom.hpp"

namespace shim {

// Adds a force along the freedom to the ODE bodies that are being solved.
void push(const Freedom& freedom, double force);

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

    // Each returns the index to ask `force` with. A row only pushes, or has like bounds either way.
    size_t add(const Row& row);
    size_t add_contact(const Row& row, const Friction& friction);
    double force(size_t index) const;
    Vec3 force_on_second(size_t index) const;

    void clear();
    void destroy() { ode::dJointGroupDestroy(group_); }

    // Softness as a share of each row's own inverse mass per second. The exact stepper needs some
    // to get past rows that repeat each other.
    double give() const { return !exact ? 0 : ode::single_precision ? 1e-4 : 1e-6; }

    // A link of next to no mass is held by its neighbours, so its own inverse mass would make a joint limp.
    double least_softness(double inverse_mass, bool turning) const {
        double most = typical_mass > 0 ? (turning ? 1e4 : 10) / typical_mass : infinity;
        return give() * step_time * std::min(inverse_mass, most);
    }

    double typical_mass = 0;  // Of an island with joints.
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
