// From an island's bodies and joints to links and coordinates.
#include "articulated/articulation.h"

namespace physplug::spatial {
namespace {

constexpr double weld_slop = 1e-3;

bool is_branch(const Joint& joint) { return joint.kind == hinge || joint.kind == slider; }

}  // namespace

int Articulation::add_link(int id, Kind kind) {
    const int index = link_by_body_[id] = int(links_.size());
    Link& link = links_.emplace_back(kind, id);
    for (int k = 0; k < 6 && kind == Kind::loose; ++k) {
        link.tip = matrix_.add(link.tip);
        coordinates_.push_back({.link = index, .root = index});
    }
    return index;
}

// The map is never cleared, so an entry counts only if its link agrees.
int Articulation::find_link(int body) const {
    const int index = link_by_body_[body];
    return std::size_t(index) < links_.size() && links_[index].id == body ? index : none;
}

// Of a body that has a link already, or is a base.
int Articulation::link_for(int body) {
    const int found = find_link(body);
    return found != none ? found : add_link(body, Kind::base);
}

double Articulation::angle_of(int id) const {
    const Joint& joint = world_->joints_[id];
    return float(joint.precise_angle) == joint.angle ? joint.precise_angle : world_->joint_angle(id);
}

bool Articulation::is_welded(int id) const {
    const Joint& joint = world_->joints_[id];
    return joint.kind == hinge && joint.angular.lower == joint.angular.upper &&
           std::abs(angle_of(id) - joint.angular.lower) < weld_slop;
}

// Adds a body and all that hangs on it, depth first, which keeps a limb's coordinates together.
bool Articulation::grow(int parent_index, int joint_id, int id) {
    if (world_->bodies_[id].kind != BodyKind::dynamic || find_link(id) != none) return false;  // a loop
    const Joint& joint = world_->joints_[joint_id];
    const bool is_second = joint.body_b == id;
    const int index = add_link(id, joint.kind == slider  ? Kind::slider
                                   : is_welded(joint_id) ? Kind::weld
                                                         : Kind::hinge);
    Link &link = links_[index], &parent = links_[parent_index];
    link.parent = parent_index;
    link.tip = parent.tip;
    link.joint_id = joint_id;
    link.sign = is_second ? 1 : -1;
    const Turning outer = widened(is_second ? joint.frame_a : joint.frame_b),
                  inner = widened(is_second ? joint.frame_b : joint.frame_a);
    link.rest = outer * inner.inverse();
    link.local_axis = link.sign * Axes<double>(outer).x;
    link.half_turned = Turning{link.local_axis, 0} * link.rest;
    link.parent_arm = (is_second ? joint.anchor_a : joint.anchor_b).as<double>() -
                      body_of(parent).local_centre.as<double>() - link.sign * joint.gap_offset.as<double>();
    link.arm =
        (is_second ? joint.anchor_b : joint.anchor_a).as<double>() - body_of(link).local_centre.as<double>();
    link.own_span = dot(link.arm, link.arm);
    parent.span = std::max(parent.span, dot(link.parent_arm, link.parent_arm));
    if (link.kind != Kind::weld) {
        const int root = link.tip == none ? none : coordinates_[link.tip].root;
        link.tip = matrix_.add(link.tip);
        coordinates_.push_back({.link = index, .root = root});
        if (matrix_.path_to(link.tip).size() > TreeMatrix::longest_path) return false;
    } else if (joint.angular.lower != 0) {
        link.rest = normalised(turning_by(double(joint.angular.lower) * link.local_axis)) * link.rest;
    }
    return grow_from(index);
}

// In the order of the joints' ids, so that the forest follows from its fits alone.
bool Articulation::grow_from(int index) {
    const std::size_t first = branches_.size();
    world_->graph_.joints.for_each_on(links_[index].id, [&](int id, int other) {
        if (id != links_[index].joint_id && is_branch(world_->joints_[id]) && world_->graph_.joints[id].binds)
            branches_.emplace_back(id, other);
    });
    std::sort(branches_.begin() + first, branches_.end(), std::greater());
    while (branches_.size() > first) {
        const auto [joint, body] = branches_.back();
        branches_.pop_back();
        if (!grow(index, joint, body)) return false;
    }
    return true;
}

bool Articulation::build(const Island& island) {
    links_.clear();
    coordinates_.clear();
    gearings_.clear();
    closures_.clear();
    branches_.clear();
    matrix_.clear();
    for (int id : island.joints) {
        const Joint& joint = world_->joints_[id];
        const bool from_a = world_->bodies_[joint.body_a].kind != BodyKind::dynamic;
        if (!is_branch(joint) || (!from_a && world_->bodies_[joint.body_b].kind == BodyKind::dynamic))
            continue;
        if (!grow(link_for(from_a ? joint.body_a : joint.body_b), id, from_a ? joint.body_b : joint.body_a))
            return false;
    }
    for (int id : island.bodies) {
        if (find_link(id) == none && !grow_from(add_link(id, Kind::loose))) return false;
    }
    for (int id : island.joints) {
        const JointKind kind = world_->joints_[id].kind;
        if ((kind == gear && !add_gear(id)) || (kind == ball && !add_closure(id))) return false;
    }
    forest_size_ = links_.size();
    return true;
}

// Tells if the island is a forest. It is built anew only if something has changed that it follows from.
bool Articulation::fit_to(const Island& island) {
    bool is_same = island.bodies == bodies_ && island.joints.size() == fits_.size();
    fits_.resize(island.joints.size());
    for (Fit* old = fits_.data(); int id : island.joints) {
        const Joint& j = world_->joints_[id];
        const Body &a = world_->bodies_[j.body_a], &b = world_->bodies_[j.body_b];
        const auto keep = [&](auto& kept, const auto& now) {
            if (std::memcmp(&kept, &now, sizeof now) == 0) return;
            kept = now;
            is_same = false;
        };
        keep(old->ids, std::array{id, j.body_a, j.body_b, j.geared[0], j.geared[1],
                                  j.kind << 16 | int(a.kind) << 8 | int(b.kind)});
        keep(old->points[0], j.anchor_a);
        keep(old->points[1], j.anchor_b);
        keep(old->points[2], j.gap_offset);
        keep(old->points[3], a.local_centre);
        keep(old->points[4], b.local_centre);
        keep(old->frames[0], j.frame_a);
        keep(old->frames[1], j.frame_b);
        keep(old++->weld_angle, is_welded(id) ? j.angular.lower : infinity);
    }
    if (!is_same) {
        bodies_.clear();  // in case memory runs out
        is_forest_ = build(island);
        bodies_ = island.bodies;
    }
    if (is_forest_) links_.erase(links_.begin() + forest_size_, links_.end());
    return is_forest_;
}

bool World::step_articulated(int index, float dt) {
    const Island& island = islands_[index];
    bool has_servo = false;
    for (int id : island.joints) {
        const Joint& joint = joints_[id];
        if (!(is_branch(joint) || joint.kind == gear || (joint.kind == ball && !joint.has_servo)))
            return false;
        has_servo |= joint.has_servo;
    }
    const auto turns_freely = [&](int id) {
        const Vec inverse = bodies_[id].inverse_moments;
        return inverse.x > 0 && inverse.y > 0 && inverse.z > 0;
    };
    if (!has_servo || !std::ranges::all_of(island.bodies, turns_freely)) return false;

    // A thread's own, so that the worlds of a batch share them.
    constexpr int most_kept = 128;
    thread_local std::vector<Articulation> kept;
    thread_local std::vector<int> link_by_body;
    grown_to(link_by_body, int(bodies_.size()));
    Articulation& articulation = grown_to(kept, index % most_kept);
    if (!articulation.load(*this, island, outcomes_[index], link_by_body.data())) return false;
    articulation.step(dt);
    return true;
}

}  // namespace physplug::spatial
