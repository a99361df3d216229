// From the bodies' states to those of links and coordinates, and back.
#include "articulated/articulation.h"

namespace physplug::spatial {
namespace {

// Of a velocity that was kept in floats, and summed along a chain.
constexpr float rounding = 1e-5f;

// Calls `visit(kept, now)` on each part of a body's state, while that gives true.
bool for_each_part(auto& state, const Body& body, auto visit) {
    return visit(state.centre, body.centre) && visit(state.rotation, body.rotation) &&
           visit(state.velocity, body.velocity) && visit(state.spin, body.spin);
}

}  // namespace

void Articulation::read_pose(Link& link) const {
    link.rotation = widened(body_of(link).rotation);
    link.axes = link.rotation;
    link.centre = centre_of(body_of(link)) - origin_;
}

void Articulation::read_base(Link& link) {
    const Body& body = body_of(link);
    read_pose(link);
    link.twist = Screw::twist(body.spin.as<double>(), body.velocity.as<double>(), link.centre);
    link.gain = {};
    link.move = body.kind == BodyKind::movable ? int(bases_.size()) : none;
    if (link.move != none) bases_.emplace_back();
}

// Tells if the last step of this solver left it so, and then its coordinate is known in full precision.
bool Articulation::read_link(Link& link) {
    const Body& body = body_of(link);
    const auto& state = world_->link_states_[link.id];
    link.mass = 1.0 / body.inverse_mass;
    link.moments = {1.0 / body.inverse_moments.x, 1.0 / body.inverse_moments.y, 1.0 / body.inverse_moments.z};
    link.gain = {};
    link.force = link.torque = {};
    link.twist.angular = body.spin.as<double>();
    mass_ += link.mass;
    if (link.kind == Kind::loose) {
        read_pose(link);
        Coordinate* c = &coordinates_[link.tip - 5];
        for (int k = 0; k < 3; ++k) {
            c[k].start(0, coordinates(body.velocity)[k], 0);
            c[k + 3].start(0, coordinates(body.spin)[k], coordinates(state.acceleration)[k]);
        }
    } else {
        Joint& joint = *(link.joint = &world_->joints_[link.joint_id]);
        sway_rate_ = std::max<double>(sway_rate_, joint.sway_rate);
        if (link.kind != Kind::weld) {
            Coordinate& c = coordinates_[link.tip];
            const bool slides = link.kind == Kind::slider;
            c.start(slides ? state.position : angle_of(link.joint_id), state.speed, state.acceleration.x);
            c.drive = slides ? &joint.linear : &joint.angular;
            c.servo = joint.has_servo ? &world_->servos_[link.joint_id] : nullptr;
        }
    }
    return state.step + 1 == world_->step_count_ && state.joint == link.joint_id &&
           (link.kind != Kind::weld || state.speed == 0) &&
           for_each_part(state, body, [](const auto& kept, const auto& now) {
               return std::memcmp(&kept, &now, sizeof now) == 0;
           });
}

// Tells if they are all closed.
bool Articulation::read_joints() {
    for (Link& link : links_) {
        if (link.parent == none) continue;
        const Link& parent = links_[link.parent];
        read_pose(link);
        link.axis = parent.axes(link.local_axis);
        link.anchor = link.centre + link.axes(link.arm);
        Point gap = link.anchor - parent.centre - parent.axes(link.parent_arm);
        if (link.kind == Kind::slider)
            gap -= (coordinates_[link.tip].position = dot(gap, link.axis)) * link.axis;
        const double tolerated = tolerated_opening * pair_size(body_of(link), body_of(parent));
        if (!(dot(gap, gap) <= tolerated * tolerated)) return false;
    }
    return std::ranges::all_of(closures_, [&](Closure& closure) { return place_closure(closure); });
}

// Tells if some body has a jolt: a motion that its joint does not allow, or that an impulse has added.
bool Articulation::read_velocities() {
    bool is_jolted = false;
    for (std::size_t i = 0; i < links_.size(); ++i) {
        Link& link = links_[i];
        const Body& body = body_of(link);
        const auto kick = world_->kick_of(link.id);
        const Screw own = sums_[i] = Screw::twist((body.spin - kick.spin).as<double>(),
                                                  (body.velocity - kick.velocity).as<double>(), link.centre);
        if (link.kind == Kind::base) continue;
        if (link.kind == Kind::loose) {
            link.twist = own;
            const Point v = own.velocity_at(link.centre), w = own.angular;
            for (int k = link.tip - 5; double part : {v.x, v.y, v.z, w.x, w.y, w.z})
                coordinates_[k++].speed = part;
        } else {
            link.twist = links_[link.parent].twist;
            const Screw relative = own - sums_[link.parent];
            if (link.kind == Kind::hinge) {
                const double speed = coordinates_[link.tip].speed = dot(relative.angular, link.axis);
                link.twist += Screw::twist(speed * link.axis, {}, link.anchor);
            } else if (link.kind == Kind::slider) {
                const double speed = coordinates_[link.tip].speed =
                    dot(relative.velocity_at(link.anchor), link.axis);
                link.twist.linear += speed * link.axis;
            }
        }
        const Vec jolt = body.velocity - link.twist.velocity_at(link.centre).as<float>(),
                  spin_jolt = body.spin - link.twist.angular.as<float>();
        is_jolted |=
            dot(jolt, jolt) + dot(spin_jolt, spin_jolt) >
            rounding * rounding * (1 + dot(body.velocity, body.velocity) + dot(body.spin, body.spin));
    }
    return is_jolted;
}

bool Articulation::load(World& world, const Island& island, Outcome<Space>& outcome, int* link_by_body) {
    world_ = &world;
    outcome_ = &outcome;
    link_by_body_ = link_by_body;
    if (!fit_to(island)) return false;

    origin_ = centre_of(world.bodies_[island.bodies[0]]);
    mass_ = sway_rate_ = 0;
    bases_.clear();
    bool is_as_left = true;
    for (int index = 0, moves = 0; Link& link : links_) {
        link_by_body_[link.id] = index++;
        if (link.kind == Kind::base) {
            read_base(link);
        } else {
            link.move = moves++;
            is_as_left &= read_link(link);
        }
    }
    is_as_left &= bases_.empty();
    if (!is_as_left && !read_joints()) return false;

    outcome.moves.resize(island.bodies.size());
    outcome.late_touches.clear();
    for_each_loop_load([](JointLoad& load) { load = {}; });
    meetings_.clear();
    for (int id : island.contacts) {
        const Contact& contact = world.contacts_[id];
        Meeting& meeting = meetings_.emplace_back(id);
        meeting.a = link_for(contact.body_a);
        meeting.b = link_for(contact.body_b);
        meeting.is_reported = contact.count > 0;
    }
    for (Link& link : std::span(links_).subspan(forest_size_)) read_base(link);
    sums_.resize(links_.size());
    is_jolted_ = !is_as_left && read_velocities();
    return true;
}

void Articulation::place_body(const Link& link, Body& body) const {
    split(origin_ + link.centre, body.centre, body.centre_low);
    body.rotation = link.rotation.as<float>();
    body.velocity = link.twist.velocity_at(link.centre).as<float>();
    body.spin = link.twist.angular.as<float>();
}

// A copy of its body, as it is in this kick.
const Body& Articulation::placed_body(Link& link) {
    if (link.move == none) return body_of(link);
    Body& body = link.kind == Kind::base ? bases_[link.move] : outcome_->moves[link.move].body;
    if (!std::exchange(link.is_placed, true)) place_body(link, body = body_of(link));
    return body;
}

void Articulation::store_link(const Link& link, double per_second) {
    auto& move = outcome_->moves[link.move];
    const Body& start = body_of(link);
    move.id = link.id;
    place_body(link, move.body);
    move.moved = between_centres(start, move.body);
    const Turning turn = link.rotation * start.rotation.as<double>().inverse();
    const double square = dot(turn.v, turn.v);
    move.turned = (square < 0.01 ? std::copysign(2 + square * (1 / 3.0 + 0.15 * square), turn.w) * turn.v
                                 : rotation_vector(turn))
                      .as<float>();

    auto& state = world_->link_states_[link.id];
    state.step = world_->step_count_;
    state.joint = link.joint_id;
    for_each_part(state, move.body, [](auto& kept, const auto& now) { return kept = now, true; });
    const auto acceleration = [&](int k) { return float(coordinates_[link.tip - k].acceleration); };
    if (link.kind == Kind::loose) {
        state.acceleration = {acceleration(2), acceleration(1), acceleration(0)};
        return;
    }
    Joint& joint = *link.joint;
    const bool is_weld = link.kind == Kind::weld;
    state.position = is_weld ? joint.angular.lower : coordinates_[link.tip].position;
    state.speed = is_weld ? 0 : coordinates_[link.tip].speed;
    state.acceleration = {is_weld ? 0 : acceleration(0), 0, 0};
    joint.load.force = (per_second * link.force).as<float>();
    joint.load.torque = (per_second * link.torque).as<float>();
    joint.load.motor_effort *= float(per_second);
    if (link.kind != Kind::slider) joint.angle = float(joint.precise_angle = state.position);
}

void Articulation::store(float dt) {
    const double per_second = 1.0 / dt;
    for (const Link& link : links_) {
        if (link.kind != Kind::base) store_link(link, per_second);
    }
    for_each_loop_load([&](JointLoad& load) {
        load = {float(per_second) * load.force, 0, float(per_second) * load.torque};
    });
    for (const Meeting& meeting : meetings_) {
        Contact& contact = world_->contacts_[meeting.id];
        contact.impulse = float(meeting.impulse);
        // The next step must see if it has begun or ceased to bind, and by how many points.
        if (meeting.has_changed) contact.tolerance = -1;
        if (!(meeting.impulse > 0)) continue;
        Touch touch = meeting.first_touch;
        touch.normal = unit(((1 / meeting.impulse) * meeting.push).as<float>());
        touch.impulse = float(length(meeting.push));
        outcome_->pushes.push_back({meeting.id, touch, meeting.friction.as<float>()});
    }
}

}  // namespace physplug::spatial
