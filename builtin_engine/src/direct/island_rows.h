// The direct solver's rows: where they come from, and where their impulses go.
#pragma once

#include "continuous/sweep.h"
#include "direct/island.h"

namespace physplug {

// A rigid row is this many times as stiff as its island is heavy, but doubles must still see its own mass.
// Contacts are often more than are needed, and then settle sooner if they are less stiff.
inline constexpr double joint_rigidity = 1e4, normal_rigidity = 1e3, friction_rigidity = 1e2,
                        most_rigidity = 1e12;
// What stops a motor that has no bound on its effort must be stiffer.
inline constexpr double stalling_rigidity = 1e5;
// Per second, as a share of the bodies' size.
inline constexpr double speed_tolerance = 1e-5;
// In one move, in radians. A swing about a joint errs in energy by about an eighth of the square.
inline constexpr double max_turn_in_move = 0.3, max_swing_in_move = 0.15;

template <class Space>
void IslandSolver<Space>::load(World& world, const Island& island) {
    world_ = &world;
    is_coupled_ = island.is_coupled;
    newton_.typical_speed = 1;  // a repair must not see that of whatever this thread solved last
    dynamic_count_ = int(island.bodies.size());
    world.list_links(island, node_by_body_, links_);
    Elimination& pattern = newton_.matrix.pattern;
    pattern.analyse(dynamic_count_, links_, std::numeric_limits<int>::max());
    for (auto& [body, node] : node_by_body_) node = pattern.rank_of(node);

    nodes_.clear();
    velocities_.clear();
    joints_.clear();
    contacts_.clear();
    late_touches_.clear();
    const Frame origin(world.bodies_[0]);
    nodes_.resize(dynamic_count_, {0, {}, origin, origin});
    for (const auto& [body, node] : node_by_body_) nodes_[node].id = body;
    for (int id : island.joints) state_of_joint(id);
    for (std::size_t i = 0; i < island.joints.size(); ++i) {
        for (int k = 0; k < 2 && joints_[i].joint->kind == Space::gear; ++k) {
            const int id = joints_[i].joint->geared[k];
            int found = int(std::ranges::find(island.joints, id) - island.joints.begin());
            if (found == int(island.joints.size())) joints_[found = state_of_joint(id)].is_solved = false;
            joints_[i].geared[k] = found;
        }
    }
    is_elastic_ = false;
    for (int id : island.contacts) {
        const Contact& contact = world.contacts_[id];
        contacts_.push_back({id, node_of(contact.body_a), node_of(contact.body_b),
                             pair_size(world.bodies_[contact.body_a], world.bodies_[contact.body_b]),
                             contact.count > 0});
        is_elastic_ |= contact.restitution > 0;
    }
    weigh();
    for (JointState& state : joints_) {
        if (state.servo) start_rotors(state);
    }
}

template <class Space>
int IslandSolver<Space>::node_of(int body) {
    const auto found = std::ranges::lower_bound(node_by_body_, std::pair(body, 0));
    if (found != node_by_body_.end() && found->first == body) return found->second;
    node_by_body_.insert(found, {body, int(nodes_.size())});
    nodes_.push_back(nodes_[0]);
    nodes_.back().id = body;
    return int(nodes_.size()) - 1;
}

template <class Space>
int IslandSolver<Space>::state_of_joint(int id) {
    Joint& joint = world_->joints_[id];
    joints_.push_back({.joint = &joint,
                       .servo = joint.has_servo ? &world_->servos_[id] : nullptr,
                       .a = node_of(joint.body_a),
                       .b = node_of(joint.body_b),
                       .size = pair_size(world_->bodies_[joint.body_a], world_->bodies_[joint.body_b]),
                       .angle = joint.angle});
    return int(joints_.size()) - 1;
}

// Fills in the nodes, and measures the island.
template <class Space>
void IslandSolver<Space>::weigh() {
    mass_ = inertia_ = applied_force_ = applied_torque_ = 0;
    Point moment{};
    for (Node& node : nodes_) {
        const bool is_own = int(velocities_.size()) < dynamic_count_;
        const Body& body = node.body = world_->bodies_[node.id];
        node.next = node.frame = Frame(body);
        node.inverse_mass = is_own ? Rigid::inverse_masses(body) : Twist{};
        node.tumbles = N == 6 && !is_coupled_;
        for (int k = 0; k < N; ++k) {
            node.mass[k] = node.inverse_mass[k] > 0 ? 1 / node.inverse_mass[k] : 1;
            node.tumbles &= node.inverse_mass[k] > 0;
            if (k >= linear_freedoms && node.inverse_mass[k] > 0) inertia_ += node.mass[k];
        }
        // A ball or a disc is the same however it is turned.
        node.max_turn = body.reach < 0.01f * body.thickness ? infinity : max_turn_in_move;
        velocities_.push_back(
            node.frame.twist(body.velocity.template as<double>(), Rigid::widened(body.spin)));
        if (!is_own) continue;
        mass_ += node.mass[0];
        moment += node.mass[0] * (node.frame.centre - nodes_[0].frame.centre);
        applied_force_ += length(body.force);
        applied_torque_ += length(body.torque);
    }
    const Point middle = nodes_[0].frame.centre + (1 / mass_) * moment;
    for (const Node& node : std::span(nodes_).first(dynamic_count_))
        inertia_ += node.mass[0] * dot(node.frame.centre - middle, node.frame.centre - middle);
    double lever = 0, gearing = 1;

    for (JointState& state : joints_) {
        const Joint& joint = *state.joint;

        state.levers_a = nodes_[state.a].frame.levers(joint.anchor_a);
        state.levers_b = nodes_[state.b].frame.levers(joint.anchor_b);
        for (const auto& [index, levers] :
             {std::pair(state.a, state.levers_a), std::pair(state.b, state.levers_b)}) {
            const double longest = Rigid::spin_size(levers);
            double& most = nodes_[index].max_turn;
            most = std::min(most, longest > 0.01 * state.size ? max_swing_in_move
                                  : N == 6                    ? max_turn_in_move
                                                              : infinity);
            if (index < dynamic_count_) lever = std::max(lever, longest);
        }
        if (joint.kind >= Space::pulley && joint.ratio != 0) {
            const double square = double(joint.ratio) * joint.ratio;
            gearing = std::min(gearing * std::max(square, 1 / square), 1e4);
        }
    }
    inertia_ = gearing * (inertia_ + mass_ * lever * lever);
    mass_ *= gearing;
    has_unbounded_motor_ = std::ranges::any_of(joints_, [&](const JointState& state) {
        return is_unbounded(state.joint->driven(), state.joint->kind != Space::slider);
    });
}

// What would take the whole island to a motor's speed, and a little more.
template <class Space>
double IslandSolver<Space>::speeding_impulse(const Drive& drive, bool turns) const {
    return (turns ? inertia_ : mass_) * (std::abs(drive.speed) + 1);
}

// Whether a motor is as good as rigid.
template <class Space>
bool IslandSolver<Space>::is_unbounded(const Drive& drive, bool turns) const {
    return double(drive.max_effort) * world_->usual_dt_ > 40 * speeding_impulse(drive, turns);
}

// Brings the contacts up to date for a move of `h`, which may be 0.
template <class Space>
void IslandSolver<Space>::find_contacts(double h) {
    for (ContactState& state : contacts_) {
        const Contact& contact = world_->contacts_[state.id];
        const Body &a = nodes_[state.a].body, &b = nodes_[state.b].body;
        state.ahead = 0;
        if (World::leads(contact) &&
            (Rigid::is_ahead(contact) || !(World::drift(contact, a, b) <= contact.tolerance)))
            world_->find_points(state.id, a, b, float(h), false);
    }
    for (ContactState& state : contacts_)
        state.patch =
            Rigid::patch_of(world_->contacts_[state.id], nodes_[state.a].body, nodes_[state.b].body);
    if (h == 0) return;
    for (ContactState& state : contacts_) look_ahead(state, h, velocities_);
}

// If a pair will meet in this move, takes its points from where it does. If it only seems that it will, as
// when one passes the other's corner, drops them. Tells if it found a meeting.
template <class Space>
bool IslandSolver<Space>::look_ahead(ContactState& state, double h, std::span<const Twist> velocities) {
    Contact& contact = world_->contacts_[state.id];
    if (!World::leads(contact) || state.ahead > 0) return false;
    const Node* ends[] = {&nodes_[state.a], &nodes_[state.b]};
    const Twist speeds[] = {velocities[state.a], velocities[state.b]};
    const auto speed_at = [&](const typename Rigid::Patch& patch, int i, const Frame& a, const Frame& b) {
        return dot(patch.normal, b.linear(speeds[1]) + cross(b.angular(speeds[1]), patch.arm_b[i]) -
                                     a.linear(speeds[0]) - cross(a.angular(speeds[0]), patch.arm_a[i]));
    };
    const double pace = h * (length(ends[1]->frame.linear(speeds[1]) - ends[0]->frame.linear(speeds[0])) +
                             Rigid::spin_size(speeds[0]) * ends[0]->body.reach +
                             Rigid::spin_size(speeds[1]) * ends[1]->body.reach);
    const float graze = graze_depth * pair_scale(ends[0]->body, ends[1]->body);
    bool seems_to_meet = false, touches = false;
    for (int i = 0; i < state.patch.count; ++i) {
        touches |= state.patch.gap[i] < graze;
        seems_to_meet |=
            state.patch.gap[i] + h * speed_at(state.patch, i, ends[0]->frame, ends[1]->frame) < 0;
    }
    const auto &convex_a = world_->pieces_[contact.piece_a].convex,
               &convex_b = world_->pieces_[contact.piece_b].convex;
    const bool is_convex = World::is_convex(convex_a);
    const double margin = world_->margin_of(ends[0]->body, ends[1]->body);
    if (is_convex && state.patch.count > 0 ? touches || !seems_to_meet : pace < margin) return false;
    if (state.patch.count == 0 &&
        pace + World::drift(contact, ends[0]->body, ends[1]->body) < contact.tolerance)
        return false;

    const auto velocity_of = [&](int k) {
        Body body = ends[k]->body;
        body.velocity = ends[k]->frame.linear(speeds[k]).template as<float>();
        body.spin = Rigid::narrowed(ends[k]->frame.angular(speeds[k]));
        return body;
    };
    Body a = velocity_of(0), b = velocity_of(1);
    const double time =
        h * time_of_meeting<Space>(a, convex_a, b, convex_b, float(h), 0.25f * graze, 0.25f * graze);
    if (!(time < h)) {
        if (is_convex) state.patch.count = 0;
        return false;
    }
    Frame frames[] = {ends[0]->frame, ends[1]->frame};
    for (int k = 0; k < 2; ++k) {
        Twist move{};
        move.add(time, speeds[k]);
        frames[k].advance(move);
        frames[k].place(k ? b : a);
    }
    world_->find_points(state.id, a, b, float(h), false);
    contact.tolerance = -1;
    for (ContactState& each : contacts_) {
        const Contact& link = world_->contacts_[each.id];
        if (link.piece_a != contact.piece_a || link.piece_b != contact.piece_b) continue;
        each.patch = Rigid::patch_of(link, a, b);
        each.ahead = time;
        for (int i = 0; i < each.patch.count; ++i)
            each.patch.gap[i] -= time * speed_at(each.patch, i, frames[0], frames[1]);
    }
    return state.patch.count > 0;
}

// Pulleys and gears hold  first + ratio * second = total.  They give the second, with the sum for its value,
// and then the first, with no role.
template <class Space>
template <class Visit>
void IslandSolver<Space>::for_each_coordinate(const JointState& state, Frame Node::* frame, Visit visit) {
    Joint& joint = *state.joint;
    const auto angle_of = [&](const JointState& s) {
        return frame == &Node::frame
                   ? s.angle
                   : Joints::angle(*s.joint, nodes_[s.a].*frame, nodes_[s.b].*frame, s.angle);
    };
    if (joint.kind < Space::pulley) {
        return Joints::for_each(joint, nodes_[state.a].*frame, nodes_[state.b].*frame, angle_of(state),
                                [&](const Coordinate& c, Role role) { visit(c, &role, state.a, state.b); });
    }
    Coordinate parts[2];
    int ends[2][2] = {{none, state.a}, {none, state.b}};
    for (int k = 0; k < 2; ++k) {
        if (joint.kind == Space::gear) {
            const JointState& geared = joints_[state.geared[k]];
            ends[k][0] = geared.a;
            ends[k][1] = geared.b;
            parts[k] = Joints::geared(*geared.joint, nodes_[geared.a].*frame, nodes_[geared.b].*frame,
                                      angle_of(geared));
        } else {
            const Frame& at = nodes_[ends[k][1]].*frame;
            const Point arm = at.arm_to(k ? joint.anchor_b : joint.anchor_a);
            const Point rope = at.centre - joint.ground[k].template as<double>() -
                               joint.ground_low[k].template as<double>() + arm;
            parts[k] =
                Coordinate::along((length(rope) > 0 ? 1 / length(rope) : 0) * rope, {}, arm, length(rope));
        }
    }
    parts[1] = parts[1].scaled(joint.ratio);
    parts[1].value += parts[0].value - joint.total;
    const Role role{Role::lock, joint.lock_force};
    visit(parts[1], &role, ends[1][0], ends[1][1]);
    visit(parts[0], nullptr, ends[0][0], ends[0][1]);
}

template <class Space>
void IslandSolver<Space>::add_row(const Use& use, int a, int b) {
    uses_.push_back(use);
    newton_.rows.push_back({int(newton_.entries.size()), 0, 0, 0, speed_tolerance * use.size});
    add_entries(use.coordinate, a, b);
}

// To the last row.
template <class Space>
void IslandSolver<Space>::add_entries(const Coordinate& coordinate, int a, int b) {
    Row& row = newton_.rows.back();
    double inverse_mass = row.mass > 0 ? 1 / row.mass : 0;
    const auto add = [&](int index, Point linear, Turn angular) {
        if (index == none) return;
        const Node& node = nodes_[index];
        Twist jacobian = node.frame.twist(linear, angular);
        for (int k = 0; k < N; ++k) {
            inverse_mass += jacobian[k] * jacobian[k] * node.inverse_mass[k];
            if (node.inverse_mass[k] == 0)
                row.prescribed += std::exchange(jacobian[k], 0) * velocities_[index][k];
        }
        if (index >= dynamic_count_) return;
        newton_.entries.push_back({jacobian, index});
        ++row.entry_count;
    };
    add(a, -coordinate.n, -coordinate.a);
    add(b, coordinate.n, coordinate.b);
    row.mass = inverse_mass > 0 ? 1 / inverse_mass : 0;
}

template <class Space>
void IslandSolver<Space>::add_drive(Use use, Drive& drive, int a, int b) {
    const Coordinate own = use.coordinate;
    const auto add = [&](Kind kind, float& force, double sign, double zero) {
        use.coordinate = own.scaled(sign);
        use.coordinate.value -= sign * zero;
        use.kind = kind;
        use.stored = &force;
        use.force = force;
        use.sign = sign;
        add_row(use, a, b);
    };
    if (drive.stiffness + drive.damping > 0) add(Kind::spring, drive.spring_force, 1, 0);
    if (drive.max_effort > 0) add(Kind::motor, drive.motor_force, 1, 0);
    if (drive.lower > -infinity)
        add(drive.lower < drive.upper ? Kind::limit : Kind::lock, drive.lower_force, 1, drive.lower);
    if (drive.upper < infinity && drive.lower < drive.upper)
        add(Kind::limit, drive.upper_force, -1, drive.upper);
}

template <class Space>
void IslandSolver<Space>::add_joint_rows(int index) {
    JointState& state = joints_[index];
    state.first_row = state.end_row = int(uses_.size());
    if (!state.is_solved) return;
    int count = 0, served = 0;
    for_each_coordinate(state, &Node::frame, [&](const Coordinate& c, const Role* role, int a, int b) {
        if (!role) return add_entries(c, a, b);
        Use use{c,
                Kind::lock,
                c.is_angle ? 1 : state.size,
                role->force,
                role->force ? *role->force : 0,
                role->drive,
                index,
                count++};
        if (role->kind == Role::driven) return add_drive(use, *role->drive, a, b);
        if (role->kind == Role::served) {
            use.axis = served++;
            return add_servo_rows(use, a, b);
        }
        constexpr Kind kinds[] = {Kind::lock,     Kind::lock, Kind::spring,
                                  Kind::steering, Kind::pull, Kind::sway};
        use.kind = kinds[role->kind];
        if (use.kind == Kind::pull) {
            if (int(uses_.size()) == state.first_row || uses_.back().drive != use.drive)
                newton_.cones.push_back({int(uses_.size()), 0});
            ++newton_.cones.back().row_count;
        }
        add_row(use, a, b);
    });
    state.end_row = int(uses_.size());
}

// A row for each point, and friction at the middle of the load, as in the soft solver.
template <class Space>
void IslandSolver<Space>::add_contact_rows(int index) {
    ContactState& state = contacts_[index];
    Contact& contact = world_->contacts_[state.id];
    const auto& patch = state.patch;
    state.first_row = int(uses_.size());
    state.cone = none;
    if (patch.count == 0) return;
    const double least = *std::min_element(patch.gap, patch.gap + patch.count), band = 0.01 * state.size;
    double weights[Rigid::max_points], load = 0, sum = 0, spread = 0;
    Point arm_a{}, arm_b{};
    for (int i = 0; i < patch.count; ++i) load += contact.normal_force[i];
    for (int i = 0; i < patch.count; ++i) {
        add_row({Coordinate::along(patch.normal, patch.arm_a[i], patch.arm_b[i], patch.gap[i]), Kind::normal,
                 state.size, contact.normal_force + i, contact.normal_force[i], nullptr, index},
                state.a, state.b);
        weights[i] = load > 0 ? contact.normal_force[i] : std::max(1 - (patch.gap[i] - least) / band, 0.0);
        sum += weights[i];
        arm_a += weights[i] * patch.arm_a[i];
        arm_b += weights[i] * patch.arm_b[i];
    }
    if (!(contact.friction > 0 && sum > 0)) return;
    arm_a = (1 / sum) * arm_a;
    arm_b = (1 / sum) * arm_b;
    for (int i = 0; i < patch.count; ++i)
        spread += weights[i] * dot(patch.arm_b[i] - arm_b, patch.arm_b[i] - arm_b);
    state.cone = int(newton_.cones.size());
    newton_.cones.push_back({int(uses_.size()), 0, 0, contact.friction, state.first_row, patch.count});
    for (const Coordinate& slip : Rigid::slips(patch.normal, arm_a, arm_b, std::sqrt(spread / sum))) {
        if (slip.is_angle && patch.count == 1) continue;
        add_row(
            {slip, Kind::friction, state.size, nullptr, Rigid::friction_force(contact, slip), nullptr, index},
            state.a, state.b);
        ++newton_.cones.back().row_count;
    }
    newton_.rows[newton_.cones.back().first_row].prescribed -= contact.surface_speed;
}

template <class Space>
void IslandSolver<Space>::build_rows() {
    uses_.clear();
    newton_.rows.clear();
    newton_.entries.clear();
    newton_.cones.clear();
    for (int i = 0; i < int(joints_.size()); ++i) add_joint_rows(i);
    for (int i = 0; i < int(contacts_.size()); ++i) add_contact_rows(i);
}

template <class Space>
double IslandSolver<Space>::rigidity(const Row& row, const Use& use) const {
    const double whole =
        use.kind == Kind::normal ? (has_unbounded_motor_ ? stalling_rigidity : normal_rigidity) * mass_
        : use.kind == Kind::friction
            ? friction_rigidity * mass_
            : joint_rigidity * std::max(use.coordinate.is_angle ? inertia_ : mass_, row.mass);
    return std::min(whole, most_rigidity * row.mass);
}

// Makes a row rigid between two bounds, carrying nothing. One that can move nothing is left out.
template <class Space>
void IslandSolver<Space>::set_row(int index, double bias, double low, double high) {
    Row& row = newton_.rows[index];
    row.stiffness = rigidity(row, uses_[index]);
    row.bias = bias;
    row.low = row.mass > 0 ? low : 0;
    row.high = row.mass > 0 ? high : 0;
    row.carried = row.impulse = 0;
    row.state = row.low < 0 && row.high > 0 ? State::free : State::low;
}

// Adds the rows' impulses to the step's loads. If they took some time, they are also the next guess.
template <class Space>
void IslandSolver<Space>::keep_forces(double duration) {
    for (const ContactState& state : contacts_) {
        if (duration > 0) World::clear_forces(world_->contacts_[state.id]);
    }
    for (std::size_t i = 0; i < uses_.size(); ++i) {
        const Use& use = uses_[i];
        const Row& row = newton_.rows[i];
        const double impulse =
            row.state == State::in_cone ? row.impulse : std::clamp(row.impulse, row.low, row.high);
        if (duration > 0 && use.stored) *use.stored = float(impulse / duration);
        if (use.kind == Kind::rotor)
            joints_[use.owner].speeds[use.axis] =
                duration > 0 ? row.speed : joints_[use.owner].speeds[use.axis] - impulse / row.stiffness;
        if (impulse == 0) continue;
        if (use.kind == Kind::friction) {
            contacts_[use.owner].friction += impulse * use.coordinate.n;
            if (duration > 0)
                Rigid::add_friction_force(world_->contacts_[contacts_[use.owner].id], use.coordinate,
                                          impulse / duration);
        } else if (use.kind == Kind::normal) {
            ContactState& state = contacts_[use.owner];
            if (state.impulse == 0) report(state);
            state.impulse += impulse;
            state.push += impulse * use.coordinate.n;
        } else if (JointState& state = joints_[use.owner];
                   use.kind == Kind::motor || use.kind == Kind::actuator || use.kind == Kind::governor) {
            state.effort += impulse;
        } else {
            const Coordinate& c = use.coordinate;
            state.force += impulse * c.n;
            if (c.is_angle) state.torque += impulse * c.b;
        }
    }
}

template <class Space>
void IslandSolver<Space>::release_contacts() {
    for (const ContactState& state : contacts_) {
        Contact& contact = world_->contacts_[state.id];
        contact.impulse = float(state.impulse);
        // The next step must see if it has begun or ceased to bind.
        if (World::leads(contact)) contact.tolerance = -1;
    }
}

template <class Space>
void IslandSolver<Space>::report(ContactState& state) {
    const Contact& contact = world_->contacts_[state.id];
    state.first_touch = world_->describe(contact, nodes_[state.a].body, nodes_[state.b].body);
    if (!std::exchange(state.is_reported, true) && world_->is_watched(contact))
        late_touches_.emplace_back(state.id, state.first_touch);
}

}  // namespace physplug
