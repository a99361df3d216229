// The joints that are no part of the forest, and so are rows: gears, and ball joints that close a loop.
#include "articulated/articulation.h"

namespace physplug::spatial {
namespace {

// A flat loop cannot open across its plane, and would take any force that way.
constexpr double closure_yield = 1e-6;

}  // namespace

bool Articulation::add_gear(int id) {
    int ends[2];
    for (int k = 0; k < 2; ++k) {
        const auto found = std::ranges::find(links_, world_->joints_[id].geared[k], &Link::joint_id);
        if (found == links_.end() || found->kind == Kind::weld) return false;
        ends[k] = found->tip;
    }
    gearings_.push_back({id, ends[0], ends[1]});
    return true;
}

// Tells if it closes a loop. One that carries a tree of its own is better left to the direct solver.
bool Articulation::add_closure(int id) {
    const Joint& joint = world_->joints_[id];
    const int a = link_for(joint.body_a), b = link_for(joint.body_b);
    const auto root_of = [&](int link) {
        return links_[link].tip == none ? none : coordinates_[links_[link].tip].root;
    };
    const auto arm_to = [&](Vec anchor, int link) {
        return anchor.as<double>() - body_of(links_[link]).local_centre.as<double>();
    };
    closures_.push_back({id, a, b, arm_to(joint.anchor_a, a), arm_to(joint.anchor_b, b)});
    return root_of(a) == root_of(b);
}

// Tells if it is near enough to closed.
bool Articulation::place_closure(Closure& closure) const {
    const Link &a = links_[closure.a], &b = links_[closure.b];
    const Point on_a = a.centre + a.axes(closure.arm_a), on_b = b.centre + b.axes(closure.arm_b);
    closure.gap = on_b - on_a + world_->joints_[closure.joint].gap_offset.as<double>();
    closure.place = b.kind == Kind::base ? on_a : on_b;
    return length(closure.gap) <= tolerated_opening * pair_size(body_of(a), body_of(b));
}

// `sums_` must have the links' accelerations, as `find_needs` leaves them.
void Articulation::place_closures() {
    for (Closure& closure : closures_) {
        place_closure(closure);
        const auto acceleration = [&](int link) {
            const Screw& twist = links_[link].twist;
            return sums_[link].velocity_at(closure.place) +
                   cross(twist.angular, twist.velocity_at(closure.place));
        };
        closure.curvature = acceleration(closure.b) - acceleration(closure.a);
    }
}

void Articulation::add_loop_rows(double h) {
    for (int index = 0; const auto& [id, first, second] : gearings_) {
        Joint& joint = world_->joints_[id];
        const Coordinate &a = coordinates_[first], &b = coordinates_[second];
        const double ratio = joint.ratio, speed = a.speed + ratio * b.speed;
        uses_.push_back({Use::gear, index++, joint.lock_force, a.position + ratio * b.position - joint.total,
                         links_[a.link].kind == Kind::slider ? 0.1 : 1, speed});
        add_joint_part(first, 1);
        add_joint_part(second, ratio);
        impulses_.add_row({speed, -INFINITY, INFINITY, h * joint.lock_force[0]}, first, second);
    }
    for (int index = 0; Closure& closure : closures_) {
        const Link &a = links_[closure.a], &b = links_[closure.b];
        float* force = world_->joints_[closure.joint].lock_force;
        const Point velocity = (b.twist - a.twist).velocity_at(closure.place) + 0.5 * h * closure.curvature;
        closure.first_row = int(uses_.size());
        for (Point axis : basis) {
            add_link_row({Use::closure, index, force, dot(closure.gap, axis),
                          pair_size(body_of(a), body_of(b)), dot(velocity, axis)},
                         {dot(velocity, axis), -INFINITY, INFINITY, h * *force},
                         Screw::wrench({}, axis, closure.place), a, b);
            ++force;
        }
        impulses_.add_cone({.row_count = 3, .radius = INFINITY, .least_yield = closure_yield});
        ++index;
    }
}

// Adds the kick's impulses to their loads.
void Articulation::keep_loop_forces() {
    for (std::size_t i = 0; i < uses_.size() && !gearings_.empty(); ++i) {
        if (uses_[i].kind != Use::gear) continue;
        const auto& [id, first, second] = gearings_[uses_[i].owner];
        Joint& joint = world_->joints_[id];
        const double impulse = impulses_.rows[i].impulse;
        coordinates_[first].coupled += impulse;
        coordinates_[second].coupled += joint.ratio * impulse;
        const Link& link = links_[coordinates_[second].link];
        (link.kind == Kind::slider ? joint.load.force : joint.load.torque) +=
            (link.sign * joint.ratio * impulse * link.axis).as<float>();
    }
    for (const Closure& closure : closures_) {
        const ImpulseSolver::Row* row = &impulses_.rows[closure.first_row];
        const Point impulse{row[0].impulse, row[1].impulse, row[2].impulse};
        world_->joints_[closure.joint].load.force += impulse.as<float>();
        push(links_[closure.a], links_[closure.b], Screw::wrench({}, impulse, closure.place));
    }
}

}  // namespace physplug::spatial
