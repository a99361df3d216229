#include "dynamics/joint.hpp"

namespace shim {
namespace {

Quaternion rotation_to(Vec3 x, Vec3 y) {
    Vec3 halfway = direction(x + Vec3{1, 0, 0}, {0, 1, 0});
    Quaternion swing{cross({1, 0, 0}, halfway), halfway.x};
    Vec3 swung = swing * Vec3{0, 1, 0};
    return rotation_by(std::atan2(dot(cross(swung, y), x), dot(swung, y)) * x) * swing;
}

bool is_stop(const RuleRow& row) { return row.action == Action::limit || row.action == Action::lock; }

// The factor by which a row's part gives a load.
double force_along(const Jacobian::Part& row, const Jacobian::Part& load) {
    double size = dot(row.linear, row.linear) + dot(row.angular, row.angular);
    return size > 0 ? (dot(row.linear, load.linear) + dot(row.angular, load.angular)) / size : 0;
}

}  // namespace

std::array<Pose, 2> Joint::core_frames() const {
    // With one swing locked, a D6 joint keeps its first y square to its second x.
    Quaternion frame = planar                    ? rotation_to({0, 0, 1}, direction(axis))
                       : core == Core::universal ? rotation_to(second_axis.value(), axis)
                                                 : rotation_to(axis, across(axis));
    return {{{first_anchor, frame}, {second_anchor, inverse(reference) * frame}}};
}

void Joint::lock(px::Handle d6) {
    // Along x, y and z, and then about them.
    const char* locked = "......";
    switch (core) {
        case Core::none:
        case Core::rod:
            break;
        case Core::ball:
            locked = planar ? ".xx..." : "xxx...";
            break;
        case Core::slider:
            locked = planar ? "..xx.." : ".xxxxx";
            break;
        case Core::fixed:
            locked = planar ? ".xxx.." : "xxxxxx";
            break;
        case Core::hinge:
            locked = "xxx.xx";
            break;
        case Core::universal:
            locked = "xxx..x";
    }
    for (int32_t i = 0; i < 6; ++i)
        px::joint::set_motion(d6, i, locked[i] == 'x' ? px::axis_locked : px::axis_free);
    core_constraint = px::joint::constraint(d6);
    // The filter shader sees to that, for every type of joint.
    px::constraint::set_flag(core_constraint, px::bodies_collide, true);
}

void Joint::dismantle() {
    passive_.reset();
    actuated_.reset();
    core_constraint = nullptr;
    articulated = false;
    load = mean_load = {};
}

bool Joint::acts() const {
    return std::ranges::all_of(bodies, &Body::actor) && (first->is_live() || second->is_live());
}

void Joint::add_lock(const Freedom& freedom) {
    Jacobian row = within_locks(freedom);
    double size = response(row, row, *first, *second);
    if (size > 1e-9 * freedom.inverse_mass()) locks_.emplace_back().add(1 / std::sqrt(size), row);
}

void Joint::lock_turning() {
    locks_.clear();
    if (core == Core::universal) add_lock(read(Measure::lean, {}).freedom);
    if (core != Core::hinge && core != Core::slider && core != Core::fixed) return;
    Vec3 x = first->now.pose.rotation * direction(axis), y = across(x);
    add_lock({first, second, cross(x, y), {}});
    if (!planar) add_lock({first, second, y, {}});
    if (!planar && core != Core::hinge) add_lock({first, second, x, {}});
}

void Joint::find_locks() {
    if (articulated || core == Core::none || core == Core::rod) return locks_.clear();
    lock_turning();
    Vec3 point = second->origin() * second_anchor;
    Vec3 x = first->now.pose.rotation * direction(axis), y = across(x);
    if (core != Core::slider) add_lock({first, second, x, point});
    add_lock({first, second, y, point});
    if (!planar) add_lock({first, second, cross(x, y), point});
}

// The same freedom wherever the locks hold, but pushed so that they need not answer. PhysX does this to the
// limits of its own joints. Otherwise a row would turn a door about its middle, and take many passes to swing
// it.
Jacobian Joint::within_locks(const Freedom& freedom) const {
    Jacobian row = Jacobian::of(freedom);
    for (const Jacobian& lock : locks_) row.add(-response(row, lock, *first, *second), lock);
    return row;
}

// PhysX takes the two links of a row to be independent, so a stiff row converges badly, and an unbounded one
// can blow up. A link's own joint knows better. It has the limits, and its drive carries the motor or the
// stiffest row.
const RuleRow* Joint::aim_link() {
    const RuleRow* stiffest = nullptr;
    for (const RuleRow& row : rows_) {
        bool fits = (row.softness > 0 || row.action == Action::motor) && row.min_force == -row.max_force;
        if (fits && (!stiffest || row.softness < stiffest->softness)) stiffest = &row;
    }
    px::Handle native = px::link::joint((reversed ? first : second)->actor);
    int32_t along = core == Core::slider ? px::along_x : px::about_x;
    px::Drive drive;
    if (stiffest) {
        drive.damping = single(1 / std::max(stiffest->softness, 1e-9));
        drive.max_force = single(stiffest->max_force);
        px::link::set_joint_speed(native, along, single(reversed ? -stiffest->speed : stiffest->speed),
                                  false);
    }
    px::link::set_joint_drive(native, along, drive);
    return stiffest;
}

void Joint::aim(const Solver& solver, Body& ground, const Timing& timing) {
    for (Constraint* constraint : {passive_.get(), actuated_.get()}) {
        if (constraint) constraint->clear();
    }
    rows_.clear();
    on_link_ = nullptr;
    if (!acts()) return;
    auto constraint = [&](bool actuated) -> Constraint& {
        auto& made = actuated ? actuated_ : passive_;
        if (!made) made = std::make_unique<Constraint>(solver.physics, *first, *second);
        return *made;
    };
    if (coupling) return aim_coupling(constraint(false), solver, ground, timing);

    list_rows(timing, rows_);
    if (core == Core::rod) {
        auto [distance, freedom] = read(Measure::distance, {});
        double speed = timing.erp * (length - distance) / timing.step_time;
        rows_.push_back({{.freedom = freedom, .speed = speed, .correction = speed}});
    }
    if (articulated && core != Core::fixed) on_link_ = aim_link();
    if (rows_.empty()) return;
    find_locks();
    for (const RuleRow& row : rows_) {
        if (&row == on_link_ || (articulated && is_stop(row)) || (row.min_force == 0 && row.max_force == 0))
            continue;
        Jacobian jacobian =
            row.action == Action::lock ? Jacobian::of(row.freedom) : within_locks(row.freedom);
        double own = response(jacobian, jacobian, *first, *second);
        if (own <= 1e-9 * row.freedom.inverse_mass()) continue;
        constraint(row.is_actuator()).add(jacobian, row, own, solver, timing.step_time);
        if (row.is_actuator()) measured_ = jacobian;
    }
}

// The row on the joint's own two bodies, and what is left for others.
std::pair<Jacobian, std::vector<Joint::Term>> Joint::coupled_row(const std::array<Reading, 2>& sides) const {
    std::vector<Term> terms{{first, {}}, {second, {}}};
    auto add = [&](const Freedom& freedom, Body* body, double factor) {
        auto found = std::ranges::find(terms, body, &Term::body);
        Jacobian::Part& sum = (found == terms.end() ? terms.emplace_back(Term{body, {}}) : *found).part;
        Jacobian::Part part = Jacobian::part(freedom, *body, factor);
        sum.linear += part.linear;
        sum.angular += part.angular;
    };
    for (auto [side, factor] :
         {std::pair{sides[0].freedom, 1.0}, std::pair{sides[1].freedom, coupling->ratio}}) {
        add(side, side.first, -factor);
        add(side, side.second, factor);
    }
    return {{{terms[0].part, terms[1].part}}, {terms.begin() + 2, terms.end()}};
}

double Joint::echo(Body& ground) const {
    if (!coupling || !acts()) return 0;
    auto [row, carriers] = coupled_row(read_coupled(ground));
    double theirs = 0;
    for (const auto& [body, part] : carriers) {
        Jacobian alone{{part, {}}};
        // A link is as heavy as all that it must move, which may be much more than itself.
        if (!body->is_link) theirs += response(alone, alone, *body, ground);
    }
    return theirs > 0 ? theirs / response(row, row, *first, *second) : 0;
}

void Joint::aim_coupling(Constraint& constraint, const Solver& solver, Body& ground, const Timing& timing) {
    auto sides = read_coupled(ground);
    auto [jacobian, carriers] = coupled_row(sides);
    double error = sides[0].value + coupling->ratio * sides[1].value - coupling->constant;
    Row row{.freedom = sides[1].freedom, .correction = -timing.erp * error / timing.step_time};
    row.speed = row.correction;
    for (const auto& [body, part] : carriers) {
        row.speed -= dot(part.linear, body->now.velocity) + dot(part.angular, body->now.spin);
        if (!body->is_live() || body->is_asleep()) continue;
        body->joint_force += coupling->force * part.linear;
        px::actor::add_force(body->actor, single(coupling->force * part.linear), px::as_force, false);
        px::actor::add_torque(body->actor, single(coupling->force * part.angular), px::as_force, false);
    }
    measured_ = jacobian;
    constraint.add(jacobian, row, response(jacobian, jacobian, *first, *second), solver, timing.step_time);
}

// PhysX gives the load on the first body, about the second anchor.
Load Joint::core_load(const Solver& solver) {
    px::Vector force, torque;
    px::constraint::force(core_constraint, force, torque);
    Load its{-wide(force), -wide(torque)};
    if (!solver.temporal) return its;
    // The temporal solver of this version takes the force's moment off where it should cancel, so it is out
    // by twice that. And it leaves out the torque with which it keeps the force from turning a locked axis.
    Vec3 point = second->origin() * second_anchor;
    its.torque += 2 * cross(point - first->now.pose.position, its.force);
    lock_turning();
    Freedom pull{first, second, its.force, point};
    its.torque += within_locks(pull).parts[1].angular - pull.torque_axis(*second);
    return its;
}

// Along its axis, the link's joint gives the drive's effort less what its armature takes. Where a limit is in
// that sum too, the drive's law must do.
double Joint::link_effort(double step_time) const {
    const Freedom& freedom = on_link_->freedom;
    double speed = freedom.speed(&Rigid::next),
           before = freedom.speed(&Rigid::now) - freedom.speed(&Rigid::kick);
    double effort =
        dot(freedom.axis, freedom.point ? load.force : load.torque) + armature * (speed - before) / step_time;
    auto holds = [](const RuleRow& row) {
        return is_stop(row) && row.freedom.speed(&Rigid::next) < row.speed + 0.01;
    };
    if (on_link_->softness > 0 && std::ranges::any_of(rows_, holds))
        effort = (on_link_->speed - speed) / on_link_->softness;
    return std::clamp(effort, on_link_->min_force, on_link_->max_force);
}

void Joint::read_load(const Solver& solver, double step_time) {
    // PhysX would divide the impulse that it fell asleep with by the present sub-step.
    auto is_awake = [](const Body* body) { return body->is_live() && !body->is_asleep(); };
    if (acts() && std::ranges::none_of(bodies, is_awake)) return;
    load = {};
    if (!acts()) return;
    if (articulated) {
        load = {articulated_load.linear, articulated_load.angular};
        if (on_link_ && on_link_->is_actuator()) load.motor_effort = link_effort(step_time);
    } else if (core_constraint && core != Core::none && core != Core::rod) {
        load = core_load(solver);
    }
    for (const Constraint* constraint : {passive_.get(), actuated_.get()}) {
        if (!constraint) continue;
        Jacobian::Part its = constraint->load();
        double force = force_along(measured_.parts[1], its);
        if (constraint == actuated_.get()) load.motor_effort += force;
        if (coupling) coupling->force = force;
        load.force += its.linear;
        load.torque +=
            its.angular - cross(second->origin() * second_anchor - second->now.pose.position, its.linear);
    }
    first->joint_force += coupling ? coupling->force * measured_.parts[0].linear : -load.force;
    second->joint_force += load.force;
    auto actuator = std::ranges::find_if(rows_, &RuleRow::is_actuator);
    if (actuator == rows_.end()) return;
    if (actuator->stalled_effort != 0) load.motor_effort = actuator->stalled_effort;
    add_load(actuator->freedom, -load.motor_effort);
}

}  // namespace shim
