// From an island's bodies and joints to links and coordinates, and back.
#include "articulated/articulation.h"

namespace physplug::spatial {
namespace {

// The work grows with the cube of a chain's length, and the direct solver's only in step with it.
constexpr std::size_t max_depth = 64;
// A joint that is more open than this share of its bodies' size is left to the direct solver to close.
constexpr float tolerated_opening = 0.01f;
constexpr double weld_slop = 1e-3;
// Of a velocity that was kept in floats, and summed along a chain.
constexpr float rounding = 1e-5f;

// One step of Newton's method is exact for what was a unit in floats.
Turning widened(Quat q) {
    const Turning wide = q.as<double>();
    return wide.scaled(1.5 - 0.5 * wide.norm());
}

}  // namespace

int Articulation::add_link(int id, Kind kind) {
    const Body& body = world_->bodies_[id];
    link_by_body_[id] = int(links_.size());
    Link& link = links_.emplace_back(kind, id);
    link.rotation = widened(body.rotation);
    link.axes = link.rotation;
    link.centre = centre_of(body) - origin_;
    if (kind == Kind::base) {
        link.twist = Screw::twist(body.spin.as<double>(), body.velocity.as<double>(), link.centre);
        if (body.kind == BodyKind::movable) {
            link.move = int(bases_.size());
            bases_.push_back(body);
        }
    } else {
        link.mass = 1.0 / body.inverse_mass;
        link.moments = {1.0 / body.inverse_moments.x, 1.0 / body.inverse_moments.y,
                        1.0 / body.inverse_moments.z};
        link.move = int(outcome_->moves.size());
        outcome_->moves.push_back({id, body});
        mass_ += link.mass;
    }
    for (int k = 0; k < 6 && kind == Kind::loose; ++k) {
        link.tip = matrix_.add(link.tip);
        coordinates_.emplace_back().link = link_by_body_[id];
    }
    return link_by_body_[id];
}

// The map is never cleared, so an entry counts only if its link agrees.
int Articulation::link_of(int body) {
    const int index = link_by_body_[body];
    if (std::size_t(index) < links_.size() && links_[index].id == body) return index;
    return world_->bodies_[body].kind == BodyKind::dynamic ? none : add_link(body, Kind::base);
}

bool Articulation::grow(int parent_index, int joint_id, int id) {
    if (link_of(id) != none) return false;  // a loop
    Joint& joint = world_->joints_[joint_id];
    const Body &body = world_->bodies_[id], &above = world_->bodies_[links_[parent_index].id];
    const bool slides = joint.kind == slider, is_second = joint.body_b == id;
    Drive& drive = slides ? joint.linear : joint.angular;
    const int index = add_link(id, slides ? Kind::slider : Kind::hinge);
    Link& link = links_[index];
    const Link& parent = links_[parent_index];
    link.parent = parent_index;
    link.tip = parent.tip;
    link.joint = &joint;
    link.sign = is_second ? 1 : -1;
    const Turning outer = widened(is_second ? joint.frame_a : joint.frame_b),
                  inner = widened(is_second ? joint.frame_b : joint.frame_a);
    link.rest = outer * inner.inverse();
    link.local_axis = link.sign * Axes<double>(outer).x;
    link.parent_arm = (is_second ? joint.anchor_a : joint.anchor_b).as<double>() -
                      above.local_centre.as<double>() - link.sign * joint.gap_offset.as<double>();
    link.arm = (is_second ? joint.anchor_b : joint.anchor_a).as<double>() - body.local_centre.as<double>();
    links_[parent_index].span = std::max(parent.span, dot(link.parent_arm, link.parent_arm));
    sway_rate_ = std::max<double>(sway_rate_, joint.sway_rate);
    link.axis = parent.axes(link.local_axis);
    link.anchor = link.centre + link.axes(link.arm);

    Point gap = link.anchor - parent.centre - parent.axes(link.parent_arm);
    double position = slides ? dot(gap, link.axis) : joint.precise_angle;
    if (slides) gap -= position * link.axis;
    if (!slides && float(position) != joint.angle) position = world_->joint_angle(joint_id);
    const double tolerated = tolerated_opening * pair_size(body, above);
    if (!(dot(gap, gap) <= tolerated * tolerated)) return false;

    if (!slides && drive.lower == drive.upper && std::abs(position - drive.lower) < weld_slop) {
        link.kind = Kind::weld;
        if (drive.lower != 0)
            link.rest = normalised(turning_by(double(drive.lower) * link.local_axis)) * link.rest;
        return true;
    }
    link.tip = matrix_.add(link.tip);
    Coordinate& coordinate = coordinates_.emplace_back();
    coordinate.link = index;
    coordinate.position = position;
    coordinate.acceleration = world_->accelerations_[id].x;
    coordinate.drive = &drive;
    coordinate.servo = joint.has_servo ? &world_->servos_[joint_id] : nullptr;
    return matrix_.path_to(link.tip).size() <= max_depth;
}

// Adds all that hangs on the links from `first` on.
bool Articulation::grow_from(std::size_t first) {
    bool is_tree = true;
    for (std::size_t i = first; is_tree && i < links_.size(); ++i) {
        if (links_[i].kind == Kind::base) continue;
        world_->graph_.joints.for_each_on(links_[i].id, [&](int id, int other) {
            const Joint& joint = world_->joints_[id];
            if (is_tree && &joint != links_[i].joint && joint.kind != gear && world_->graph_.joints[id].binds)
                is_tree = grow(int(i), id, other);
        });
    }
    return is_tree;
}

bool Articulation::add_gears(const Island& island) {
    for (int id : island.joints) {
        Joint& joint = world_->joints_[id];
        if (joint.kind != gear) continue;
        int ends[2];
        for (int k = 0; k < 2; ++k) {
            const auto found = std::ranges::find(links_, &world_->joints_[joint.geared[k]], &Link::joint);
            if (found == links_.end() || found->kind == Kind::weld) return false;
            ends[k] = found->tip;
        }
        joint.load = {};
        gearings_.push_back({&joint, ends[0], ends[1]});
    }
    return true;
}

bool Articulation::load(World& world, const Island& island, Outcome<Space>& outcome) {
    bool has_servo = false;
    for (int id : island.joints) {
        const Joint& joint = world.joints_[id];
        if (joint.kind != hinge && joint.kind != slider && joint.kind != gear) return false;
        has_servo |= joint.has_servo;
    }
    const auto turns_freely = [&](int id) {
        const Vec inverse = world.bodies_[id].inverse_moments;
        return inverse.x > 0 && inverse.y > 0 && inverse.z > 0;
    };
    if (!has_servo || !std::ranges::all_of(island.bodies, turns_freely)) return false;

    world_ = &world;
    outcome_ = &outcome;
    origin_ = centre_of(world.bodies_[island.bodies[0]]);
    mass_ = sway_rate_ = 0;
    outcome.moves.clear();
    outcome.late_touches.clear();
    links_.clear();
    bases_.clear();
    coordinates_.clear();
    meetings_.clear();
    gearings_.clear();
    matrix_.clear();
    grown_to(link_by_body_, int(world.bodies_.size()));

    for (int id : island.joints) {
        const Joint& joint = world.joints_[id];
        const bool from_a = world.bodies_[joint.body_a].kind != BodyKind::dynamic;
        if (joint.kind == gear || (!from_a && world.bodies_[joint.body_b].kind == BodyKind::dynamic))
            continue;
        const int base = link_of(from_a ? joint.body_a : joint.body_b);
        if (!grow(base, id, from_a ? joint.body_b : joint.body_a) || !grow_from(links_.size() - 1))
            return false;
    }
    for (int id : island.bodies) {
        if (link_of(id) == none && !grow_from(add_link(id, Kind::loose))) return false;
    }
    if (!add_gears(island)) return false;
    for (int id : island.contacts) {
        const Contact& contact = world.contacts_[id];
        Meeting& meeting = meetings_.emplace_back(id);
        meeting.a = link_of(contact.body_a);
        meeting.b = link_of(contact.body_b);
        meeting.size = pair_size(world.bodies_[contact.body_a], world.bodies_[contact.body_b]);
        meeting.is_reported = contact.count > 0;
    }
    return true;
}

// Tells if some body has a jolt: a motion that its joint does not allow, or that an impulse has added.
bool Articulation::read_velocities() {
    bool is_jolted = false;
    const auto before_kick = [&](const Link& link) {
        const Body& body = world_->bodies_[link.id];
        const auto kick = world_->kick_of(link.id);
        return Screw::twist((body.spin - kick.spin).as<double>(),
                            (body.velocity - kick.velocity).as<double>(), link.centre);
    };
    sums_.resize(links_.size());
    for (std::size_t i = 0; i < links_.size(); ++i) {
        Link& link = links_[i];
        const Screw own = sums_[i] = before_kick(link);
        if (link.kind == Kind::base) continue;
        if (link.kind == Kind::loose) {
            link.twist = own;
            const Point v = own.velocity_at(link.centre), w = own.angular;
            for (int k = link.tip - 5; double part : {v.x, v.y, v.z, w.x, w.y, w.z})
                coordinates_[k++].speed = part;
            for (int k = link.tip - 2; float part : coordinates(world_->accelerations_[link.id]))
                coordinates_[k++].acceleration = part;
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
        const Body& body = world_->bodies_[link.id];
        const Vec jolt = body.velocity - link.twist.velocity_at(link.centre).as<float>(),
                  spin_jolt = body.spin - link.twist.angular.as<float>();
        is_jolted |=
            dot(jolt, jolt) + dot(spin_jolt, spin_jolt) >
            rounding * rounding * (1 + dot(body.velocity, body.velocity) + dot(body.spin, body.spin));
    }
    return is_jolted;
}

// The copy of it that follows the sub-steps.
Body& Articulation::body_of(const Link& link) const {
    if (link.kind != Kind::base) return outcome_->moves[link.move].body;
    return link.move == none ? world_->bodies_[link.id] : const_cast<Body&>(bases_[link.move]);
}

void Articulation::place_body(const Link& link) const {
    Body& body = body_of(link);
    split(origin_ + link.centre, body.centre, body.centre_low);
    body.rotation = link.rotation.as<float>();
    body.velocity = link.twist.velocity_at(link.centre).as<float>();
    body.spin = link.twist.angular.as<float>();
}

void Articulation::store(float dt) {
    const double per_second = 1.0 / dt;
    for (const Link& link : links_) {
        if (link.kind == Kind::base) continue;
        place_body(link);
        auto& move = outcome_->moves[link.move];
        const Body& start = world_->bodies_[link.id];
        move.moved = between_centres(start, move.body);
        const Turning turn = link.rotation * start.rotation.as<double>().inverse();
        const double square = dot(turn.v, turn.v);
        move.turned = (square < 0.01 ? std::copysign(2 + square * (1 / 3.0 + 0.15 * square), turn.w) * turn.v
                                     : rotation_vector(turn))
                          .as<float>();
        if (link.kind != Kind::weld) {
            const auto at = [&](int k) { return float(coordinates_[link.tip - k].acceleration); };
            world_->accelerations_[link.id] = link.joint ? Vec{at(0), 0, 0} : Vec{at(2), at(1), at(0)};
        }
        if (!link.joint) continue;
        link.joint->load.force = (per_second * link.force).as<float>();
        link.joint->load.torque = (per_second * link.torque).as<float>();
        link.joint->load.motor_effort *= float(per_second);
        if (link.kind == Kind::slider) continue;
        link.joint->precise_angle =
            link.kind == Kind::weld ? link.joint->angular.lower : coordinates_[link.tip].position;
        link.joint->angle = float(link.joint->precise_angle);
    }
    for (const Gearing& gearing : gearings_) {
        JointLoad& load = gearing.joint->load;
        load = {float(per_second) * load.force, 0, float(per_second) * load.torque};
    }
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

bool World::step_articulated(const Island& island, float dt, Outcome<Space>& outcome) {
    thread_local Articulation articulation;
    if (!articulation.load(*this, island, outcome)) return false;
    articulation.step(dt);
    return true;
}

}  // namespace physplug::spatial
