#include "dynamics/joint.hpp"

namespace shim {
bool Joint::is_enabled() const {
    return std::ranges::all_of(bodies, [](const Body* body) { return body->enabled; });
}

bool Joint::is_solving() const {
    return is_enabled() && std::ranges::any_of(bodies, [](const Body* body) { return body->solving; });
}

double Joint::row_count() const {
    double of_core = core == Core::none ? 0 : core == Core::rod ? 1 : core == Core::ball ? 3 : 6;
    return of_core + 2 * static_cast<double>(rules.size());
}

bool Joint::needs_exact_stepper() const {
    auto [light, heavy] = std::minmax(first->mass, second->mass);
    return (light > 0 && heavy > 1e3 * light) || std::ranges::any_of(rules, [](const Rule& rule) {
               return rule.action == Action::drive || rule.inertia > 0;
           });
}

double Joint::error() const {
    bool can_turn = first->turns() || second->turns();
    auto size_of = [&](Measure measure, Vec3 along = {}, double target = 0) {
        auto [value, freedom] = read(measure, along);
        return freedom.point || can_turn ? std::abs(value - target) : 0;
    };
    double apart = size_of(Measure::distance), worst = 0;
    switch (core) {
        case Core::none:
            break;
        case Core::ball:
            worst = apart;
            break;
        case Core::rod:
            worst = std::abs(apart - length);
            break;
        case Core::slider: {
            double travel = size_of(Measure::travel, axis);
            worst = std::sqrt(std::max(0.0, apart * apart - travel * travel)) + size_of(Measure::rotation);
            break;
        }
        case Core::fixed:
            worst = apart + size_of(Measure::rotation);
            break;
        case Core::hinge:
            worst = apart + size_of(Measure::swing);
            break;
        case Core::universal:
            worst = apart + size_of(Measure::lean);
    }
    for (const Rule& rule : rules) {
        if (rule.action != Action::lock && rule.action != Action::limit) continue;
        double value = read(rule.measure, rule.axis).value;
        double allowed =
            rule.action == Action::lock ? rule.target : std::clamp(value, rule.lower, rule.upper);
        worst = std::max(worst, size_of(rule.measure, rule.axis, allowed));
    }
    return worst;
}

void Joint::destroy_core() {
    if (handle) ode::dJointDestroy(handle);
    if (mount) ode::dBodyDestroy(mount);
    handle = mount = nullptr;
}

// ODE takes a joint's frames from how its bodies stand, so they are stood as the joint wants them.
void Joint::build_core(ode::Handle world) {
    using namespace ode;
    destroy_core();
    if (core == Core::none || !(first->is_dynamic() || second->is_dynamic())) return;
    auto handle_of = [&](const Body* body) {
        if (body->is_dynamic()) return body->handle;
        mount = dBodyCreate(world);
        dBodySetKinematic(mount);
        dBodyDisable(mount);
        return mount;
    };
    Handle a = handle_of(first), b = handle_of(second);
    place_body(a, {first->center - first_anchor, {}});
    place_body(b, {reference * (second->center - second_anchor), reference});
    auto create = [&](const Function<JointMaker>& make) {
        handle = make(world, nullptr);
        dJointAttach(handle, a, b);
        dJointSetFeedback(handle, feedback.bytes);
        dJointDisable(handle);
    };
    switch (core) {
        case Core::none:
            break;
        case Core::ball:
            create(dJointCreateBall);
            set(dJointSetBallAnchor, handle, {});
            break;
        case Core::rod:
            create(dJointCreateDBall);
            set(dJointSetDBallAnchor1, handle, {});
            set(dJointSetDBallAnchor2, handle, {});
            dJointSetDBallDistance(handle, length);
            break;
        case Core::slider:
            create(dJointCreateSlider);
            set(dJointSetSliderAxis, handle, axis);
            break;
        case Core::fixed:
            create(dJointCreateFixed);
            dJointSetFixed(handle);
            break;
        case Core::hinge:
            create(dJointCreateHinge);
            set(dJointSetHingeAnchor, handle, {});
            set(dJointSetHingeAxis, handle, axis);
            break;
        case Core::universal:
            create(dJointCreateUniversal);
            set(dJointSetUniversalAnchor, handle, {});
            set(dJointSetUniversalAxis1, handle, axis);
            set(dJointSetUniversalAxis2, handle, second_axis.value());
    }
    for (const Body* body : {first, second}) {
        if (in_range(body->now)) body->write(body->now);
    }
}

void Joint::begin_solve(Rows& rows, const Timing& timing) {
    uses_.clear();
    list_rows(timing, rule_rows_);
    for (Row row : rule_rows_) {
        Use& use = uses_.emplace_back();
        if (row.min_force != -row.max_force && !row.pushes_only()) {
            // With one bound, the other is put far enough away not to count, yet not to drown the first.
            double span = 1e6 * (1 + std::min(std::abs(row.min_force), std::abs(row.max_force)));
            double lower = std::max(row.min_force, -span), upper = std::min(row.max_force, span);
            use.outer_force = (lower + upper) / 2;
            row.speed -= row.softness * use.outer_force;
            row.max_force = (upper - lower) / 2;
            row.min_force = -row.max_force;
        }
        if (row.max_force > 0) use.row = rows.add(row);
    }
    if (!handle) return;
    ode::dJointEnable(handle);
    // These three keep their own copy of the world's two numbers.
    const auto* set = core == Core::ball    ? &ode::dJointSetBallParam
                      : core == Core::rod   ? &ode::dJointSetDBallParam
                      : core == Core::fixed ? &ode::dJointSetFixedParam
                                            : nullptr;
    if (!set) return;
    (*set)(handle, ode::erp, timing.erp);
    (*set)(handle, ode::cfm, rows.least_softness(first->inverse_mass() + second->inverse_mass(), false));
}

void Joint::before_run(Body& ground) const {
    if (mount) write(mount, (first->is_dynamic() ? second : first)->now);
    for (size_t i = 0; i < uses_.size(); ++i) {
        if (uses_[i].outer_force != 0) push(rule_rows_[i].freedom, uses_[i].outer_force);
    }
    if (!coupling) return;
    auto sides = read_coupled(ground);
    push(sides[0].freedom, coupling->force);
    push(sides[1].freedom, coupling->force * coupling->ratio);
}

void Joint::end_solve(const Rows& rows) {
    load = {};
    if (handle) {
        ode::dJointDisable(handle);
        if (mount) ode::dBodyDisable(mount);
        load.force = ode::vector_at(feedback.bytes, 8);
        Vec3 arm = second->now.pose.rotation * (second_anchor - second->center);
        load.torque = ode::vector_at(feedback.bytes, 12) - cross(arm, load.force);
    }
    for (size_t i = 0; i < uses_.size(); ++i) {
        const RuleRow& row = rule_rows_[i];
        double force = uses_[i].outer_force + (uses_[i].row ? rows.force(*uses_[i].row) : 0);
        if (row.is_actuator()) {
            double effort = row.stalled_effort != 0 ? row.stalled_effort : force;
            load.motor_effort += effort;
            force -= effort;
        }
        add_load(row.freedom, force);
    }
}

}  // namespace shim
