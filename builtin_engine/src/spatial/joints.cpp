// What a joint's bodies say of it.
#include "world/joints.h"

#include "spatial/world.h"

namespace physplug::spatial {

bool World::retune_drives(Joint& tuned, const Joint& changed) {
    bool differs = std::exchange(tuned.steering, changed.steering) != changed.steering;
    for (Drive Joint::* drive : {&Joint::angular, &Joint::linear, &Joint::second, &Joint::rest})
        differs |= retune(tuned.*drive, changed.*drive);
    return differs || tuned.kind != changed.kind;
}

// From frame A to frame B.
Quat World::joint_turn(const Joint& j) const {
    return (bodies_[j.body_a].rotation * j.frame_a).undo(bodies_[j.body_b].rotation * j.frame_b);
}

double World::joint_angle(int id) const {
    const Joint& j = joint(id);
    const Quat q = joint_turn(j);
    const Axes<float> b = q;
    const double angle = j.kind == wheel       ? std::atan2(double(b.z.x), double(b.x.x))
                         : j.kind == universal ? std::atan2(double(b.y.z), double(b.y.y))
                                               : 2 * std::atan2(double(q.v.x), double(q.w));
    return angle + full_turn * std::round((j.angle - angle) / full_turn);
}

// The coordinate that a motor drives, or a gear reads.
JointReading World::joint_coordinate(int id) const {
    const Joint& j = joint(id);
    if (j.kind == slider) return joint_travel(id);
    const Body &a = bodies_[j.body_a], &b = bodies_[j.body_b];
    const Vec axis = j.kind == wheel ? b.rotation(j.frame_b({0, 1, 0})) : a.rotation(j.axis);
    return {joint_angle(id), dot(b.spin - a.spin, axis)};
}

float World::opening(const Joint& j) const {
    const Vec gap = joint_gap(j);
    if (j.kind < slider) return length(gap);
    if (j.kind == distance) return outside_limits(j.linear, length(gap));
    const Vec axis = bodies_[j.body_a].rotation(j.axis);
    return j.kind < distance ? std::max(length(cross(axis, gap)), outside_limits(j.linear, dot(axis, gap)))
                             : 0;
}

float World::misfit(int id) const {
    const Joint& j = joints_[id];
    const Quat turn = joint_turn(j);
    const float open = opening(j), lean = std::abs(Axes<float>(turn).y.x),
                off_limits = outside_limits(j.angular, joint_angle(id));
    switch (j.kind) {
        case socket:
            return std::max(
                {open, off_limits,
                 outside_limits(j.second, std::acos(std::clamp(Axes<float>(turn).x.x, -1.0f, 1.0f)))});
        case hinge:
            return std::max({open, off_limits, 2 * length(Vec{0, turn.v.y, turn.v.z})});
        case universal:
            return std::max({open, off_limits, lean});
        case slider:
            return std::max(open, 2 * length(turn.v));
        case wheel:
            return std::max(open, lean);
        default:
            return open;
    }
}

}  // namespace physplug::spatial
