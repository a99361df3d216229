// Hands a group of bodies to ODE's stepper. Outside a solve, every ODE body and joint is disabled.
#include <map>

#include "world/world.hpp"

namespace shim {
namespace {

// How much of a settling joint's error is closed in a sub-step.
constexpr double settling_erp = 0.8;
// How many times the usual number of rows a robot may bring to the exact stepper.
constexpr double robots_allowance = 4;
constexpr int max_friction_runs = 4;
constexpr int max_coupling_runs = 10;
constexpr double coupling_tolerance = 1e-4;

// About how many rows a body brings to its island. Those between two dynamic bodies are shared.
double rows_of(const Body& body, bool planar) {
    auto share = [](const Body& a, const Body& b) { return a.is_dynamic() && b.is_dynamic() ? 0.5 : 1.0; };
    double rows = 0;
    for (const Pair* pair : body.pairs) {
        double points = static_cast<double>(pair->contacts.size());
        rows += (planar ? 2 : 3) * points * share(pair->first_body(), pair->second_body());
    }
    for (const Joint* joint : body.joints) rows += joint->row_count() * share(*joint->first, *joint->second);
    return rows;
}

Treatment treatment_of(const std::vector<Body*>& island, bool planar, double exact_rows) {
    Treatment treatment;
    double rows = 0;
    bool has_cores = false, is_robot = false;
    for (const Body* body : island) {
        rows += rows_of(*body, planar);
        for (const Joint* joint : body->joints) {
            treatment.settling |= joint->settling && joint->is_enabled();
            is_robot |= joint->needs_exact_stepper();
            has_cores |= joint->handle != nullptr;
        }
    }
    treatment.exact = rows < exact_rows * (is_robot ? robots_allowance : 1);
    if (treatment.exact && has_cores) {
        auto [lightest, heaviest] = std::ranges::minmax(island, {}, &Body::mass);
        double light = std::max(lightest->mass, 1e-4 * heaviest->mass);
        treatment.mass = std::pow(10, std::round(std::log10(light * heaviest->mass) / 2));
    }
    return treatment;
}

}  // namespace

// Solves the islands of these bodies. The exact stepper bounds friction by the normal forces that there
// would be without any, on which a ladder slips. It is given those of the solve before instead, and run
// again where they have changed.
void World::solve(std::vector<Body*> seeds, Goal goal) {
    for (int run = 0; run < max_friction_runs && !seeds.empty(); ++run) {
        solved_exactly_.clear();
        solve_islands(seeds, goal);
        seeds.clear();
        for (const Pair* pair : solved_exactly_) {
            if (!obeys_coulomb(*pair))
                seeds.push_back(pair->first_body().is_dynamic() ? &pair->first_body() : &pair->second_body());
        }
    }
}

void World::solve_islands(std::span<Body* const> seeds, Goal goal) {
    std::map<Treatment, std::vector<Body*>> groups;
    uint64_t visit = ++clock_;
    for (Body* seed : seeds) {
        if (!seed->is_dynamic() && goal == Goal::motion) groups[{}].push_back(seed);
        std::vector<Body*> island = island_of(*seed, visit);
        if (!island.empty())
            std::ranges::copy(island,
                              std::back_inserter(groups[treatment_of(island, planar, settings_.exact_rows)]));
    }
    for (const auto& [treatment, group] : groups) solve_group(group, goal, treatment);
}

void World::solve_group(std::span<Body* const> group, Goal goal, const Treatment& treatment) {
    auto [exact, settling, mass] = treatment;
    rows_.exact = exact;
    rows_.typical_mass = mass;
    for (Body* body : group) body->solving = body->is_dynamic();
    Timing timing = timing_;
    if (settling) timing.erp = goal == Goal::motion ? settling_erp : 0;
    ode::dWorldSetERP(handle, timing.erp);
    // Never 0, as a row between bodies that cannot answer it would then divide by that.
    ode::dWorldSetCFM(handle, mass > 0 ? rows_.give() * timing.step_time / mass : 1e-11);

    std::vector<std::pair<Contact*, size_t>> contacts;
    for (Pair* pair : live_) {
        const Body &a = pair->first_body(), &b = pair->second_body();
        if (!a.solving && !b.solving) continue;
        if (exact) solved_exactly_.push_back(pair);
        Vec3 drift = exact ? Vec3{} : (-timing_.erp / timing.step_time) * pair->creep;
        for (Contact& contact : pair->contacts) {
            double last_force = std::exchange(contact.impulse, 0) / timing.step_time;
            contact.drag = {};
            if (auto row = contact_row(*pair, contact, goal)) {
                Friction friction{pair->friction(settings_.friction_mixing), contact.tangent,
                                  pair->surface.speed * across(contact.normal) + drift, planar,
                                  exact ? last_force : 0};
                contacts.emplace_back(&contact, rows_.add_contact(*row, friction));
            }
        }
    }
    std::vector<Joint*> coupled;
    solved_.clear();
    std::ranges::copy_if(all_joints_, std::back_inserter(solved_), &Joint::is_solving);
    for (Joint* joint : solved_) {
        joint->begin_solve(rows_, timing);
        if (joint->coupling) coupled.push_back(joint);
    }

    if (coupled.empty()) {
        run_stepper(group, goal);
    } else {
        run_coupled(group, coupled, goal, timing.erp);
    }

    for (auto [contact, row] : contacts) {
        Vec3 impulse = timing.step_time * rows_.force_on_second(row);
        contact->impulse = dot(impulse, contact->normal);
        contact->drag = impulse - contact->impulse * contact->normal;
    }
    for (Joint* joint : solved_) joint->end_solve(rows_);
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
    auto load = [&] {
        for (const Joint* joint : solved_) joint->before_run(bodies[0]);
        for (Body* body : group) {
            Motion start = body->now;
            start.pose.position += body->lead;
            body->write(start);
            ode::dBodyEnable(body->handle);
            ode::set(ode::dBodyAddForce, body->handle, force_on(*body));
            if (body->turns())
                ode::set(ode::dBodyAddTorque, body->handle, body->torque + body->gyroscopic_torque);
        }
    };
    ode::exact_stepper_gave_up = false;
    if (rows_.exact) {
        load();
        if (!ode::dWorldStep(handle, h)) throw std::bad_alloc();
    }
    if (!rows_.exact || ode::exact_stepper_gave_up) {
        load();
        // The iterative stepper shuffles its rows by a seed that all worlds share. With the same order each
        // time, a pile also comes to a true rest.
        ode::dRandSetSeed(1);
        if (!ode::dWorldQuickStep(handle, h)) throw std::bad_alloc();
    }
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

    double best = infinity, gain = 1;
    for (int runs = 1;; ++runs) {
        run_stepper(group, goal);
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
    run_stepper(group, goal);
}

}  // namespace shim
