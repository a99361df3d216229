// Rows of our own for PhysX's solver, by the interface that its own joints use.
#pragma once

#include <vector>

#include "freedom.hpp"

namespace shim {

// A row's speed is the sum, over its two bodies, of linear · velocity + angular · spin.
struct Jacobian {
    struct Part {
        Vec3 linear, angular;
    };
    std::array<Part, 2> parts{};

    static Part part(const Freedom& freedom, const Body& body, double factor) {
        return {freedom.point ? factor * freedom.axis : Vec3{}, factor * freedom.torque_axis(body)};
    }
    static Jacobian of(const Freedom& freedom) {
        return {{part(freedom, *freedom.first, -1), part(freedom, *freedom.second, 1)}};
    }
    void add(double factor, const Jacobian& other);
};

// The speed along one row that a unit impulse along the other gives to two free bodies.
double response(const Jacobian& a, const Jacobian& b, const Body& first, const Body& second);

// How PhysX solves a sub-step.
struct Solver {
    px::Handle physics = nullptr;
    // Its temporal solver moves the bodies after each pass, and takes a soft row as a small step of its own.
    bool temporal = true;
    // The share of the passes that are for positions. A damper acts in the others too, though they take no
    // time.
    double timed_passes = 1;
};

class Constraint : px::Connector {
public:
    Constraint(px::Handle physics, const Body& first, const Body& second);
    ~Constraint() override { px::release(handle_); }

    void clear() { rows_.clear(); }
    // `response` is the row's own, and may be overstated.
    void add(const Jacobian& jacobian, const Row& row, double response, const Solver& solver,
             double step_time);
    // What it put on the second body in the last sub-step: a force, and a torque about its centre of mass.
    Jacobian::Part load() const;

private:
    static uint32_t write(px::Row* rows, px::Vector& torque_about, uint32_t room, void*, const void* block,
                          const px::Transform&, const px::Transform&, bool, px::Vector&, px::Vector&);

    void* block() override { return &self_; }
    px::WriteRows writer() const override { return write; }
    const void* constant_block() const override { return &self_; }

    const Constraint* self_ = this;  // PhysX copies the block, so that is only a pointer.
    std::vector<px::Row> rows_;
    px::Handle handle_;
};

}  // namespace shim
