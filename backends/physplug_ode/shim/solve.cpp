// Hands a group of bodies to ODE's stepper. Outside a solve, every ODE body and joint is disabled.
#include "world.hpp"

namespace shim {
namespace {

// How much of a settling joint's error is closed in a sub-step.
constexpr double settling_erp = 0.8;
constexpr int max_coupling_runs = 10;
constexpr double coupling_tolerance = 1e-4;

}  // namespace

void World::solve(std::span<Body* const> group, Goal goal) {
    if (group.empty()) return;
    for (Body* body : group) body->solving = true;
    Timing timing = timing_;
    if (settling_) timing.erp = goal == Goal::motion ? settling_erp : 0;
    ode::dWorldSetERP(handle, timing.erp);

    std::vector<std::pair<Contact*, size_t>> contacts;
    for (Pair* pair : live_) {
        const Body &a = pair->first_body(), &b = pair->second_body();
        if (!(a.solving && a.is_dynamic()) && !(b.solving && b.is_dynamic())) continue;
        for (Contact& contact : pair->contacts) {
            contact.impulse = 0;
            if (auto row = contact_row(*pair, contact, goal)) {
                Friction friction{pair->friction(), contact.tangent, pair->surface.speed, planar};
                contacts.emplace_back(&contact, rows_.add_contact(*row, friction));
            }
        }
    }
    std::vector<Joint*> solved, coupled;
    std::ranges::copy_if(all_joints_, std::back_inserter(solved), &Joint::is_solving);
    for (Joint* joint : solved) {
        joint->begin_solve(rows_, timing);
        if (joint->coupling) coupled.push_back(joint);
    }

    if (coupled.empty()) {
        run_stepper(group, goal);
    } else {
        run_coupled(group, coupled, goal, timing.erp);
    }

    for (auto [contact, row] : contacts) contact->impulse = rows_.force(row) * timing.step_time;
    for (Joint* joint : solved) joint->end_solve(rows_);
    for (Joint* joint : coupled) {
        joint->add_load(joint->read_coupled(bodies[0])[1].freedom,
                        joint->coupling->ratio * joint->coupling->force);
    }
    rows_.clear();
    for (Body* body : group) {
        body->solving = false;
        ode::dBodyDisable(body->handle);
    }
}

void World::run_stepper(std::span<Body* const> group, Goal goal) {
    double h = timing_.step_time;
    for (Body* body : group) {
        Motion start = body->now;
        start.pose.position += body->lead;
        body->write(start);
        ode::dBodyEnable(body->handle);
        ode::set(ode::dBodyAddForce, body->handle, force_on(*body));
        if (body->turns()) ode::set(ode::dBodyAddTorque, body->handle, body->torque);
    }
    // The iterative stepper shuffles its rows by a seed that all worlds share. With the same order each
    // time, a pile also comes to a true rest.
    ode::dRandSetSeed(1);
    if (!(settings_.exact ? ode::dWorldStep : ode::dWorldQuickStep)(handle, h)) throw std::bad_alloc();
    for (Body* body : group) {
        Motion end = body->read();
        check(end, *body);
        if (!body->turns()) end.spin = body->now.spin;
        body->next.velocity = end.velocity;
        body->next.spin = end.spin;
        if (goal == Goal::velocity) continue;
        body->move = h * end.velocity;
        body->turn = h * end.spin;
        body->next.pose.position = end.pose.position - body->lead;
        if (end.spin != Vec3{}) body->next.pose.rotation = end.pose.rotation;
    }
}

// An ODE row pushes two bodies along one line, which a pulley or a gear does not. Their forces are found
// from outside, by running the sub-step again with Barzilai and Borwein's secant rule. The last sub-step's
// forces are the first guess, and mostly need no second.
void World::run_coupled(std::span<Body* const> group, std::span<Joint* const> coupled, Goal goal,
                        double erp) {
    struct Unknown {
        Coupling& coupling;
        std::array<Reading, 2> sides;
        double mass = 0, residual = 0, change = 0, best_force = 0;
    };
    double h = timing_.step_time;
    std::vector<Unknown> unknowns;
    for (Joint* joint : coupled) {
        Unknown unknown{*joint->coupling, joint->read_coupled(bodies[0])};
        double ratio = unknown.coupling.ratio;
        double inverse_mass =
            unknown.sides[0].freedom.inverse_mass() + ratio * ratio * unknown.sides[1].freedom.inverse_mass();
        unknown.mass = inverse_mass > 0 ? 1 / inverse_mass : 0;
        unknowns.push_back(unknown);
    }
    auto run = [&] {
        for (const Unknown& u : unknowns) {
            u.sides[0].freedom.push(u.coupling.force);
            u.sides[1].freedom.push(u.coupling.force * u.coupling.ratio);
        }
        run_stepper(group, goal);
    };

    double best = infinity, gain = 1;
    for (int runs = 1;; ++runs) {
        run();
        double energy = 0, worst = 0, pushed = 0, answered = 0;
        for (Unknown& u : unknowns) {
            if (u.mass == 0) continue;
            double ratio = u.coupling.ratio;
            double error = u.sides[0].value + ratio * u.sides[1].value - u.coupling.constant;
            double residual = u.sides[0].freedom.speed(&Body::next) +
                              ratio * u.sides[1].freedom.speed(&Body::next) + erp * error / h;
            pushed += u.change * u.change / u.mass;
            answered += u.change * (residual - u.residual);
            u.residual = residual;
            energy += u.mass * residual * residual;
            worst = std::max(worst, std::abs(residual));
        }
        if (worst < coupling_tolerance) return;
        if (energy < best) {
            best = energy;
            for (Unknown& u : unknowns) u.best_force = u.coupling.force;
        }
        if (runs == max_coupling_runs) break;
        if (runs > 1) gain = answered * 10 * gain > pushed ? pushed / answered : 10 * gain;
        for (Unknown& u : unknowns) {
            u.change = -std::min(gain, 1e4) * u.mass * u.residual;
            u.coupling.force += u.change / h;
        }
    }
    for (Unknown& u : unknowns) u.coupling.force = u.best_force;
    run();
}

}  // namespace shim
