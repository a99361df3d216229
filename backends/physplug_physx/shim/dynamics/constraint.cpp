#include "dynamics/constraint.hpp"

namespace shim {

void Jacobian::add(double factor, const Jacobian& other) {
    for (size_t i : {0, 1}) {
        parts[i].linear += factor * other.parts[i].linear;
        parts[i].angular += factor * other.parts[i].angular;
    }
}

double response(const Jacobian& a, const Jacobian& b, const Body& first, const Body& second) {
    auto of = [&](size_t i, const Body& body) {
        return body.inverse_mass() * dot(a.parts[i].linear, b.parts[i].linear) +
               dot(a.parts[i].angular, body.spin_from(b.parts[i].angular));
    };
    return of(0, first) + of(1, second);
}

// PhysX reports the load on its first actor, so that is our second.
Constraint::Constraint(px::Handle physics, const Body& first, const Body& second)
    : handle_(px::physics::create_constraint(physics, second.actor, first.actor, *this,
                                             {write, nullptr, px::bodies_collide}, sizeof self_)) {
    if (!handle_) throw std::bad_alloc();
}

void Constraint::add(const Jacobian& jacobian, const Row& row, double response, const Solver& solver,
                     double step_time) {
    const auto& [other, own] = jacobian.parts;
    px::Row& added = rows_.emplace_back(px::Row{
        .first_linear = single(own.linear),
        // PhysX takes back an error in its passes for positions alone, so that it adds no energy.
        .error = single(-row.correction * step_time, largest),
        .first_angular = single(own.angular),
        .speed = single(row.speed - row.correction, largest),
        .second_linear = single(-other.linear),
        .min_impulse = single(row.min_force * step_time),
        .second_angular = single(-other.angular),
        .max_impulse = single(row.max_force * step_time),
        .flags = px::Row::reported | px::Row::about_centers,
    });
    if (row.softness > 1e-12 * step_time * response) {
        added.flags |= px::Row::soft;
        added.damping = single((solver.temporal ? solver.timed_passes : 1) / row.softness);
        added.speed = single(row.speed);
    } else if (!solver.temporal && row.softness == 0 && row.min_force == -infinity &&
               row.max_force == infinity) {
        added.hint = px::Row::equality;
    }
}

Jacobian::Part Constraint::load() const {
    // Without rows, PhysX keeps the last load that there was.
    if (rows_.empty()) return {};
    px::Vector force, torque;
    px::constraint::force(handle_, force, torque);
    return {wide(force), wide(torque)};
}

uint32_t Constraint::write(px::Row* rows, px::Vector& torque_about, uint32_t room, void*, const void* block,
                           const px::Transform& first, const px::Transform& second, bool,
                           px::Vector& first_point, px::Vector& second_point) {
    const auto& mine = (*static_cast<const Constraint* const*>(block))->rows_;
    uint32_t count = std::min(room, static_cast<uint32_t>(mine.size()));
    std::copy_n(mine.begin(), count, rows);
    torque_about = {};
    first_point = first.position;
    second_point = second.position;
    return count;
}

}  // namespace shim
